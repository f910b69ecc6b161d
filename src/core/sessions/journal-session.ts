import { defer, filter, NEVER, type Observable, of } from 'rxjs';
import type { Halt, HoldDecision } from '../../journal/control-events.js';
import {
  type Alert,
  callKey,
  type JournalEvent,
  type Observed,
  type Ruling,
  type Verdict,
} from '../../journal/events.js';
import type { History } from '../../policy/history.js';
import { maskText } from '../../scanning/secrets/mask-text.js';
import { type Caller, keyOf, type Outcome, type ToolCall } from '../call.js';
import type { HoldClosure, ApprovalService } from '../holds/approval-service.js';
import { closedHold, haltOn, haltOnHold, openHold } from '../holds/controls.js';
import type { Denial } from '../holds/denials.js';
import { APPROVAL_USED, byBridge, NOT_RELEASED, settle } from '../holds/settlements.js';
import type { LimitLedger } from '../limits/ledger.js';
import type { Limits } from '../limits/limits.js';
import { paired, pairingWith } from '../pairing/paired.js';
import { Pairing } from '../pairing/pairing.js';
import type { RecentVerdicts } from '../pairing/recent-verdicts.js';
import { finished, iso, type RecordContext, recordedCall, recordedRuling, verdictOn } from '../records.js';
import { Repeats } from './repeats.js';
import type { SessionLog } from './session-log.js';
import { alertKey, type SessionState } from './session-state.js';
import type { JudgeUnasked, Session } from './session.js';

/** What the sessions of one process share. Replay has only limits and a clock. */
export interface Shared {
  readonly approvals?: ApprovalService;
  /** For an adapter whose calls may cross other adapters too. */
  readonly recentVerdicts?: RecentVerdicts;
  readonly hashKey?: Buffer;
  /** With none, every call that a limit counts is denied. */
  readonly limits: Limits | undefined;
  readonly now?: () => number;
  /** For an adapter whose times come from another machine's clock: the same moment by this one's. */
  readonly localTime?: (at: number) => number;
}

/** The journal has moved on without this session's log, which must be loaded again. It is what a lost race looks like. */
export class StaleLogError extends Error {}

/** A session whose state is a fold of its events. */
export class JournalSession implements Session {
  readonly repeats: Repeats | undefined;
  readonly pairing: Pairing | undefined;

  constructor(
    readonly caller: Caller,
    private readonly log: SessionLog,
    private readonly shared: Shared,
  ) {
    this.repeats = shared.approvals && new Repeats(shared.approvals, log, () => this.context());
    this.pairing = shared.recentVerdicts && new Pairing(shared.recentVerdicts, caller, shared.hashKey, shared.now);
  }

  get state(): SessionState {
    return this.log.state;
  }

  get history(): History {
    return this.repeats?.historyOf(this.state.history) ?? this.state.history;
  }

  get denials(): readonly Denial[] {
    return [...this.state.denials, ...(this.repeats?.denials ?? [])];
  }

  get changes(): Observable<unknown> {
    const isOurs = (event: JournalEvent): boolean =>
      !('hold_id' in event) || event.session_id === this.caller.sessionId;
    return this.shared.approvals?.news.pipe(filter(isOurs)) ?? NEVER;
  }

  get limits(): Limits | undefined {
    return this.shared.limits;
  }

  /** How long ago something happened that its adapter has timed. */
  ageOf(at: number): number {
    return this.now() - (this.shared.localTime?.(at) ?? at);
  }

  now(): number {
    return this.shared.now?.() ?? Date.now();
  }

  context(): RecordContext {
    return { now: this.now(), hashKey: this.shared.hashKey, ...this.caller };
  }

  halt(hold?: Verdict): Halt | undefined {
    const controls = this.shared.approvals?.controls;
    return controls && (haltOn(controls, this.caller) ?? (hold?.repeatable && haltOnHold(controls, hold)));
  }

  decisionOn({ hold_id }: Verdict): HoldDecision | undefined {
    const { approvals } = this.shared;
    return approvals && openHold(approvals.controls, hold_id)?.decision;
  }

  isDenied(call: ToolCall): boolean {
    return this.state.statuses[keyOf(call)]?.decision === 'deny';
  }

  openVerdict(call: ToolCall): Verdict | undefined {
    return this.repeats?.holdOf(call) ?? this.state.open[keyOf(call)];
  }

