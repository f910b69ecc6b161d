import {
  concat,
  concatMap,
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
  take,
  takeUntil,
} from 'rxjs';
import type { Gatekeeper } from '../src/gate/gatekeeper.js';
import type { Judgement } from '../src/gate/judgement.js';
import type { JournalEvent } from '../src/journal/events.js';
import { decide } from '../src/session/decide.js';
import { heldOnlyIfListed, isForced, SETTLEMENTS, settleHolds } from '../src/session/holds.js';
import { STALE_AFTER_MS } from '../src/session/pace.js';
import { alertOnce, type Context, keyOf, proposed, verdictOn } from '../src/session/records.js';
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

function judgePause(pause: Pause<ToolCall>, { gate, context, live }: Judging): Observable<Judged> {
  const { state, now } = context();
  const unjudged = pause.waiting.filter(({ call, waitsFor }) => waitsFor !== 'reply' && !state.rulings[keyOf(call)]);
  const isStale = ({ since }: WaitingCall<ToolCall>): boolean => !!live && since > 0 && now - since > STALE_AFTER_MS;
  const message = 'This pause was over a day old when the bridge first saw it. It is left for a person.';
  const staleAlert = unjudged.some(isStale)
    ? alertOnce(context(), { turnId: pause.turnId, type: 'STALE_PAUSE', message })
    : [];

  const patienceEnds = interval(FORCED_WAIT_MS).pipe(filter(() => isForced(pause, state)));
  let outOfPatience = false;

  const judgementOf = (call: ToolCall): Observable<Judgement> => {
    const proposal = proposed(call, context());
    const byRules = gate.byRules(proposal, state.history);
    if (byRules.decision === 'deny' || !gate.byHookGate) return of(byRules);
    const { settled_by, ...overtaken } = SETTLEMENTS.overtaken;
    const giveUp = defer(() => {
      outOfPatience = true;
      return of({ ...overtaken, policy_hash: byRules.policy_hash });
    });
    return outOfPatience
      ? giveUp
      : concat(gate.byHookGate(proposal, byRules).pipe(takeUntil(patienceEnds)), giveUp).pipe(take(1));
  };

  const verdicts = from(unjudged.filter((waiting) => !isStale(waiting))).pipe(
    mergeMap(
      (waiting) =>
        judgementOf(waiting.call).pipe(
          map((judgement) => verdictOn(waiting.call, heldOnlyIfListed(judgement, waiting), context())),
        ),
      // A count must not include a call that the hook gate goes on to refuse.
      gate.usesHistory ? 1 : Infinity,
    ),
    // Verdicts that arrive one by one can be answered one by one.
    mergeMap((verdict) => (gate.byHookGate && pause.contract === 'same-turn' ? [verdict, pause] : [verdict])),
  );
  const settlements = live ? defer(() => settleHolds(pause, context(), live.holdTimeoutMs)) : EMPTY;
  return concat(staleAlert, verdicts, settlements, [pause]);
}

/**
 * Emits the events that each step adds to the journal. A pause gets a verdict on each of its calls that has none,
 * and is then passed on to be answered.
 */
export function judge(judging: Judging): OperatorFunction<Step<ToolCall>, Judged> {
  return concatMap((step) => (step.kind === 'pause' ? judgePause(step, judging) : decide(step, judging.context())));
}
