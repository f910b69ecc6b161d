import {
  concat,
  concatMap,
  defaultIfEmpty,
  EMPTY,
  filter,
  from,
  interval,
  map,
  mergeMap,
  type Observable,
  of,
  type OperatorFunction,
  takeUntil,
  tap,
} from 'rxjs';
import { haltJudgement } from '../src/core/holds/settlements.js';
import type { Gatekeeper } from '../src/core/gatekeeper.js';
import type { Judgement } from '../src/policy/judgement.js';
import type { Halt, HoldDecision } from '../src/journal/control-events.js';
import type { JournalEvent, RecordedCall, Verdict } from '../src/journal/events.js';
import { decide } from '../src/adapters/trueforge/session/decide.js';
import {
  FORCED_WAIT_MS,
  heldOnlyIfListed,
  isForced,
  overridden,
  overtaken,
} from '../src/adapters/trueforge/session/holds.js';
import { coversHookGate, paired, type ProxyVerdict } from '../src/core/pairing.js';
import { type Context, iso, proposed, recordedCall, verdictOn } from '../src/core/records.js';
import { refusedFirst, unjudgedOf, withoutStale } from '../src/adapters/trueforge/session/triage.js';
import type { ToolCall } from '../src/adapters/trueforge/transcript/resolve.js';
import type { Pause, SessionUpdate, WaitingCall } from '../src/adapters/trueforge/transcript/updates.js';

export type Judged = JournalEvent | Pause<ToolCall>;

/** What only a running daemon has. */
export interface Live {
  readonly holdTimeoutMs: number;
  readonly halt: () => Halt | undefined;
  readonly decisionOn: (hold: Verdict) => HoldDecision | undefined;
  readonly takeTwin: (call: RecordedCall) => ProxyVerdict | undefined;
  readonly gateTook: (ms: number) => void;
}

export interface Judging {
  readonly gate: Gatekeeper;
  /** Its state must include each event emitted so far, which `record`, placed next, sees to. */
  readonly context: () => Context;
  /** Absent in replay, where no pause is too old. */
  readonly live?: Live;
}

function verdictsOn(
  calls: WaitingCall<ToolCall>[],
  pause: Pause<ToolCall>,
  { gate, context, live }: Judging,
): Observable<Verdict> {
  let patient = true;
  const outOfPatience = interval(FORCED_WAIT_MS).pipe(
    filter(() => isForced(pause, context().state) || live?.halt() !== undefined),
    tap(() => (patient = false)),
  );

  const verdictOf = (waiting: WaitingCall<ToolCall>): Observable<Verdict> => {
    const recorded = recordedCall(waiting.call, context());
    const twin = live?.takeTwin(recorded);
    const startedAt = performance.now();
    const proposal = proposed(waiting.call, context());
    const byRules = gate.byRules(proposal, context().state.history);

    const conclude = (judgement: Judgement): Verdict => {
      live?.gateTook(performance.now() - startedAt);
      const halt = live?.halt();
      const own = halt ? haltJudgement(halt, judgement) : judgement;
      const final = heldOnlyIfListed(twin ? paired(own, twin) : own, waiting);
      const { now } = context();
      const verdict = verdictOn(waiting.call, final, context(), { ...recorded, at: iso(now) });
      return live && final.decision === 'hold' ? { ...verdict, expires_at: iso(now + live.holdTimeoutMs) } : verdict;
    };
    if (byRules.decision === 'deny' || !gate.byHookGate || live?.halt() || coversHookGate(twin, recorded)) {
      return of(conclude(byRules));
    }
    return (patient ? gate.byHookGate(proposal, byRules) : EMPTY).pipe(
      takeUntil(outOfPatience),
      defaultIfEmpty(overtaken(byRules)),
      map(conclude),
    );
  };

  // A count must not include a call that the hook gate goes on to refuse.
  return from(refusedFirst(calls, gate, context())).pipe(mergeMap(verdictOf, gate.usesHistory ? 1 : Infinity));
}

function judgePause(pause: Pause<ToolCall>, judging: Judging): Observable<Judged> {
  const { gate, context, live } = judging;
  const unjudged = unjudgedOf(pause, context());
  const { fresh, alerts } = live ? withoutStale(unjudged, pause.turnId, context()) : { fresh: unjudged, alerts: [] };
  const verdicts = verdictsOn(fresh, pause, judging);
  const canAnswerOneByOne = pause.contract === 'same-turn' && gate.byHookGate;
  return concat(alerts, canAnswerOneByOne ? verdicts.pipe(mergeMap((verdict) => [verdict, pause])) : verdicts, [pause]);
}

/** Adds to what happened in TrueForge what the proxy, or a person, had said of the call. */
function inContext(event: JournalEvent, { context, live }: Judging): JournalEvent[] {
  if (event.event === 'verdict') return [event, ...overridden(event, live?.decisionOn(event), context())];
  // A call that never paused was governed all the same if the proxy allowed it.
  const twin = event.event === 'observed' && live?.takeTwin(event);
  return [twin ? { ...event, paired_with: twin.trace_id } : event];
}

/**
 * Emits the events that each step adds to the journal. A pause gets a verdict on each of its calls that has none,
 * and is then passed on to be answered.
 */
export function judge(judging: Judging): OperatorFunction<SessionUpdate<ToolCall>, Judged> {
  const { gate, context } = judging;
  return concatMap((step) =>
    step.kind === 'pause'
      ? judgePause(step, judging)
      : decide(step, context(), gate).flatMap((event) => inContext(event, judging)),
  );
}
