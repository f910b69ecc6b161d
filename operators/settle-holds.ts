import {
  concatMap,
  defaultIfEmpty,
  defer,
  EMPTY,
  filter,
  forkJoin,
  interval,
  map,
  type Observable,
  of,
  type OperatorFunction,
  takeUntil,
} from 'rxjs';
import type { HoldClosure } from '../src/core/holds/approval-service.js';
import { afterApproval, halted, settle } from '../src/core/holds/settlements.js';
import type { Gatekeeper } from '../src/core/gatekeeper.js';
import type { Verdict } from '../src/journal/events.js';
import { mayHaveArrived, type Timing } from '../src/adapters/trueforge/session/delivery.js';
import {
  type Approval,
  dueHolds,
  FORCED_WAIT_MS,
  isForced,
  overtaken,
  type HoldInputs,
} from '../src/adapters/trueforge/session/holds.js';
import { recheck, revocationOf } from '../src/adapters/trueforge/session/recheck.js';
import { type Context, keyOf, proposed } from '../src/core/records.js';
import type { ToolCall } from '../src/adapters/trueforge/transcript/resolve.js';
import type { Pause } from '../src/adapters/trueforge/transcript/updates.js';

export interface Settling {
  /** The rules may change while the hook gate is asked. */
  readonly gate: () => Gatekeeper;
  readonly context: () => Context;
  readonly standing: () => HoldInputs;
  readonly timing: () => Timing;
  readonly record: (verdict: Verdict) => void;
  /** Puts the endings on disk and into the state, and emits true, unless someone else was first. */
  readonly end: (endings: readonly HoldClosure[]) => Observable<boolean>;
}

function carryOut(
  { hold, decision, call }: Approval,
  pause: Pause<ToolCall>,
  settling: Settling,
): Observable<HoldClosure> {
  const { context, standing } = settling;
  const gate = settling.gate();
  const byRules = recheck(hold, call, gate, context());
  const cannotWait = interval(FORCED_WAIT_MS).pipe(filter(() => !!standing().halt || isForced(pause, context().state)));
  const judgement =
    byRules.decision === 'deny' || !gate.byHookGate
      ? of(byRules)
      : gate
          .byHookGate(proposed(call, context()), { ...byRules, decision: 'allow' })
          .pipe(takeUntil(cannotWait), defaultIfEmpty(overtaken(byRules)));
  return judgement.pipe(
    map((again) => {
      const { halt } = standing();
      const how = halt ? halted(halt) : afterApproval(decision, again);
      return { verdict: settle(hold, how, context().now), knowing: decision };
    }),
  );
}

function revokeUnsent(pause: Pause<ToolCall>, settling: Settling): void {
  const { context, standing, timing, record } = settling;
  const gate = settling.gate();
  const { halt } = standing();
  const { state } = context();
  for (const waiting of pause.waiting) {
    const verdict = state.open[keyOf(waiting.call)];
    if (verdict?.decision !== 'allow') continue;
    const isInDoubt = halt ?? verdict.settled_by ?? verdict.policy_hash !== gate.policyHash;
    if (!isInDoubt || mayHaveArrived(pause, waiting, state, timing())) continue;
    const revocation = revocationOf(verdict, waiting.call, { gate, halt }, context());
    if (revocation) record(revocation);
  }
}

/** One ending can bring on others, as when a denial forces its pause, so it goes round until none is due. */
function settled(pause: Pause<ToolCall> | undefined, settling: Settling): Observable<Pause<ToolCall>> {
  if (pause) revokeUnsent(pause, settling);
  const { endings, approvals } = dueHolds(pause, settling.context(), settling.standing());
  if (endings.length + approvals.length === 0) return pause ? of(pause) : EMPTY;

  const carriedOut = pause ? approvals.map((approval) => carryOut(approval, pause, settling)) : [];
  return forkJoin([...endings.map((ending) => of(ending)), ...carriedOut]).pipe(
    concatMap((all) => settling.end(all)),
    concatMap((ended) => (ended ? defer(() => settled(pause, settling)) : EMPTY)),
  );
}

/**
 * Ends each hold that is due, and takes back the allows that must no longer be sent, before it passes a pause on.
 * If someone's decision came in between, the pause is dropped: that decision brings another look.
 */
export function settleHolds(settling: Settling): OperatorFunction<Pause<ToolCall>, Pause<ToolCall>> {
  return (pauses) =>
    pauses.pipe(
      // A hold can outlive its pause.
      defaultIfEmpty(undefined),
      concatMap((pause) => settled(pause, settling)),
    );
}