  record(call: ToolCall, ruling: Ruling, now: number): void {
    const verdict = verdictOn(call, ruling, { ...this.context(), now });
    this.append(verdict);
    if (verdict.repeatable) this.repeats?.wait(verdict);
  }

  append(event: JournalEvent): void {
    if (event.event === 'verdict' && this.repeats?.isWaiting) this.repeats.leave(callKey(event));
    this.log.record(event);
  }

  /** Records an alert, unless the session already has it. */
  alert(turnId: string, alert: Pick<Alert, 'type' | 'message' | 'held'> & { subject?: string }): void {
    const { type, message, subject = turnId, held } = alert;
    if (this.state.alerts[alertKey(type, subject)]) return;
    const place = { at: iso(this.now()), session_id: this.caller.sessionId, turn_id: turnId };
    this.append({ event: 'alert', ...place, type, subject, message: maskText(message), ...(held && { held }) });
  }

  closeHolds(closures: readonly HoldClosure[]): Observable<boolean> {
    const approvals = this.shared.approvals!;
    return defer(async () => {
      await this.log.committed();
      if (await approvals.end(closures)) {
        for (const { verdict } of closures) this.#adopt(verdict);
        return true;
      }
      // A view that lags may be why it failed. If an up-to-date one has no such hold, the log is what lags.
      await approvals.catchUp();
      if (closures.every(({ verdict }) => verdict.repeatable ?? openHold(approvals.controls, verdict.hold_id)))
        return false;
      throw new StaleLogError('Another process has settled a hold of this session.');
    });
  }

  withLimits<T>(work: (ledger: LimitLedger | undefined) => T): Observable<T> {
    return this.limits?.exclusively(work, this.log) ?? defer(() => of(work(undefined)));
  }

  closedElsewhere(holds: readonly Verdict[]): Verdict[] {
    const { controls } = this.shared.approvals!;
    return holds.flatMap((hold) => {
      if (openHold(controls, hold.hold_id)) return [];
      const closed = closedHold(controls, hold.hold_id);
      const { code, reason = code } = closed?.decision === 'allow' ? APPROVAL_USED : (closed ?? NOT_RELEASED);
      const settled_by = (closed?.decision === 'deny' && closed.settled_by) || 'bridge';
      const verdict = settle(hold, { ...byBridge({ code, reason }), settled_by }, Date.now());
      this.#adopt(verdict);
      return verdict;
    });
  }

  /** A copy with the same ids may have been allowed through this very log, and must go on counting. */
  #adopt(ending: Verdict): void {
    const key = callKey(ending);
    this.repeats?.leave(key);
    if (ending.code !== APPROVAL_USED.code || this.state.open[key]?.decision !== 'allow') this.log.adopt(ending);
  }

  recordOutcome(call: ToolCall, outcome: Outcome, judge: JudgeUnasked): Observed | undefined {
    const open = this.openVerdict(call);
    if (outcome.ran && this.pairing?.wasStopped(call)) {
      const stopped = { ran: false, ok: false, at: outcome.at };
      return void this.append(finished(open ?? recordedCall(call, this.context()), stopped, this.now()));
    }
    if (open) this.append(finished(open, outcome, this.now()));
    if (open || !outcome.ran) return undefined;

    const { ran, at, ...result } = outcome;
    // A call that was never put to this adapter was governed all the same if another allowed it.
    const earlier = this.pairing?.take(call);
    const { judged, charges } = judge(earlier);
    const observed: Observed = {
      event: 'observed',
      ...recordedCall(call, this.context()),
      ...result,
      finished_at: iso(at),
      // The verdict of a denied call has counted its tokens, and said what the rules make of it.
      ...(this.isDenied(call)
        ? { tokens: undefined }
        : { judged: recordedRuling(call, earlier?.approver ? paired(judged, earlier, this.caller) : judged) }),
      ...(charges && { charges }),
      ...(earlier && pairingWith(earlier)),
    };
    this.append(observed);
    return observed;
  }

  committed(): Observable<unknown> {
    const { approvals } = this.shared;
    // A repeat writes nothing, and its hold or its approval may have come from another process.
    const caughtUp = (): unknown => (this.repeats?.isWaiting ? approvals?.catchUp() : approvals?.awaitOwnWrites());
    return defer(() => this.log.committed().then(caughtUp));
  }
}
