import { namesOf } from './call.js';

/** What order and count rules need to know of one call. It holds nothing of the arguments, so it can be journalled. */
export interface Footprint {
  readonly server: string | null;
  readonly tool: string;
  readonly alias?: string;
  /** Its `action:` tokens, without the prefix. */
  readonly actions: readonly string[];
  readonly writes: boolean;
}

/** One place in a session's sequence, as the lower-case tokens that name it: a tool may have several. */
export type SequenceItem = readonly string[];

/** A call in a history. */
export interface PastCall {
  /** The history's clock when it began. */
  readonly began: number;
  readonly steps: readonly SequenceItem[];
  readonly writes: boolean;
  /** Absent until it is known to have run. */
  readonly result?: { readonly ok: boolean; readonly at: number };
}

export interface Tally {
  readonly step: SequenceItem;
  readonly count: number;
  readonly firstFinishedAt?: number;
}

/**
 * A session's calls, as plain JSON that grows with its distinct tools and not with its calls.
 * It knows nothing of the rules, so a rule added in mid-session sees all that came before.
 */
export interface History {
  /** Ticks when a call begins or ends. */
  readonly clock: number;
  /** Oldest first. These are kept whole because they may yet be forgotten. */
  readonly running: readonly (PastCall & { readonly key: string })[];
  /** The steps of all other calls. */
  readonly tallies: readonly Tally[];
  /** Of those other calls, the last to begin, and the last that ran tests. */
  readonly latest?: PastCall;
  readonly latestTests?: PastCall;
  /** The clock when a call that wrote last ended. */
  readonly wroteAt: number;
}

export const RUN_TESTS = 'action:run_tests';

/** Past this many calls with no reported end, the oldest counts for good and is never a prerequisite. */
const MAX_RUNNING = 256;

export const toolStep = (call: Pick<Footprint, 'server' | 'tool' | 'alias'>): SequenceItem =>
  namesOf(call).map((name) => name.toLowerCase());

/** A call's part of the sequence: its name, then its actions. */
export const stepsOf = (call: Omit<Footprint, 'writes'>): SequenceItem[] => [
  toolStep(call),
  ...call.actions.map((action) => [`action:${action}`]),
];

export const hasToken = ({ steps }: Pick<PastCall, 'steps'>, token: string): boolean =>
  steps.some((step) => step.includes(token));

export const emptyHistory = (): History => ({ clock: 0, running: [], tallies: [], wroteAt: 0 });

/** A call was allowed or held. It counts from now on, but is no prerequisite until it finishes. */
export function begin(history: History, key: string, footprint: Footprint): History {
  if (history.running.some((call) => call.key === key)) return history;
  const clock = history.clock + 1;
  const running = [...history.running, { key, began: clock, steps: stepsOf(footprint), writes: footprint.writes }];
  const begun = { ...history, clock, running };
  return running.length > MAX_RUNNING && running[0] ? end(begun, running[0].key) : begun;
}

/** A call that had begun has run. */
export const finish = (history: History, key: string, { ok, at }: { ok: boolean; at: number }): History =>
  end(history, key, { ok, at });

/** A call that had begun will never report. It may have run, so it counts, but it is no prerequisite. */
export const abandon = (history: History, key: string): History => end(history, key);

/** A call that had begun will never run, so it does not count. */
export function forget(history: History, key: string): History {
  const running = history.running.filter((call) => call.key !== key);
  return running.length === history.running.length ? history : { ...history, running };
}

function end(history: History, key: string, result?: PastCall['result']): History {
  const running = history.running.find((call) => call.key === key);
  if (!running) return history;
  const { began, steps, writes } = running;
  const call: PastCall = result ? { began, steps, writes, result } : { began, steps, writes };
  const clock = history.clock + 1;
  const later = (other?: PastCall): PastCall => (other && other.began > began ? other : call);
  const latestTests = hasToken(call, RUN_TESTS) ? later(history.latestTests) : history.latestTests;
  return {
    clock,
    running: history.running.filter((other) => other !== running),
    tallies: steps.reduce((tallies, step) => tally(tallies, step, result?.at), history.tallies),
    latest: later(history.latest),
    latestTests,
    wroteAt: writes ? clock : history.wroteAt,
  };
}

function tally(tallies: readonly Tally[], step: SequenceItem, finishedAt = Infinity): readonly Tally[] {
  const index = tallies.findIndex(
    (other) => other.step.length === step.length && other.step.every((name, at) => name === step[at]),
  );
  const { count = 0, firstFinishedAt = Infinity } = tallies[index] ?? {};
  const first = Math.min(firstFinishedAt, finishedAt);
  const counted = first < Infinity ? { step, count: count + 1, firstFinishedAt: first } : { step, count: count + 1 };
  return index < 0 ? [...tallies, counted] : tallies.with(index, counted);
}

/** How many steps of the session, finished or not, pass a test. */
export function countSteps({ tallies, running }: History, passes: (step: SequenceItem) => boolean): number {
  const ended = tallies.reduce((sum, { step, count }) => (passes(step) ? sum + count : sum), 0);
  return running.reduce((sum, { steps }) => sum + steps.filter(passes).length, ended);
}

/** The call that began last. */
export function previousCall({ running, latest }: History): PastCall | undefined {
  const newest = running.at(-1);
  return newest && newest.began > (latest?.began ?? 0) ? newest : latest;
}
