import {
  concat,
  concatMap,
  defaultIfEmpty,
  defer,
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
import type { Gatekeeper } from '../src/gate/gatekeeper.js';
import type { JournalEvent, Verdict } from '../src/journal/events.js';
import { decide } from '../src/session/decide.js';
import { heldOnlyIfListed, isForced, overtaken, settleHolds } from '../src/session/holds.js';
import { type Context, proposed, verdictOn } from '../src/session/records.js';
import { refusedFirst, unjudgedOf, withoutStale } from '../src/session/triage.js';
import type { ToolCall } from '../src/trueforge/resolve.js';
import type { Pause, Step, WaitingCall } from '../src/trueforge/steps.js';

/** How long a refused call may stay open to approval by hand while the hook gate is asked about its siblings. */
const FORCED_WAIT_MS = 2000;

export type Judged = JournalEvent | Pause<ToolCall>;

export interface Judging {
  readonly gate: Gatekeeper;
  /** Its state must include each event emitted so far, which `record`, placed next, sees to. */
  readonly context: () => Context;
  /** Absent in replay, where no pause is too old and no hold is ended. */
  readonly live?: { readonly holdTimeoutMs: number };
}

function verdictsOn(
  calls: WaitingCall<ToolCall>[],
  pause: Pause<ToolCall>,
  { gate, context }: Judging,
): Observable<Verdict> {
  let patient = true;
  const outOfPatience = interval(FORCED_WAIT_MS).pipe(
    filter(() => isForced(pause, context().state)),
    tap(() => (patient = false)),
  );

  const verdictOf = (waiting: WaitingCall<ToolCall>): Observable<Verdict> => {
    const proposal = proposed(waiting.call, context());
    const byRules = gate.byRules(proposal, context().state.history);
    const judgement =
      byRules.decision === 'deny' || !gate.byHookGate
        ? of(byRules)
        : (patient ? gate.byHookGate(proposal, byRules) : EMPTY).pipe(
            takeUntil(outOfPatience),
            defaultIfEmpty(overtaken(byRules)),
          );
    return judgement.pipe(map((final) => verdictOn(waiting.call, heldOnlyIfListed(final, waiting), context())));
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
  return concat(
    alerts,
    canAnswerOneByOne ? verdicts.pipe(mergeMap((verdict) => [verdict, pause])) : verdicts,
    defer(() => [...(live ? settleHolds(pause, context(), live.holdTimeoutMs) : []), pause]),
  );
}

/**
 * Emits the events that each step adds to the journal. A pause gets a verdict on each of its calls that has none,
 * and is then passed on to be answered.
 */
export function judge(judging: Judging): OperatorFunction<Step<ToolCall>, Judged> {
  return concatMap((step) => (step.kind === 'pause' ? judgePause(step, judging) : decide(step, judging.context())));
}
