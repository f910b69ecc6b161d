import { EMPTY, lastValueFrom, merge, Observable, takeUntil, takeWhile, tap } from 'rxjs';
import { haltOn } from '../../core/holds/controls.js';
import { haltJudgement } from '../../core/holds/settlements.js';
import type { FilterObjection } from './filters/context.js';
import { inputHash } from '../../core/input/hash.js';
import type { Judgement } from '../../policy/judgement.js';
import { NO_SESSION, type Verdict } from '../../journal/events.js';
import { emptyHistory, type History } from '../../policy/history.js';
import { iso, verdictOn } from '../../core/records.js';
import type { ConversationItem, WireCall } from './api.js';
import { type ReadCall, readCall } from './calls.js';
import type { Client } from './client.js';
import { unreadableAnswer } from './failures.js';
import { finished, historyOf } from './histories.js';
import { type Case, casesOf, judgeAll, judgeOne } from './judging.js';
import type { ProxyContext } from './context.js';
import type { Tracing } from './tracing.js';

/** Clients give up on a request after ten minutes. */
const LONGEST_HOLD_MS = 300_000;
const MOST_CALLS = 1000;

const UNJUDGED = 'The request ended before this call was judged.';

const sameness = ({ server, tool, input }: ReadCall): string => JSON.stringify([server, tool, inputHash(input)]);

/** Judges the calls in each answer to one request, and keeps the journal's record of them. */
export class Review {
  /** What people have refused during this request. They are not asked about it again. */
  readonly #refusedByHand = new Map<string, Judgement>();
  /** All the holds of one request share one wait. */
  #holdsEndAt: number | undefined;
  readonly #interrupted: Observable<unknown>;

  constructor(
    private readonly parts: ProxyContext,
    private readonly tracing: Tracing,
    private readonly client: Client,
    /** What the client's request holds. */
    private readonly conversation: () => readonly ConversationItem[],
  ) {
    this.#interrupted = new Observable((subscriber) => {
      client.onInterrupt = (reason) => subscriber.next(reason);
      if (client.interruption) subscriber.next(client.interruption);
    });
  }

  /** Resolves with the last verdict on each call, all of them on disk. The calls may go only if every one is allowed. */
  async verdictsOn(calls: readonly WireCall[], objection: FilterObjection | undefined): Promise<Verdict[]> {
    if (calls.length > MOST_CALLS) throw unreadableAnswer(`it has over ${MOST_CALLS} tool calls`);
    const { sessions, journal, approvals } = this.parts;
    const { sessionId } = this.tracing;
    const { cases, verdicts } = await (sessionId === undefined
      ? this.#judge(calls, objection)
      : sessions.alone(sessionId, ({ history }) => this.#judge(calls, objection, history)));

    await this.#waitOutHolds(verdicts, cases);
    // A halt may have come from another process, or while a hold waited.
    await approvals.awaitOwnWrites();
    const halt = this.#halt();
    const allowed = verdicts.filter(({ decision }) => decision === 'allow');
    if (halt) {
      const denials = allowed.map(({ warnings, shadow, hold_id, approver, settled_by, rule_id, ...verdict }) => ({
        ...verdict,
        ...halt,
        at: iso(Date.now()),
      }));
      await journal.append(denials);
      return verdicts.map((verdict) => denials[allowed.indexOf(verdict)] ?? verdict);
    }
    if (allowed.length < verdicts.length || this.client.interruption) {
      await journal.append(allowed.map((verdict) => finished(verdict, { ran: false, ok: false }, Date.now())));
    }
    return verdicts;
  }

  async #judge(
    calls: readonly WireCall[],
    objection: FilterObjection | undefined,
    history?: History,
  ): Promise<{ cases: Case[]; verdicts: Verdict[] }> {
    const { id: traceId, sessionId, harness, payer, attempts } = this.tracing;
    const gate = this.parts.gate()!;
    const conversation = this.conversation();
    history ??= gate.usesHistory ? historyOf(conversation, harness) : emptyHistory();
    const proposedAt = Date.now();
    const read = calls.map((call) => readCall(call, harness));
    const cases = casesOf(read, { sessionId: sessionId ?? null, harness, proposedAt }, history, gate);

    const policy_hash = gate.policyHash;
    const filtered: Judgement | undefined = objection && {
      decision: 'deny',
      code: objection.effect === 'failed' ? 'GOVERNANCE_UNAVAILABLE' : 'FILTER',
      rule_id: objection.filter,
      reason: objection.reason,
      policy_hash,
    };
    const refusalOf = (call: ReadCall): Judgement | undefined =>
      this.#halt() ?? filtered ?? (this.#refusedByHand.size > 0 ? this.#refusedByHand.get(sameness(call)) : undefined);
    const abandoned = { decision: 'deny', code: 'ASK_AGAIN', reason: UNJUDGED, policy_hash } as const;
    const judgements = await lastValueFrom(judgeAll(gate, cases, refusalOf).pipe(takeUntil(this.#interrupted)), {
      defaultValue: cases.map((): Judgement => abandoned),
    });

    const earlier = new Set(conversation.map((said) => (said.kind === 'call' ? said.call.id : undefined)));
    const now = Date.now();
    const moment = { sessionId: sessionId ?? NO_SESSION, agent: null, member: payer.member, harness, now };
    const place = { turnId: traceId, threadId: 'main', messageId: `${traceId}/${attempts}`, proposedAt };
    const verdicts = judgements.map((judgement, at): Verdict => {
      const isHeld = judgement.decision === 'hold';
      const id = this.parts.callIds.assign(calls[at]!, earlier, isHeld);
      if (isHeld) this.#holdsEndAt ??= now + Math.min(this.parts.holdTimeoutMs, LONGEST_HOLD_MS);
      const verdict = verdictOn({ ...place, ...read[at]!, id }, judgement, moment);
      return { ...verdict, trace_id: traceId, ...(isHeld && { expires_at: iso(Math.max(now, this.#holdsEndAt!)) }) };
    });
    await this.parts.journal.append(verdicts);
    for (const verdict of verdicts) this.tracing.judged(verdict);
    return { cases, verdicts };
  }

  /** Puts each hold's settlement in its place. The first denial ends the wait, and abandons the other holds. */
  async #waitOutHolds(verdicts: Verdict[], cases: readonly Case[]): Promise<void> {
    if (!verdicts.some(({ decision }) => decision === 'hold')) return;
    const { settlementOf, gate, stopping } = this.parts;
    const settlements = verdicts.map((hold, at) =>
      hold.decision !== 'hold'
        ? EMPTY
        : settlementOf(hold, () => judgeOne(gate()!, cases[at]!)).pipe(
            tap((settled) => {
              verdicts[at] = settled;
              const { decision, code, reason, policy_hash } = settled;
              if (decision === 'deny')
                this.#refusedByHand.set(sameness(cases[at]!.call), { decision, code, reason, policy_hash });
            }),
          ),
    );
    const waiting = merge(...settlements).pipe(
      takeWhile(({ decision }) => decision === 'allow'),
      takeUntil(merge(this.#interrupted, stopping)),
    );
    await lastValueFrom(waiting, { defaultValue: undefined });
  }

  #halt(): Judgement | undefined {
    const halt = haltOn(this.parts.approvals.controls, {
      sessionId: this.tracing.sessionId ?? NO_SESSION,
      agent: null,
    });
    return halt && haltJudgement(halt, { policy_hash: this.parts.gate()!.policyHash });
  }
}
