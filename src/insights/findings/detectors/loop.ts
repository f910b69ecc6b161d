import { type Detector, guessed, remember, signatureOf } from '../detector.js';
import type { Evidence } from '../finding.js';
import { type Polling, pollingBy } from '../polling.js';

export interface RecentCall {
  readonly call: string;
  readonly thread: string;
  readonly evidence: Evidence;
  /** Set only on a call that repeats another, or that the agent then stopped after. */
  polling?: Polling;
  /** How many calls the cycle that it is part of has run for. */
  streak?: number;
  /** Set once that cycle counts as a loop. */
  looping?: { readonly traceId?: string };
}

/** How many rounds make a loop, for cycles of one to six calls. */
const ROUNDS = [5, 3, 4, 4, 4, 4];
const WINDOW = 24;
/** Polling is a loop only after this many calls. */
const LONGEST_POLL = 100;

function repeats(calls: readonly RecentCall[], period: number, rounds: number): boolean {
  const start = calls.length - period * rounds;
  return start >= 0 && calls.every(({ call }, index) => index < start + period || call === calls[index - period]?.call);
}

const isPolling = (calls: readonly RecentCall[]): boolean =>
  calls.some(({ polling }) => polling === 'waits') || calls.every(({ polling }) => polling === 'checks');

/** Traces are written in batches, so the calls of later requests may have come before this one's trace. */
export const loopedIn = (recent: readonly RecentCall[], traceId: string): boolean =>
  recent.some(({ looping }) => looping?.traceId === traceId);

/** The same call, or the same short cycle, again and again in one thread. Arguments count, not names alone. */
export const loop: Detector<RecentCall[]> = {
  initial: () => [],
  see(recent, { call, answeredIn, evidence, sessionId }) {
    // An agent that gives its answer waits to be asked again.
    const lastBeforeAnswer = answeredIn && recent.findLast(({ thread }) => thread === answeredIn);
    if (lastBeforeAnswer) lastBeforeAnswer.polling = 'waits';
    if (!call || sessionId === null) return undefined;
    const latest: RecentCall = { call: signatureOf(call), thread: call.record.thread_id, evidence };
    const isRepeat = recent.some((other) => other.call === latest.call);
    remember(recent, latest, WINDOW);
    if (!isRepeat) return undefined;
    latest.polling = pollingBy(call.record);

    const calls = recent.filter(({ thread }) => thread === latest.thread);
    const period = ROUNDS.findIndex((rounds, index) => repeats(calls, index + 1, rounds)) + 1;
    const rounds = ROUNDS[period - 1];
    if (rounds === undefined) return undefined;
    const before = calls.at(-2)!;
    latest.streak = before.streak === undefined ? period * rounds : before.streak + 1;
    // Nobody polls a refusal.
    const isPatient = !call.stopped && latest.streak < LONGEST_POLL && isPolling(calls.slice(-period - 1));
    const traceId = call.record.event === 'verdict' ? call.record.trace_id : undefined;
    if (before.looping || !isPatient) latest.looping = { traceId };
    if (before.looping || isPatient) return undefined;

    const { tool } = call.record;
    const what = period === 1 ? `The same call of ${tool}` : `The same ${period} calls, ending with ${tool},`;
    const times = Math.floor(latest.streak / period);
    return {
      severity: 'HIGH',
      ...guessed(call.stopped ? 0.95 : 0.7),
      subject: tool,
      description: `${what} came ${times} times running${call.stopped ? ', and the last was denied' : ''}.`,
      evidence: calls.slice(-period * rounds).map((each) => each.evidence),
    };
  },
};
