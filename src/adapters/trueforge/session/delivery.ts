import { keyOf, type ToolCall } from '../../../core/call.js';
import type { Attempt, SessionState } from '../../../core/sessions/session-state.js';
import type { Delivery } from '../../../journal/events.js';
import type { StoredEvent } from '../api/client.js';
import { failureOf, isRefusal } from '../api/http.js';
import type { Reading } from '../api/session-reader.js';
import type { AnswerItem } from '../api/wire.js';
import type { Answer } from '../contracts/answers.js';
import { answersFor, contractOf } from '../contracts/index.js';
import type { Pause, WaitingCall } from '../transcript/updates.js';

export interface AnswerBatch {
  readonly targets: readonly string[];
  readonly items: readonly AnswerItem[];
}

export type Plan =
  | { readonly action: 'none' }
  | { readonly action: 'send'; readonly batch: AnswerBatch }
  /** An earlier answer may still take effect. */
  | { readonly action: 'wait'; readonly until: number };

export interface Timing {
  /** When the pause was last seen open. */
  readonly readAt: number;
  /** When the last send ended without an outcome, or else when this process started: no send is newer than that. */
  readonly doubtSince: number;
  readonly startedAt: number;
  readonly settleMs: number;
  /** How long a reading can be relied on, where that is longer than usual. */
  readonly freshMs?: number;
}

const NONE: Plan = { action: 'none' };

const targetOf = (pause: Pause<ToolCall>, { to }: Pick<Answer<ToolCall>, 'to'>): string =>
  contractOf(pause).targetOf(pause, to);

const settlesAt = (attempt: Attempt, timing: Timing): number =>
  Math.max(attempt.at, timing.doubtSince) + timing.settleMs;

/** While a thread still works, an answer can sit in TrueForge's queue and its call look open. */
const isLost = (attempt: Attempt, pause: Pause<ToolCall>, timing: Timing): boolean =>
  pause.resting && timing.readAt >= settlesAt(attempt, timing);

/** A same-turn queue can die with its server, and there a repeat is refused. A new-turn repeat runs the tool again. */
const isDelivered = (attempt: Attempt | undefined, pause: Pause<ToolCall>, timing: Timing): boolean =>
  attempt?.outcome === 'accepted' && !(contractOf(pause).refusesRepeats && isLost(attempt, pause, timing));

const isUnsettled = (attempt: Attempt | undefined, pause: Pause<ToolCall>, timing: Timing): boolean =>
  attempt !== undefined && attempt.outcome === undefined && !isLost(attempt, pause, timing);

/** Whether it is too late to change what a call is told. */
export function mayHaveArrived(
  pause: Pause<ToolCall>,
  to: WaitingCall<ToolCall>,
  state: SessionState,
  timing: Timing,
): boolean {
  const attempt = state.attempts[targetOf(pause, { to })];
  return isDelivered(attempt, pause, timing) || isUnsettled(attempt, pause, timing);
}

/**
 * Whether answering a pause could make a tool run. Even a denial sets off the allowed calls of its message: those that
 * no request lists and, under `same-turn`, those that were answered earlier and wait for the rest.
 */
export function letsRun({ waiting }: Pause<ToolCall>, { statuses, open }: SessionState): boolean {
  const messages = new Set(waiting.map(({ call }) => call.messageId));
  return (
    waiting.some(({ call }) => statuses[keyOf(call)]?.decision === 'allow') ||
    Object.values(open).some(({ decision, source_event_id }) => decision === 'allow' && messages.has(source_event_id))
  );
}

/** Decides whether to answer a pause now. Its one duty is never to send an answer that may already have arrived. */
export function planDelivery(pause: Pause<ToolCall>, state: SessionState, timing: Timing): Plan {
  const attemptAt = (answer: Answer<ToolCall>): Attempt | undefined => state.attempts[targetOf(pause, answer)];
  const answers = answersFor(pause, (call) => state.statuses[keyOf(call)]).filter(
    (answer) => !isDelivered(attemptAt(answer), pause, timing),
  );
  if (answers.length === 0) return NONE;

  const attempts = answers.flatMap((answer) => attemptAt(answer) ?? []);
  const unsettled = attempts.filter((attempt) => isUnsettled(attempt, pause, timing));
  if (unsettled.length > 0) {
    const until = Math.max(...unsettled.map((attempt) => settlesAt(attempt, timing)));
    return pause.resting ? { action: 'wait', until } : NONE;
  }

  const targets = [...new Set(answers.map((answer) => targetOf(pause, answer)))];
  // The same batch would be refused again. After a restart it gets one more try, as the cause may have been mended.
  const isRefused = ({ outcome, batch, at }: Attempt): boolean =>
    outcome === 'refused' && batch === targets.join() && at >= timing.startedAt;
  return attempts.some(isRefused)
    ? NONE
    : { action: 'send', batch: { targets, items: answers.map(({ item }) => item) } };
}

/** What a failed send says about its answer: undefined if it may have been applied. */
export function outcomeOf(error: unknown): Delivery['outcome'] | undefined {
  const { status, neverSent } = failureOf(error);
  if (neverSent || status === 401 || status === 429) return 'deferred';
  return isRefusal(error, 400, 403, 404, 409, 413, 422) ? 'refused' : undefined;
}

/** Whether a later reading shows that nothing has touched the calls that a batch answers. */
export function isStillOpen(pause: Pause<ToolCall>, batch: AnswerBatch, { events, afresh }: Reading): boolean {
  const touches = ({ turnId, event }: StoredEvent): boolean =>
    turnId !== pause.turnId ||
    event.type === 'turn.done' ||
    event.type === 'user.tool_approval_policy' ||
    batch.items.some((item) => 'tool_call_id' in event && event.tool_call_id === item.tool_call_id);
  return !afresh && !events.some(touches);
}

/** When the calls that a batch answers began to wait. Undefined if that is unknown, or if they waited for a person. */
export function waitingSince(pause: Pause<ToolCall>, { items }: AnswerBatch, state: SessionState): number | undefined {
  const ids = new Set(items.map((item) => item.tool_call_id));
  const answered = pause.waiting.filter(({ call }) => ids.has(call.id));
  return answered.some(({ call }) => state.held[keyOf(call)]) ? undefined : answered[0]?.since || undefined;
}
