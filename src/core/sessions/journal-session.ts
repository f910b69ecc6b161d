import { defer, filter, NEVER, type Observable, of } from 'rxjs';
import type { Halt, HoldDecision } from '../../journal/control-events.js';
import type { Alert, JournalEvent, Observed, Ruling, Verdict } from '../../journal/events.js';
import type { History } from '../../policy/history.js';
import { maskText } from '../../scanning/secrets/mask-text.js';
import { type Caller, keyOf, type Outcome, type ToolCall } from '../call.js';
import type { HoldClosure, ApprovalService } from '../holds/approval-service.js';
import { closedHold, haltOn, openHold } from '../holds/controls.js';
import type { Denial } from '../holds/denials.js';
import { byBridge, NOT_RELEASED, settle } from '../holds/settlements.js';
import type { LimitLedger } from '../limits/ledger.js';
import type { Limits } from '../limits/limits.js';
import { findProxyVerdict, mayPair, paired, type Proxied, type ProxyVerdict, takeProxyVerdict } from '../pairing.js';
import { finished, iso, type RecordContext, recordedCall, verdictOn } from '../records.js';
import type { SessionLog } from './session-log.js';
import { alertKey, type SessionState } from './session-state.js';
import type { JudgeUnasked, Session } from './session.js';

/** What the sessions of one process share. Replay has only limits and a clock. */
export interface Shared {
  readonly approvals?: ApprovalService;
  /** For an adapter whose calls may have crossed the model proxy first. */
  readonly proxied?: Proxied;
  readonly hashKey?: Buffer;
  /** With none, every call that a limit counts is denied. */
  readonly limits: Limits | undefined;
  readonly now?: () => number;
}

/** The journal has moved on without this session's log, which must be loaded again. It is what a lost race looks like. */
export class StaleLogError extends Error {}

/** A session whose state is a fold of its events. */
export class JournalSession implements Session {
  constructor(
    readonly caller: Caller,
    private readonly log: SessionLog,
    private readonly shared: Shared,
  ) {}

  get state(): SessionState {
    return this.log.state;
  }

  get history(): History {
    return this.state.history;
  }

  get denials(): readonly Denial[] {
    return this.state.denials;
  }

  get changes(): Observable<unknown> {
    const isOurs = (event: JournalEvent): boolean =>
      !('hold_id' in event) || event.session_id === this.caller.sessionId;
    return this.shared.approvals?.news.pipe(filter(isOurs)) ?? NEVER;
  }

  get limits(): Limits | undefined {
    return this.shared.limits;
  }

  now(): number {
    return this.shared.now?.() ?? Date.now();
  }

  context(): RecordContext {
    return { now: this.now(), hashKey: this.shared.hashKey, ...this.caller };
  }

  halt(): Halt | undefined {
    const { approvals } = this.shared;
    return approvals && haltOn(approvals.controls, this.caller);
  }

  decisionOn({ hold_id }: Verdict): HoldDecision | undefined {
    const { approvals } = this.shared;
    return approvals && openHold(approvals.controls, hold_id)?.decision;
  }

  isDenied(call: ToolCall): boolean {
    return this.state.statuses[keyOf(call)]?.decision === 'deny';
  }

  openVerdict(call: ToolCall): Verdict | undefined {
    return this.state.open[keyOf(call)];
  }

  takeProxyVerdict(call: ToolCall): ProxyVerdict | undefined {
    const { proxied, hashKey } = this.shared;
    return proxied && mayPair(proxied, call.id)
      ? takeProxyVerdict(proxied, recordedCall(call, this.context()), hashKey)
      : undefined;
  }

  isApprovedAtProxy(call: ToolCall): boolean {
    const { proxied, hashKey } = this.shared;
    return !!proxied && !!findProxyVerdict(proxied, recordedCall(call, this.context()), hashKey)?.approver;
  }

  record(call: ToolCall, ruling: Ruling, now: number): void {
    this.append(verdictOn(call, ruling, { ...this.context(), now }));
  }

  append(event: JournalEvent): void {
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
        for (const { verdict } of closures) this.log.adopt(verdict);
        return true;
      }
      // A view that lags may be why it failed. If an up-to-date one has no such hold, the log is what lags.
      await approvals.catchUp();
      if (closures.every(({ verdict }) => openHold(approvals.controls, verdict.hold_id))) return false;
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
      const { code, reason = code } = closedHold(controls, hold.hold_id) ?? NOT_RELEASED;
      const verdict = settle(hold, byBridge({ code, reason }), Date.now());
      this.log.adopt(verdict);
      return verdict;
    });
  }

  recordOutcome(call: ToolCall, outcome: Outcome, judge: JudgeUnasked): Observed | undefined {
    const open = this.openVerdict(call);
    if (open) this.append(finished(open, outcome, this.now()));
    if (open || !outcome.ran) return undefined;

    const { ran, at, ...result } = outcome;
    // A call that was never put to this adapter was governed all the same if the proxy allowed it.
    const earlier = this.takeProxyVerdict(call);
    const { judged, charges } = judge(earlier);
    const observed: Observed = {
      event: 'observed',
      ...recordedCall(call, this.context()),
      ...result,
      finished_at: iso(at),
      // The verdict of a denied call has counted its tokens, and said what the rules make of it.
      ...(this.isDenied(call)
        ? { tokens: undefined }
        : { judged: earlier?.approver ? paired(judged, earlier) : judged }),
      ...(charges && { charges }),
      ...(earlier && { paired_with: earlier.trace_id }),
    };
    this.append(observed);
    return observed;
  }

  committed(): Observable<unknown> {
    return defer(() => this.log.committed().then(() => this.shared.approvals?.awaitOwnWrites()));
  }
}
