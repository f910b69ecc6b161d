import type { Delivery } from '../journal/events.js';
import { type Answer, answersFor } from '../trueforge/answers.js';
import type { StoredEvent } from '../trueforge/client.js';
import { failureOf, isRefusal } from '../trueforge/http.js';
import type { ToolCall } from '../trueforge/resolve.js';
import type { Reading } from '../trueforge/session-reader.js';
import type { Pause } from '../trueforge/steps.js';
import type { AnswerItem } from '../trueforge/wire.js';
import { keyOf } from './records.js';
import type { Attempt, SessionState } from './state.js';

export interface Parcel {
  readonly targets: readonly string[];
  readonly items: readonly AnswerItem[];
}

export type Plan =
  | { readonly action: 'none' }
  | { readonly action: 'send'; readonly parcel: Parcel }
  /** An earlier answer may still take effect. */
  | { readonly action: 'wait'; readonly until: number };

export interface Timing {
  /** When the pause was last seen open. */
  readonly readAt: number;
  /** When the last send ended without an outcome, or else when this process started: no send is newer than that. */
  readonly doubtSince: number;
  readonly startedAt: number;
  readonly settleMs: number;
}

const NONE: Plan = { action: 'none' };

const targetOf = (pause: Pause<ToolCall>, { to }: Answer<ToolCall>): string =>
  pause.contract === 'new-turn' ? pause.turnId : `${to.requestId}/${to.call.id}`;

/** Decides whether to answer a pause now. Its one duty is never to send an answer that may already have arrived. */
export function planDelivery(pause: Pause<ToolCall>, state: SessionState, timing: Timing): Plan {
  const attemptAt = (answer: Answer<ToolCall>): Attempt | undefined => state.attempts[targetOf(pause, answer)];
  const settlesAt = (attempt: Attempt): number => Math.max(attempt.at, timing.doubtSince) + timing.settleMs;
  // While a thread still works, an answer can sit in TrueForge's queue and its call look open.
  const isLost = (attempt: Attempt): boolean => pause.resting && timing.readAt >= settlesAt(attempt);

  const answers = answersFor(pause, (call) => state.rulings[keyOf(call)]).filter((answer) => {
    const attempt = attemptAt(answer);
    // A same-turn queue can die with its server, and there a repeat is refused. A new-turn repeat runs the tool again.
    return attempt?.outcome !== 'accepted' || (pause.contract === 'same-turn' && isLost(attempt));
  });
  if (answers.length === 0) return NONE;

  const attempts = answers.flatMap((answer) => attemptAt(answer) ?? []);
  const unsettled = attempts.filter((attempt) => attempt.outcome === undefined && !isLost(attempt));
  if (unsettled.length > 0)
    return pause.resting ? { action: 'wait', until: Math.max(...unsettled.map(settlesAt)) } : NONE;

  const targets = [...new Set(answers.map((answer) => targetOf(pause, answer)))];
  // The same batch would be refused again. After a restart it gets one more try, as the cause may have been mended.
  const isRefused = ({ outcome, batch, at }: Attempt): boolean =>
    outcome === 'refused' && batch === targets.join() && at >= timing.startedAt;
  return attempts.some(isRefused)
    ? NONE
    : { action: 'send', parcel: { targets, items: answers.map(({ item }) => item) } };
}

/** What a failed send says about its answer: undefined if it may have been applied. */
export function outcomeOf(error: unknown): Delivery['outcome'] | undefined {
  const { status, neverSent } = failureOf(error);
  if (neverSent || status === 401 || status === 429) return 'deferred';
  return isRefusal(error, 400, 403, 404, 409, 413, 422) ? 'refused' : undefined;
}

/** Whether a later reading shows that nothing has touched the calls that a parcel answers. */
export function isStillOpen(pause: Pause<ToolCall>, parcel: Parcel, { events, afresh }: Reading): boolean {
  const touches = ({ turnId, event }: StoredEvent): boolean =>
    turnId !== pause.turnId ||
    event.type === 'turn.done' ||
    event.type === 'user.tool_approval_policy' ||
    parcel.items.some((item) => 'tool_call_id' in event && event.tool_call_id === item.tool_call_id);
  return !afresh && !events.some(touches);
}
