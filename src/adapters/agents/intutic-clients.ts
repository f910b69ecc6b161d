import { LRUCache } from 'lru-cache';
import type { z } from 'zod';
import { agentReason, type Gatekeeper } from '../../core/gatekeeper.js';
import type { ApprovalService } from '../../core/holds/approval-service.js';
import type { ClosedHold, OpenHold } from '../../core/holds/controls.js';
import { usableUntil } from '../../core/holds/repeatable.js';
import { inputHash, plainHashOf } from '../../core/input/hash.js';
import type { AgentIdentity } from '../../core/keys/agent-access.js';
import { iso } from '../../core/records.js';
import { qualifiedName } from '../../policy/call.js';
import { BLOCKED_PREFIX } from '../../policy/judgement.js';
import type { PatternRule } from '../../policy/policy.js';
import type { DecisionService } from './decision-service.js';
import { HoldRecord, HookEvent, type HookGateAnswer, type HookGateBody } from './intutic-schemas.js';
import type { DecideRequest } from './protocol.js';

const ACTIONS = { block: 'block', hold: 'require_approval', warn: 'warn' };
const HOLDS_KEPT = 10_000;

type HookCall = z.output<typeof HookGateBody>;

const requestOf = ({ toolName, toolInput, sessionId, harnessType }: HookCall): DecideRequest => ({
  tool: toolName,
  input: toolInput ?? {},
  session_id: sessionId,
  harness: harnessType,
});

const scoped = ({ workspace, member }: AgentIdentity, ...rest: unknown[]): string =>
  JSON.stringify([workspace, member, ...rest]);

const isOwn = ({ verdict }: OpenHold, { workspace, member, agent }: AgentIdentity): boolean =>
  verdict.source === 'api' &&
  verdict.workspace === workspace &&
  verdict.member === member &&
  verdict.agent === (agent ?? null);

function statusOf(open: OpenHold | undefined, closed: ClosedHold | undefined): string | null {
  if (open?.decision) return open.decision.approved ? 'APPROVED' : 'REJECTED';
  if (open) return 'PENDING_REVIEW';
  return closed ? (closed.decision === 'allow' ? 'APPROVED' : 'REJECTED') : null;
}

/**
 * Stands in for the control plane, for Intutic's own clients. They apply the pattern rules themselves, and report what
 * those refuse as events. Every call that they would run comes to the hook gate, so that is where an approval is used.
 */
export class IntuticClients {
  /** A client names its hold, and gives only a hash of the call. The arguments follow in an event. */
  readonly #announced = new LRUCache<string, string>({ max: HOLDS_KEPT });
  /** The bridge's id for each hold that a client has named. */
  readonly #holdIds = new LRUCache<string, string>({ max: HOLDS_KEPT });

  constructor(
    private readonly decisions: DecisionService,
    private readonly parts: { gate: () => Gatekeeper; approvals: ApprovalService; hashKey: Buffer },
  ) {}

  async hookGate(call: HookCall, identity: AgentIdentity): Promise<z.output<typeof HookGateAnswer>> {
    const reply = await this.decisions.decide(requestOf(call), identity);
    const { decision, call_id: decisionId, code, rule_id: ruleId, hold_id: holdId } = reply;
    if (decision === 'allow') return { allowed: true, decisionId };
    // The client adds the prefix itself.
    const reason = reply.message?.slice(BLOCKED_PREFIX.length) ?? agentReason(reply);
    // Under this code a client that fails open would run the call.
    const shownCode = code === 'GOVERNANCE_UNAVAILABLE' ? 'HOOK_GATE' : code;
    return { allowed: false, decisionId, code: shownCode, ruleId, reason, holdId };
  }

  rules(): object {
    const rules = this.#served().map(({ effect, ...rule }) => ({ ...rule, action: ACTIONS[effect] }));
    return { ok: true, interventionMode: this.parts.gate().opaque ? 'OPAQUE' : 'TRANSPARENT', rules };
  }

  async takeEvents(events: readonly unknown[], identity: AgentIdentity): Promise<object> {
    const read = events.flatMap((event) => HookEvent.safeParse(event).data ?? []);
    for (const event of read) await this.#take(event, identity);
    return { ok: true, summary: { total: events.length, rejected: events.length - read.length } };
  }

