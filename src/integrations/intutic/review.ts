import { z } from 'zod';
import { plainHashOf, sha256 } from '../../core/input/hash.js';
import { cutText } from '../../core/input/mask.js';
import type { Verdict } from '../../journal/events.js';
import { qualifiedName } from '../../policy/call.js';
import { callerFields, MAX_REASON, MAX_TOOL_NAME, shownInput } from './fields.js';

/** Fifty holds with the most of their arguments stay far below a megabyte. */
export const MAX_BATCH_HOLDS = 50;

/** A hold as Intutic's review queue takes it. */
export interface HoldRecord {
  readonly v: 1;
  readonly holdId: string;
  /** The rule's id, despite its name. */
  readonly reason: string;
  readonly tool: string;
  readonly sessionId: string;
  readonly at: string;
  readonly toolNameNormalized: string;
  readonly targetHash: string;
  readonly context: object;
}

/** In Intutic's form, and made from the hold alone, so that it is the same after a restart. */
export const queueIdOf = ({ at, hold_id = '' }: Verdict): string =>
  `hold_${Date.parse(at).toString(36)}_${sha256(hold_id).slice(0, 8)}`;

export function holdRecordOf(hold: Verdict, hashKey?: Buffer): HoldRecord {
  const { rule_id = 'unknown', reason = '', hold_id, expires_at } = hold;
  const tool = cutText(qualifiedName(hold), MAX_TOOL_NAME);
  const { sessionId = '', harnessType: harness } = callerFields(hold.session_id, hold.harnessType);
  const rule = cutText(reason, MAX_REASON);
  return {
    v: 1,
    holdId: queueIdOf(hold),
    reason: rule_id.startsWith('sop.') ? rule_id : `sop.${rule_id}`,
    tool,
    sessionId,
    at: hold.at,
    toolNameNormalized: tool.trim().toLowerCase(),
    targetHash: plainHashOf(hold, hashKey),
    context: { source: 'gate_sdk', harness, tool, rule, input: shownInput(hold.input), hold_id, expires_at },
  };
}

const Receipt = z.object({ accepted: z.number(), dropped: z.number().catch(0) });

export const readHoldReceipt = (body: unknown): { dropped: number } | undefined => Receipt.safeParse(body).data;

const Entry = z.object({ status: z.string().nullable(), entry_id: z.string().max(256).optional().catch(undefined) });

export interface Review {
  /** Only these two exact words decide. Anything else is still pending. */
  readonly status: 'APPROVED' | 'REJECTED' | 'pending' | 'unknown hold';
  readonly entryId?: string;
}

export function readReview(body: unknown): Review | undefined {
  const { data } = Entry.safeParse(body);
  if (!data) return undefined;
  const { status, entry_id: entryId } = data;
  return { status: status === 'APPROVED' || status === 'REJECTED' ? status : 'pending', entryId };
}
