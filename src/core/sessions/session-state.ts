import {
  callKey,
  type Delivery,
  type Finished,
  type JournalEvent,
  type Observed,
  type RecordedCall,
  type Verdict,
} from '../../journal/events.js';
import type { Paused } from '../../journal/gateway-events.js';
import { abandon, begin, emptyHistory, finish, type Footprint, forget, type History } from '../../policy/history.js';
import { refusalText } from '../gatekeeper.js';
import { needsOnlyRequester } from '../holds/approvers.js';
import { type Denial, withDenial } from '../holds/denials.js';

/** Where a call stands. `refusal` is what the agent is told. `asksUser` marks a hold that the chat's user can now end. */
export type CallStatus =
  | { readonly decision: 'allow' | 'hold'; readonly unconfirmed?: true; readonly asksUser?: true }
  | { readonly decision: 'deny'; readonly refusal: string };

/** The last try at answering one target. With no `outcome`, nobody knows whether it arrived. */
export interface Attempt {
  readonly at: number;
  /** Every target that was sent with it. */
  readonly batch: string;
  readonly outcome?: Delivery['outcome'];
  readonly nextTurnId?: string;
}

/** What the journal says of one session, as plain JSON. Calls are keyed by `callKey`. */
export interface SessionState {
  readonly statuses: Record<string, CallStatus>;
  /** Calls whose result is recorded. */
  readonly reported: Record<string, true>;
  /** The verdicts of calls that are held, or allowed and not yet over. */
  readonly open: Record<string, Verdict>;
  /** Calls that ever waited for a person. */
  readonly held: Record<string, true>;
  readonly attempts: Record<string, Attempt>;
  readonly alerts: Record<string, true>;
  history: History;
  /** The calls that had ended by then have been archived, and are no longer listed one by one. */
  archivedUntil?: number;
  denials: readonly Denial[];
  /** Present while the newest turns are a gateway's. */
  gateway?: { readonly confirms: boolean; serversHash?: string; moved: readonly string[] };
  /** By turn, what a gateway has noted of it. */
  readonly turns: Record<string, Pick<Paused, 'frames' | 'metrics'> & { readonly byClient?: true }>;
}

/** Each key is new, and a plain object would get a new hidden class for it. */
const dictionary = <T>(): Record<string, T> => Object.create(null) as Record<string, T>;

export const initialState = (): SessionState => ({
  statuses: dictionary(),
  reported: dictionary(),
  open: dictionary(),
  held: dictionary(),
  attempts: dictionary(),
  alerts: dictionary(),
  history: emptyHistory(),
  denials: [],
  turns: dictionary(),
});

export const openHolds = (state: SessionState): Verdict[] =>
  Object.values(state.open).filter((verdict) => verdict.decision === 'hold');

export const isReported = (
  { reported, statuses, archivedUntil = -1 }: SessionState,
  key: string,
  at: number,
): boolean => reported[key] ?? (at <= archivedUntil && !statuses[key]);

/** How many of a session's last calls `forgetOldCalls` leaves. */
export const CALLS_KEPT = 1000;

/** Drops what is listed of each older call, unless it is held. The history that rules read still counts them. */
export function forgetOldCalls({ statuses, reported, held, open }: SessionState): void {
  for (const key of Object.keys(statuses).slice(0, -CALLS_KEPT)) {
    if (statuses[key]!.decision !== 'hold') for (const byCall of [statuses, reported, held, open]) delete byCall[key];
  }
}

export const alertKey = (type: string, subject: string): string => `${type}/${subject}`;

const footprint = ({ server, tool, actions, writes }: RecordedCall): Footprint => ({ server, tool, actions, writes });

function noteNeeds({ statuses, gateway }: SessionState, hold: Verdict, needed: Verdict['quorums']): void {
  if (gateway && hold.user !== undefined && needsOnlyRequester(needed))
    statuses[callKey(hold)] = { decision: 'hold', asksUser: true };
}

function ended(history: History, key: string, event: Observed | Finished): History {
  const result = { ok: event.ok, at: Date.parse(event.finished_at) };
  if (event.event === 'observed') return finish(begin(history, key, footprint(event)), key, result);
  if (event.ran === null) return abandon(history, key);
  return event.ran ? finish(history, key, result) : forget(history, key);
}

/**
 * Folds one event in. The result depends on the events alone, but the state is updated in place:
 * it grows with the session, so a copy for each event would make long sessions quadratic.
 */
export function evolve(state: SessionState, event: JournalEvent): SessionState {
  switch (event.event) {
    case 'verdict': {
      const key = callKey(event);
      if (event.repeat_of) {
        const first = callKey(event.repeat_of);
        state.history = forget(state.history, first);
        for (const byKey of [state.open, state.statuses]) delete byKey[first];
      }
      if (event.decision === 'deny') {
        state.statuses[key] = { decision: 'deny', refusal: refusalText(event) };
        state.history = forget(state.history, key);
        state.denials = withDenial(state.denials, event);
        delete state.open[key];
      } else {
        state.statuses[key] = { decision: event.decision, ...(event.needs_confirmation && { unconfirmed: true }) };
        if (event.decision === 'hold') noteNeeds(state, event, event.quorums);
        if (!state.open[key]) state.history = begin(state.history, key, footprint(event));
        if (event.decision === 'hold' || event.needs_confirmation) state.held[key] = true;
        state.open[key] = event;
      }
      break;
    }
    case 'hold_approval': {
      const hold = openHolds(state).find(({ hold_id }) => hold_id === event.hold_id);
      if (hold) noteNeeds(state, hold, event.still_needed);
      break;
    }
    case 'observed':
    case 'finished': {
      const key = callKey(event);
      state.history = ended(state.history, key, event);
      state.reported[key] = true;
      delete state.open[key];
      break;
    }
    case 'intent':
    case 'delivery': {
      const reply = event.event === 'delivery' ? event : undefined;
      const attempt = {
        at: Date.parse(event.at),
        batch: event.targets.join(),
        outcome: reply?.outcome,
        nextTurnId: reply?.next_turn_id,
      };
      for (const target of event.targets) state.attempts[target] = attempt;
      break;
    }
    case 'thread':
    case 'usage':
    case 'suspect_prompt':
      state.alerts[alertKey(event.event, event.source_event_id)] = true;
      break;
    case 'alert':
      state.alerts[alertKey(event.type, event.subject)] = true;
      break;
    case 'confirmation':
      if (state.statuses[callKey(event)]?.decision === 'allow') state.statuses[callKey(event)] = { decision: 'allow' };
      break;
    case 'claim':
      state.gateway = { moved: [], ...state.gateway, confirms: event.confirms };
      break;
    case 'release':
      if (event.finished) delete state.gateway;
      break;
    case 'servers_changed':
      if (state.gateway) Object.assign(state.gateway, { serversHash: event.servers_hash, moved: event.calls });
      break;
    case 'client_turn':
      state.turns[event.turn_id] = { ...state.turns[event.turn_id], byClient: true };
      if (state.gateway && event.servers_hash) state.gateway.serversHash = event.servers_hash;
      break;
    case 'paused':
      state.turns[event.turn_id] = { ...state.turns[event.turn_id], frames: event.frames, metrics: event.metrics };
      break;
    default:
    // Decisions and halts count through the verdicts that carry them out, and the rest is about no call.
  }
  return state;
}
