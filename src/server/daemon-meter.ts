import { Counter, Gauge, Histogram, type Registry } from 'prom-client';

/** From a local commit to a rate-limited hook gate. */
export const SECONDS_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 600];

/** What the daemon measures that the journal does not show. */
export interface DaemonMeter {
  /** One call went through the rules and the hook gate. */
  gateTook(ms: number): void;
  /** A pause was answered, this long after it began. Not for one that waited for a person. */
  pauseWaited(ms: number): void;
  /** A session became active (1) or idle (-1). */
  following(change: 1 | -1): void;
  /** A look at a session failed, and will be repeated. */
  retried(): void;
  /** An answer was sent, and nobody knows whether it arrived. */
  inDoubt(): void;
}

export function daemonMeter(registry: Registry): DaemonMeter {
  const about = (name: string, help: string) => ({ name: `bridge_${name}`, help, registers: [registry] });
  const histogram = (name: string, help: string): Histogram =>
    new Histogram({ ...about(name, help), buckets: SECONDS_BUCKETS });

  const gate = histogram('gate_duration_seconds', 'Time to judge one call, with the hook gate.');
  const wait = histogram('pause_wait_seconds', 'Time from a pause to its answer, holds aside.');
  const followed = new Gauge(about('sessions_followed', 'Sessions that have anything going on.'));
  const retries = new Counter(about('retries_total', 'Looks at a session that failed and were repeated.'));
  const doubts = new Counter(about('answers_in_doubt_total', 'Answers that were sent with an unknown outcome.'));
  return {
    gateTook: (ms) => gate.observe(ms / 1000),
    // TrueForge's clock may be ahead.
    pauseWaited: (ms) => wait.observe(Math.max(0, ms) / 1000),
    following: (change) => followed.inc(change),
    retried: () => retries.inc(),
    inDoubt: () => doubts.inc(),
  };
}
