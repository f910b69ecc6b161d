import { randomUUID } from 'node:crypto';
import { firstValueFrom, lastValueFrom, merge, NEVER, type Observable, of, timer } from 'rxjs';
import { type Batch, type Caller, keyOf, type Target, type ToolCall } from '../../core/call.js';
import type { Governor } from '../../core/governor.js';
import type { ApprovalService } from '../../core/holds/approval-service.js';
import { APPROVAL_USED } from '../../core/holds/settlements.js';
import type { AgentIdentity } from '../../core/keys/agent-access.js';
import type { Limits } from '../../core/limits/limits.js';
import type { RecentVerdicts } from '../../core/pairing/recent-verdicts.js';
import { isSameCall, recordedCall } from '../../core/records.js';
import { JournalSession } from '../../core/sessions/journal-session.js';
import type { SessionLogs } from '../../core/sessions/session-logs.js';
import { callKey, type Ruling, type Verdict } from '../../journal/events.js';
import type { Journal } from '../../journal/journal.js';
import { succeeded } from '../../policy/footprint.js';
import { signsIn } from '../../scanning/injection/scan.js';
import { callerOf, callOf, labelOf, targetOf, timeOf } from './calls.js';
import type { DecideReply, DecideRequest, OutcomeReply, OutcomeRequest, PreviewReply } from './protocol.js';
import { replyOf } from './replies.js';

export interface DecisionParts {
  /** With its `holdTimeoutMs`. */
  readonly governor: Governor;
  readonly journal: Pick<Journal, 'page'>;
  readonly sessions: SessionLogs;
  readonly approvals: ApprovalService;
  readonly limits: Limits | undefined;
  readonly hashKey: Buffer;
  readonly recentVerdicts?: RecentVerdicts;
}

export interface DecideOptions {
  /** Ends the wait for a hold early, and leaves the hold open. It must emit to a late subscriber too. */
  readonly stopWaiting?: Observable<unknown>;
  /** Why nobody can approve the call. A rule that would hold it then denies it. */
  readonly cannotWait?: string;
}

const FINISHED = {
  code: 'CALL_FINISHED',
  reason: 'The outcome of this call has been reported, so its allow has ended. A new call needs a new id.',
};

/** Judges the calls of any agent that asks, and takes their outcomes. It knows no transport. */
export class DecisionService {
  constructor(private readonly parts: DecisionParts) {}

  /** Resolves with the call's standing verdict, once that is on disk. */
  async decide(request: DecideRequest, identity: AgentIdentity, options: DecideOptions = {}): Promise<DecideReply> {
    const { governor, hashKey } = this.parts;
    const caller = callerOf(request, identity);
    const call = { ...callOf(request, caller, identity, hashKey), cannotWait: options.cannotWait };
    const stopWaiting = request.wait_ms ? merge(timer(request.wait_ms), options.stopWaiting ?? NEVER) : of(0);
    const batch: Batch = { calls: [call], release: 'each', stopWaiting };

    const [session, first] = await this.#inSession(caller, async (open) => [open, await this.#judge(batch, open)]);
    let ruling: Ruling = (first.decision === 'hold' && session.openVerdict(call)) || first;
    await governor.awaitHolds(batch, session).forEach((verdict) => (ruling = verdict));
    // The request that used the approval may have been for this very call.
    if (ruling.code === APPROVAL_USED.code) {
      const standing = await this.#inSession(caller, (open) => open.openVerdict(call));
      if (standing?.decision === 'allow') return this.decide(request, identity, options);
    }
    return replyOf(ruling, request.call_id ?? call.id);
  }

  /** For a host that has approvals of its own, and must not ask a person about a call that would be denied. */
  preview(request: DecideRequest, identity: AgentIdentity): Promise<PreviewReply> {
    const caller = callerOf(request, identity);
    const batch: Batch = { calls: [callOf(request, caller, identity, this.parts.hashKey)], release: 'each' };
    const { governor } = this.parts;
    return this.#inSession(caller, async (session) => {
      const calls = await lastValueFrom(governor.analyse(batch.calls, session));
      return { would: governor.preview({ ...batch, calls }, session)[0]!.decision };
    });
  }

  /** Resolves once the outcome is on disk. */
  async report(request: OutcomeRequest, identity: AgentIdentity): Promise<OutcomeReply> {
    const { ran = true, result, ok = ran && succeeded(result) } = request;
    const injection = result === undefined ? [] : signsIn(result, 'tool_result');
    const outcome = { ran, ok, at: timeOf(request.finished_at), ...(injection.length > 0 && { injection }) };
    const session = await this.#inSession(callerOf(request, identity), (open) => {
      const allowed = this.#allowedCall(request, open);
      if (!allowed) return undefined;
      this.parts.governor.recordOutcome(callIn(allowed), outcome, open);
      return open;
    });
    if (session) await lastValueFrom(session.committed());
    return { recorded: session !== undefined };
  }

  #inSession<const T>(caller: Caller, work: (session: JournalSession) => T | Promise<T>): Promise<T> {
    return this.parts.sessions.exclusively(caller, (log) => work(new JournalSession(caller, log, this.parts)));
  }

  /** Gives a new call its first verdict, and finds that of a call which has one. */
  async #judge(batch: Batch, session: JournalSession): Promise<Ruling> {
    const call = batch.calls[0]!;
    const open = session.openVerdict(call);
    if (open?.decision === 'hold') session.repeats?.wait(open);
    const standing = open ?? (session.isDenied(call) ? await this.#denialOf(call, session) : undefined);
    if (standing) return standing;

    const isOver = session.state.reported[keyOf(call)];
    const calls = isOver ? [{ ...call, messageId: randomUUID(), objection: FINISHED }] : batch.calls;
    return (await firstValueFrom(this.parts.governor.judge({ ...batch, calls }, session))).ruling;
  }

  /** A session keeps only the words of a denial. One that has been archived is not found, and its call is judged anew. */
  async #denialOf(call: ToolCall, session: JournalSession): Promise<Verdict | undefined> {
    await lastValueFrom(session.committed());
    const filter = { sessionId: session.caller.sessionId, events: ['verdict'], decision: 'deny' } as const;
    let beforeSeq: number | undefined;
    do {
      const { entries, next } = await this.parts.journal.page(filter, { beforeSeq, limit: 50 });
      const found = entries.map(({ event }) => event as Verdict).find((denial) => callKey(denial) === keyOf(call));
      if (found) return found;
      beforeSeq = next;
    } while (beforeSeq !== undefined);
    return undefined;
  }

  #allowedCall({ call_id, tool, server, input }: OutcomeRequest, session: JournalSession): Verdict | undefined {
    const id = labelOf(call_id);
    const target = tool === undefined ? undefined : targetOf({ tool, server, input });
    if (id === undefined && !target) return undefined;
    const given = target && recordedCall(unplaced(target), session.context());
    return Object.values(session.state.open).find(
      (verdict) =>
        verdict.decision === 'allow' &&
        verdict.agent === (session.caller.agent ?? verdict.agent) &&
        verdict.tool_call_id === (id ?? verdict.tool_call_id) &&
        (!given || isSameCall(verdict, given, this.parts.hashKey)),
    );
  }
}

const unplaced = (target: Target): ToolCall => ({
  ...target,
  id: '',
  messageId: '',
  turnId: '',
  threadId: '',
  proposedAt: 0,
});

const callIn = ({ server, tool, input, tool_call_id, source_event_id }: Verdict): ToolCall => ({
  ...unplaced({ server, tool, input }),
  id: tool_call_id,
  messageId: source_event_id,
});
