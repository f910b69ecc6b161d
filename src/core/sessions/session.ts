import type { Mutex } from 'async-mutex';
import type { Observable } from 'rxjs';
import type { Halt, HoldDecision } from '../../journal/control-events.js';
import type { Observed, Ruling, Verdict } from '../../journal/events.js';
import type { History } from '../../policy/history.js';
import type { Judgement } from '../../policy/judgement.js';
import type { Caller, Outcome, ToolCall } from '../call.js';
import type { HoldClosure } from '../holds/approval-service.js';
import type { Denial } from '../holds/denials.js';
import type { LimitLedger } from '../limits/ledger.js';
import type { Limits } from '../limits/limits.js';
import type { Pairing } from '../pairing/pairing.js';
import type { EarlierVerdict } from '../pairing/recent-verdicts.js';
import type { RecordContext } from '../records.js';
import type { Repeats } from './repeats.js';

/** Says what the rules make of a call that ran with no verdict, and what limits charge it. */
export type JudgeUnasked = (earlier?: EarlierVerdict) => { judged: Judgement } & Pick<Observed, 'charges'>;

/** All that the governor knows of one caller's session, and where its verdicts go: the journal, or memory. */
export interface Session {
  readonly caller: Caller;
  readonly history: History;
  readonly denials: readonly Denial[];
  /** Emits when a decision or a halt may have come. */
  readonly changes: Observable<unknown>;
  /** Present where several batches of the session can be judged at once. */
  readonly lock?: Mutex;
  /** With none, every call that a limit counts is denied. */
  readonly limits: Limits | undefined;
  /** Present where a hold can outlive its request. */
  readonly repeats?: Repeats | undefined;
  /** Present where a call may cross other adapters too. */
  readonly pairing?: Pairing | undefined;

  now(): number;
  context(): RecordContext;
  /** The halt on this caller, or one that has come over this hold since it was made. */
  halt(hold?: Verdict): Halt | undefined;
  decisionOn(hold: Verdict): HoldDecision | undefined;
  isDenied(call: ToolCall): boolean;
  /** The verdict of a call that is held, or whose allow can still be taken back. */
  openVerdict(call: ToolCall): Verdict | undefined;

  /** Records a call's first verdict. Like every change, it shows at once, so the next call is judged with it in view. */
  record(call: ToolCall, ruling: Ruling, now: number): void;
  /** Records a later verdict on a call. */
  append(verdict: Verdict): void;
  /** Records all of the closures and emits true, unless someone else was first. */
  closeHolds(closures: readonly HoldClosure[]): Observable<boolean>;
  /** Runs `work` on the limits' counts as they stand. Nobody else adds to them before what it records does. */
  withLimits<T>(work: (ledger: LimitLedger | undefined) => T): Observable<T>;
  recordOutcome(call: ToolCall, outcome: Outcome, judge: JudgeUnasked): Observed | undefined;
  /** Emits once all that was recorded is safe, and every halt from before that is known. */
  committed(): Observable<unknown>;
  /** Takes in the endings that another process has given these holds. */
  closedElsewhere(holds: readonly Verdict[]): Verdict[];
}
