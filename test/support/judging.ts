import { map, tap } from 'rxjs';
import { judge } from '../../operators/judge.js';
import { evolve } from '../../src/core/session-state.js';
import { given, JUDGEMENTS } from './steps.js';

/** A gate that judges each call as `decisions` says of its command, and otherwise allows it. */
export const gateOf = (decisions = {}, more = {}) => ({
  policyHash: JUDGEMENTS.allow.policy_hash,
  usesHistory: false,
  byRules: ({ input }) => JUDGEMENTS[decisions[input.command] ?? 'allow'],
  ...more,
});

/** Judges steps and folds the events in, as the daemon does. Each value is put in a few words, such as `a ALLOWED`. */
export function judged(steps, gate, { context = given(), live = {} } = {}) {
  const daemon = { holdTimeoutMs: 60_000, halt() {}, decisionOn() {}, takeTwin() {}, gateTook() {}, ...live };
  return steps.pipe(
    judge({ gate, context: () => context, live: live ? daemon : undefined }),
    tap((value) => value.event && evolve(context.state, value)),
    map((value) => value.kind ?? value.type ?? `${value.tool_call_id} ${value.code ?? value.event}`),
  );
}
