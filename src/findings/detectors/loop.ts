import { type Detector, guessed, remember, signatureOf } from '../detector.js';
import type { Evidence } from '../finding.js';

export interface Recent {
  readonly call: string;
  readonly thread: string;
  readonly evidence: Evidence;
  looping?: true;
}

/** How many rounds make a loop, for cycles of one to six calls. */
const ROUNDS = [5, 3, 4, 4, 4, 4];
const WINDOW = 24;

function repeats(calls: readonly Recent[], period: number, rounds: number): boolean {
  const start = calls.length - period * rounds;
  return start >= 0 && calls.every(({ call }, index) => index < start + period || call === calls[index - period]?.call);
}

export const isLooping = (recent: readonly Recent[]): boolean => recent.at(-1)?.looping === true;

/** The same call, or the same short cycle, again and again in one thread. Arguments count, not names alone. */
export const loop: Detector<Recent[]> = {
  initial: () => [],
  see(recent, { call, evidence, sessionId }) {
    if (!call || sessionId === null) return undefined;
    const latest: Recent = { call: signatureOf(call), thread: call.record.thread_id, evidence };
    const isRepeat = recent.some((other) => other.call === latest.call);
    remember(recent, latest, WINDOW);
    if (!isRepeat) return undefined;

    const calls = recent.filter(({ thread }) => thread === latest.thread);
    const period = ROUNDS.findIndex((rounds, index) => repeats(calls, index + 1, rounds)) + 1;
    const rounds = ROUNDS[period - 1];
    if (rounds === undefined) return undefined;
    latest.looping = true;
    if (calls.at(-2)?.looping) return undefined;

    const { tool } = call.record;
    const what = period === 1 ? `The same call of ${tool}` : `The same ${period} calls, ending with ${tool},`;
    return {
      severity: 'HIGH',
      // Polling looks the same, but nobody polls a refusal.
      ...guessed(call.stopped ? 0.95 : 0.7),
      subject: tool,
      description: `${what} came ${rounds} times running${call.stopped ? ', and the last was denied' : ''}.`,
      evidence: calls.slice(-period * rounds).map((each) => each.evidence),
    };
  },
};
