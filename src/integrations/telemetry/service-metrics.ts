import { Counter, Gauge, type Registry } from 'prom-client';
import type { Observable } from 'rxjs';
import { type Controls, undecidedHolds } from '../../core/holds/controls.js';
import type { Gatekeeper } from '../../core/gatekeeper.js';
import { isCounted } from '../../journal/events.js';
import type { Entry } from '../../journal/journal.js';
import { ALERT_LEVELS } from './logged-journal.js';
import { about, counterBy, gaugeOf } from './metric.js';

/** Denials that no rule or person chose. */
const FALLBACK_CODES = ['UNREADABLE_CALL', 'COMMAND_TOO_LARGE', 'RULE_CRASHED', 'HOLD_EXPIRED', 'HOLD_UNAVAILABLE'];

const secondsSince = (ms: number): number => Math.max(0, Date.now() - ms) / 1000;

/** Counts what this process commits, so that a sum over replicas counts each event once. */
export function countCommits(registry: Registry, commits: Observable<readonly Entry[]>): void {
  const verdict = counterBy(registry, 'verdicts_total', 'Verdicts.', 'decision', ['allow', 'deny', 'hold']);
  const fallback = counterBy(registry, 'fallback_denials_total', 'Denials that nobody chose.', 'code', FALLBACK_CODES);
  const observed = new Counter(about(registry, 'observed_calls_total', 'Calls that ran with no verdict.'));
  const answer = counterBy(registry, 'answers_total', 'Answers to TrueForge.', 'outcome', [
    'accepted',
    'deferred',
    'refused',
  ]);
  const alert = counterBy(registry, 'alerts_total', 'Alerts in the journal.', 'type', Object.keys(ALERT_LEVELS));

  commits.subscribe((entries) => {
    for (const { event } of entries) {
      if (event.event === 'verdict' && isCounted(event)) {
        verdict(event.decision);
        fallback(event.code);
      } else if (event.event === 'observed' && event.paired_with === undefined) observed.inc();
      else if (event.event === 'delivery') answer(event.outcome);
      else if (event.event === 'alert') alert(event.type);
    }
  });
}

/** These are the same in every process that shares the store. */
export function gaugeControls(registry: Registry, controls: Controls): void {
  gaugeOf(registry, 'holds_open', 'Calls that wait for a person.', () => undecidedHolds(controls, Date.now()).length);
  gaugeOf(registry, 'oldest_hold_age_seconds', 'How long the oldest open hold has waited.', () => {
    const [oldest] = undecidedHolds(controls, Date.now());
    return oldest ? secondsSince(Date.parse(oldest.verdict.at)) : 0;
  });
  gaugeOf(registry, 'halts', 'Emergency stops in force.', () => controls.halts.length);
}

/** Returns the function to tell of each new rule set. */
export function gaugeRules(registry: Registry): (gate: Gatekeeper) => void {
  let latest: Gatekeeper | undefined;
  let loadedAt = 0;
  gaugeOf(registry, 'rules', 'Rules in force.', () => latest?.ruleCount ?? 0);
  new Gauge({
    ...about(registry, 'rules_age_seconds', 'Time since the rules were loaded, or the control plane last served them.'),
    labelNames: ['source'],
    collect() {
      if (latest) this.set({ source: 'local' }, secondsSince(loadedAt));
      if (latest?.fetchedAt) this.set({ source: 'control_plane' }, secondsSince(latest.fetchedAt()));
    },
  });
  return (gate) => {
    latest = gate;
    loadedAt = Date.now();
  };
}

/** Under Prometheus's usual names. prom-client's own set has some that `promtool` refuses, and samples all the time. */
export function gaugeProcess(registry: Registry): void {
  const named = (name: string, help: string) => ({ name: `process_${name}`, help, registers: [registry] });
  new Gauge(named('start_time_seconds', 'When the process started.')).set(Math.round(performance.timeOrigin / 1000));
  new Gauge({
    ...named('resident_memory_bytes', 'Resident memory.'),
    collect() {
      this.set(process.memoryUsage.rss());
    },
  });
  new Counter({
    ...named('cpu_seconds_total', 'User and system CPU time.'),
    collect() {
      const { user, system } = process.cpuUsage();
      this.reset();
      this.inc((user + system) / 1e6);
    },
  });
}
