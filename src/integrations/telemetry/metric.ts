import { Counter, Gauge, type Registry } from 'prom-client';

/** From a local commit to a rate-limited hook gate. */
export const SECONDS_BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 600];

export const about = (
  registry: Registry,
  name: string,
  help: string,
): { name: string; help: string; registers: Registry[] } => ({ name: `bridge_${name}`, help, registers: [registry] });

/** A gauge that is read when it is scraped. */
export const gaugeOf = (registry: Registry, name: string, help: string, read: () => number): Gauge =>
  new Gauge({
    ...about(registry, name, help),
    collect() {
      this.set(read());
    },
  });

/**
 * Counts by one label, and ignores any value but these. Each starts at 0, or `increase` would miss its first step.
 */
export function counterBy(
  registry: Registry,
  name: string,
  help: string,
  label: string,
  values: readonly string[],
): (value: string) => void {
  const counter = new Counter({ ...about(registry, name, help), labelNames: [label] });
  const series = new Map(values.map((value) => [value, counter.labels(value)]));
  for (const one of series.values()) one.inc(0);
  return (value) => series.get(value)?.inc();
}
