import { keyOf } from '../../../../core/call.js';
import { iso } from '../../../../core/records.js';
import type { Attempt, CallStatus, SessionState } from '../../../../core/sessions/session-state.js';
import type { Frame } from '../../api/frames.js';
import { isRequest, parseEvent, type WireRequest } from '../../api/wire.js';
import { type Addressed, asksUser, isUnconfirmed } from '../../contracts/answers.js';
import { CONTRACT_SHOWN_BY, contractOf } from '../../contracts/index.js';
import type { Pause, WaitingCall } from '../../transcript/updates.js';

export type TurnState = NonNullable<Frame['state']>;

export type Metrics = Readonly<Record<string, number>>;

/** Whom a pause waits for. `refused` is one whose answer TrueForge would not take. */
export type Stage = 'gateway' | 'user' | 'refused';

export type OpenPause = Pick<Pause<Addressed>, 'contract' | 'turnId' | 'needsPerson' | 'waiting'>;

export const isPause = (state: TurnState | undefined): boolean =>
  state?.status === 'paused' || (state?.status === 'done' && !!state.required_actions?.length);

function requestIn(action: object): WireRequest | undefined {
  const event = parseEvent(action);
  return event && isRequest(event) ? event : undefined;
}

/** The pause that these events ask for. `shownBy` is the type of the event that ended it. */
export function pauseOf(turnId: string, actions: readonly Frame[], shownBy: keyof typeof CONTRACT_SHOWN_BY): OpenPause {
  const waiting = actions.flatMap((action) => {
    const request = requestIn(action);
    return (request?.tool_calls ?? []).map(({ id, source_event_id: messageId }) => ({
      call: { id, messageId, threadId: request!.thread_id },
      waitsFor: request!.type === 'tool.approval_required' ? ('approval' as const) : ('reply' as const),
      requestId: request!.id ?? messageId,
      since: 0,
    }));
  });
  const needsPerson = actions.some(({ type }) => type === 'mcp.auth_required');
  return { contract: CONTRACT_SHOWN_BY[shownBy], turnId, needsPerson, waiting };
}

const isForUser = (status: CallStatus | undefined): boolean => isUnconfirmed(status) || asksUser(status);

/** The user is asked last, once every call of the pause has its verdict and no hold waits for anyone else. */
export function stageOf(pause: OpenPause, { attempts, statuses }: SessionState): Stage {
  const contract = contractOf(pause);
  const attemptAt = (waiting: WaitingCall<Addressed>): Attempt | undefined =>
    attempts[contract.targetOf(pause, waiting)];
  if (!contract.keepsTurn && pause.waiting.some((waiting) => attemptAt(waiting)?.outcome === 'refused'))
    return 'refused';

  const unanswered = pause.waiting.filter((waiting) => {
    const attempt = attemptAt(waiting);
    return !attempt || attempt.outcome === 'deferred' || attempt.outcome === 'refused';
  });
  const calls = unanswered.flatMap(({ call, waitsFor }) => (waitsFor === 'reply' ? [] : [statuses[keyOf(call)]]));
  if (calls.some((status) => (status?.decision ?? 'hold') === 'hold' && !asksUser(status))) return 'gateway';
  const isSigningIn = pause.needsPerson && (contract.keepsTurn || unanswered.length === pause.waiting.length);
  return isSigningIn || calls.length < unanswered.length || calls.some(isForUser) ? 'user' : 'gateway';
}

/** An event as the user is to see it: a request for approval keeps only the calls that `isShown`. */
export function shownToUser<Event extends Frame>(event: Event, isShown: (key: string) => boolean): Event[] {
  if (event.type !== 'tool.approval_required') return [event];
  const all = (event as Event & Pick<WireRequest, 'tool_calls'>).tool_calls;
  const tool_calls = all.filter(({ id, source_event_id }) => isShown(keyOf({ id, messageId: source_event_id })));
  return tool_calls.length > 0 ? [{ ...event, tool_calls }] : [];
}

export const awaitsUser =
  (state: SessionState) =>
  (key: string): boolean =>
    isForUser(state.statuses[key]);

/** A paused turn's state, asking only for what is the user's to give. */
export const stateForUser = (paused: TurnState, state: SessionState): TurnState =>
  paused.required_actions
    ? {
        ...paused,
        required_actions: paused.required_actions.flatMap((action) => shownToUser(action, awaitsUser(state))),
      }
    : paused;

export const errorState = (message: string): TurnState => ({
  status: 'error',
  ...{ message, completed_at: iso(Date.now()) },
});

export const REFUSED = "TrueForge refused the gateway's answer to this turn's tool calls, so none of them ran.";

export function addMetrics(sum: Metrics | undefined, more: Metrics | undefined): Metrics | undefined {
  if (!sum || !more) return sum ?? more;
  const added = Object.entries(more).map(
    ([name, value]) => [name, typeof value === 'number' ? (sum[name] ?? 0) + value : value] as const,
  );
  return { ...sum, ...Object.fromEntries(added) };
}
