import { z } from 'zod';
import type { HookGateOutcome } from '../../core/judge.js';
import { isObject } from '../../policy/call.js';
import type { Effect, PatternRule } from '../../policy/policy.js';

/** A field that only adds detail: a wrong type or an empty value counts as its absence. */
const detail = z.string().min(1).optional().catch(undefined);

/** Ids and codes go into the journal as they are, so they must be short. */
const label = z.string().min(1).max(256).optional().catch(undefined);

const Answer = z
  .object({
    allowed: z.boolean().optional().catch(undefined),
    code: label,
    reason: detail,
    error: detail,
    detail,
    ruleId: label,
    decisionId: label,
    incidentId: label,
    requiredScopes: z.array(z.string()).optional().catch(undefined),
  })
  .catch({});

/** The fields of a verdict or of an error, from any body at all. */
export const readAnswer = (body: unknown): z.infer<typeof Answer> => Answer.parse(body);

/** The hook gate's verdict, or undefined if it gave none. Only a 200 with `allowed: true` allows. */
export function readVerdict(status: number, body: unknown): HookGateOutcome | undefined {
  const { allowed, code, reason, detail, requiredScopes, ruleId, decisionId, incidentId } = readAnswer(body);
  // These are faults of the request or of the key. They are no outage, so they refuse even when failing open.
  if (status === 400 || status === 413) {
    const why = `Intutic's hook gate rejected the request: ${reason ?? `HTTP ${status}`}`;
    return { allowed: false, reached: true, code: 'INVALID_REQUEST', reason: why };
  }
  if (status === 403 && code === 'INSUFFICIENT_SCOPE') {
    const why = `Intutic rejected the API key, which needs the scope ${requiredScopes?.join(', ') ?? 'gateway:use'}.`;
    return { allowed: false, reached: true, code, reason: detail ? `${why} ${detail}` : why };
  }
  if (allowed === undefined || (allowed ? status !== 200 : code === 'GOVERNANCE_UNAVAILABLE')) return undefined;
  if (status !== 200 && status !== 403) return undefined;
  return { allowed, reached: true, code, reason, ruleId, decisionId, incidentId };
}

export interface RemoteRules {
  readonly rules: readonly PatternRule[];
  /** The workspace wants agents told no reasons. */
  readonly opaque: boolean;
  /** A line for each malformed rule, saying how it is enforced. */
  readonly problems: readonly string[];
}

const EFFECTS = new Map<unknown, Effect>([
  ['block', 'block'],
  ['require_approval', 'hold'],
  ['warn', 'warn'],
]);

const Rule = z
  .object({
    id: z
      .union([z.string().min(1), z.number().transform(String)])
      .optional()
      .catch(undefined),
    reason: detail,
    action: detail,
    toolPattern: detail,
    tool_pattern: detail,
    argPattern: z.unknown().optional(),
    arg_pattern: z.unknown().optional(),
  })
  .catch({});

/** Whatever part of a rule cannot be read is taken at its strictest: any tool, any arguments, block. */
function readRule(entry: unknown, index: number): { rule: PatternRule; problem?: string } {
  const fields = Rule.parse(entry);
  const { id = `rule-${index + 1}`, reason = 'A workspace rule applies to this call.' } = fields;
  const toolPattern = fields.toolPattern ?? fields.tool_pattern;
  const argPattern = fields.argPattern ?? fields.arg_pattern ?? '';
  const effect = EFFECTS.get(fields.action?.toLowerCase());
  const rule: PatternRule = {
    id,
    effect: effect ?? 'block',
    toolPattern: toolPattern ?? '.*',
    ...(typeof argPattern === 'string' && argPattern !== '' && { argPattern }),
    reason,
  };

  const faults = [
    toolPattern === undefined && 'it has no toolPattern, so it applies to every tool',
    typeof argPattern !== 'string' && 'its argPattern is not text, so it applies to any arguments',
    effect === undefined && 'its action is not block, require_approval or warn, so it blocks',
  ].filter((fault) => fault !== false);
  if (faults.length === 0) return { rule };
  const problem = `Rule ${id} from Intutic is malformed: ${faults.join('; ')}.`;
  return { rule: { ...rule, reason: `${reason} (${problem})` }, problem };
}

/** The rule set, or undefined if the body holds no list of rules. That is never the same as an empty list. */
export function readRules(body: unknown): RemoteRules | undefined {
  const envelope = isObject(body) ? body : { rules: body };
  const list = envelope.rules ?? envelope.items ?? envelope.data;
  if (!Array.isArray(list) || envelope.ok === false) return undefined;
  const read = list.map(readRule);
  return {
    rules: read.map(({ rule }) => rule),
    opaque: envelope.interventionMode === 'OPAQUE',
    problems: read.flatMap(({ problem }) => problem ?? []),
  };
}

const Receipt = z.object({
  ok: z.literal(true),
  summary: z.object({ rejected: z.number() }).catch({ rejected: 0 }),
});

/** How many events of a batch were dropped, or undefined if the body does not say that the batch arrived. */
export const readReceipt = (body: unknown): { rejected: number } | undefined => Receipt.safeParse(body).data?.summary;