  announceHolds(holds: readonly unknown[], identity: AgentIdentity): object {
    const read = holds.flatMap((hold) => HoldRecord.safeParse(hold).data ?? []);
    for (const { sessionId, toolNameNormalized, targetHash, holdId } of read) {
      this.#announced.set(scoped(identity, sessionId, toolNameNormalized, targetHash), holdId);
    }
    return { accepted: read.length, dropped: holds.length - read.length, entryIds: read.map(({ holdId }) => holdId) };
  }

  /** Undefined if the caller has no such hold. */
  async holdStatus(id: string, identity: AgentIdentity): Promise<object | undefined> {
    await this.parts.approvals.catchUp();
    const { holds, closed } = this.parts.approvals.controls;
    const holdId = this.#holdIds.get(scoped(identity, id));
    const isNamed = ({ verdict }: OpenHold): boolean =>
      verdict.hold_id === (holdId ?? id) || verdict.tool_call_id === id;
    const open = Object.values(holds).find((hold) => isOwn(hold, identity) && isNamed(hold));
    const ended = holdId === undefined ? undefined : closed.findLast(({ hold_id }) => hold_id === holdId);
    const status = statusOf(open, ended);
    const rationale = open?.decision?.reason ?? null;
    return status === null ? undefined : { status, entry_id: open?.verdict.hold_id ?? holdId, rationale };
  }

  /** The client may have met any of the rules that hold a call first, so each approval is listed under all of them. */
  async bypasses(workspaceId: string, identity: AgentIdentity): Promise<object> {
    const { approvals, hashKey } = this.parts;
    await approvals.catchUp();
    const holding = this.#served().filter(({ effect }) => effect === 'hold');
    const bypasses = Object.values(approvals.controls.holds).flatMap((hold) => {
      const { verdict, decision } = hold;
      if (!decision?.approved || hold.halt || !isOwn(hold, identity)) return [];
      const approval = {
        workspaceId,
        toolNameNormalized: qualifiedName(verdict).toLowerCase(),
        targetHash: plainHashOf(verdict, hashKey),
        holdId: verdict.hold_id,
        decidedBy: decision.by.name,
        decidedAt: decision.at,
        expiresAt: iso(usableUntil(verdict, decision)),
      };
      return holding.map(({ id }) => ({ ...approval, sopRuleId: `sop.${id}` }));
    });
    return { ok: true, bypasses };
  }

  /** The hook gate gives every warning, and an opaque workspace shows no rule. */
  #served(): readonly PatternRule[] {
    const { opaque, patternRules = [] } = this.parts.gate();
    return opaque ? [] : patternRules.filter(({ effect }) => effect !== 'warn');
  }

  async #take(event: z.output<typeof HookEvent>, identity: AgentIdentity): Promise<void> {
    const request = requestOf(event);
    const { gateDecisionId, reason = '' } = event;
    if (event.event === 'tool_allowed') {
      // These clients report no results, so a call counts as run once it is allowed, and never as passed.
      const { tool, input, ...origin } = request;
      const named = gateDecisionId === undefined ? request : { ...origin, call_id: gateDecisionId };
      await this.decisions.report({ ...named, ok: false }, identity);
    } else if (event.toolInput === undefined || gateDecisionId !== undefined) {
      return;
    } else if (event.event === 'tool_held') {
      const key = scoped(identity, event.sessionId, event.toolName.trim().toLowerCase(), inputHash(request.input));
      await this.#recordRefused({ ...request, call_id: this.#announced.get(key) }, identity);
      this.#announced.delete(key);
    } else if (event.event === 'tool_blocked' && this.#served().some(({ id }) => reason.startsWith(`[sop:${id}]`))) {
      await this.#recordRefused(request, identity);
    }
  }

  /** Judges a call that the client has refused by itself. It will not run, even if the rules have changed since. */
  async #recordRefused(request: DecideRequest, identity: AgentIdentity): Promise<void> {
    const { decision, call_id, hold_id } = await this.decisions.decide(request, identity);
    if (hold_id !== undefined) this.#holdIds.set(scoped(identity, call_id), hold_id);
    if (decision === 'allow') await this.decisions.report({ ...request, call_id, ran: false }, identity);
  }
}
