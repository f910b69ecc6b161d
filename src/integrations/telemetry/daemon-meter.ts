import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import { about, SECONDS_BUCKETS } from './metric.js';

/** What the daemon measures that the journal does not show. */
export interface DaemonMeter {
  /** Starts to time one call's way through the rules and the hook gate. */
  timeGate(): () => void;
  /** A pause was answered, this long after it began. Not for one that waited for a person. */
  pauseWaited(ms: number): void;
  /** A session became active (1) or idle (-1). */
  following(change: 1 | -1): void;
  /** Reconciling a session failed, and will be repeated. */
  retried(): void;
  /** An answer was sent, and nobody knows whether it arrived. */
  inDoubt(): void;
}

const meters = new WeakMap<Registry, DaemonMeter>();

/** The watcher and the gateway of one process share it. */
export function daemonMeter(registry: Registry): DaemonMeter {
  if (!meters.has(registry)) meters.set(registry, meterIn(registry));
  return meters.get(registry)!;
}

function meterIn(registry: Registry): DaemonMeter {
  const histogram = (name: string, help: string): Histogram =>
    new Histogram({ ...about(registry, name, help), buckets: SECONDS_BUCKETS });

  const gate = histogram('gate_duration_seconds', 'Time to judge one call, with the hook gate.');
  const wait = histogram('pause_wait_seconds', 'Time from a pause to its answer, holds aside.');
  const followed = new Gauge(about(registry, 'sessions_followed', 'Sessions that have anything going on.'));
  const retries = new Counter(about(registry, 'retries_total', 'Reads of a session that failed and were repeated.'));
  const doubts = new Counter(
    about(registry, 'answers_in_doubt_total', 'Answers that were sent with an unknown outcome.'),
  );
  return {
    timeGate: () => gate.startTimer(),
    // TrueForge's clock may be ahead.
    pauseWaited: (ms) => wait.observe(Math.max(0, ms) / 1000),
    following: (change) => followed.inc(change),
    retried: () => retries.inc(),
    inDoubt: () => doubts.inc(),
  };
}
