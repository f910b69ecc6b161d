import type { Gatekeeper } from '../../../core/gatekeeper.js';
import type { Alert } from '../../../journal/events.js';
import type { ToolCall } from '../transcript/resolve.js';
import type { Pause, WaitingCall } from '../transcript/updates.js';
import { STALE_AFTER_MS } from './pace.js';
import { alertOnce, type Context, keyOf, proposed } from '../../../core/records.js';

type Waiting = WaitingCall<ToolCall>;

/** The calls of a pause that have no verdict yet. A question is for a person, and gets none. */
export const unjudgedOf = (pause: Pause<ToolCall>, { state }: Context): Waiting[] =>
  pause.waiting.filter(({ call, waitsFor }) => waitsFor !== 'reply' && !state.rulings[keyOf(call)]);

/** Takes out the calls that have waited so long that whoever started them no longer expects them to run. */
export function withoutStale(
  calls: Waiting[],
  turnId: string,
  context: Context,
): { fresh: Waiting[]; alerts: Alert[] } {
  const fresh = calls.filter(({ since }) => since === 0 || context.now - since <= STALE_AFTER_MS);
  const message = 'This pause was over a day old when the bridge first saw it. It is left for a person.';
  return {
    fresh,
    alerts: fresh.length < calls.length ? alertOnce(context, { turnId, type: 'STALE_PAUSE', message }) : [],
  };
}

/** Where calls go to the hook gate one at a time, one that the rules refuse must not wait behind the others. */
export function refusedFirst(calls: Waiting[], gate: Gatekeeper, context: Context): Waiting[] {
  if (calls.length < 2 || !gate.usesHistory || !gate.byHookGate) return calls;
  const refused = calls.filter(
    ({ call }) => gate.byRules(proposed(call, context), context.state.history).decision === 'deny',
  );
  return [...new Set([...refused, ...calls])];
}
