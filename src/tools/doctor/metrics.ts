import { Gauge, type Registry } from 'prom-client';
import { about } from '../../integrations/telemetry/metric.js';
import { type Coverage, GAP_KINDS } from './coverage.js';

/** Makes a recorder of audits. There is no series of gaps before the first, since a zero would read as clean. */
export function coverageMetrics(registry: Registry): (coverage: Coverage) => void {
  const gaps = new Gauge({
    ...about(registry, 'coverage_gaps', 'Blind spots that the last audit found, and things that it could not check.'),
    labelNames: ['kind', 'severity'],
  });
  const auditedAt = new Gauge(
    about(registry, 'coverage_audit_timestamp_seconds', 'When the last audit ended, or 0 before the first.'),
  );
  return (coverage) => {
    for (const kind of GAP_KINDS) gaps.set({ kind, severity: kind === 'unreadable' ? 'unchecked' : 'blind' }, 0);
    for (const { kind, severity } of coverage.gaps) if (severity !== 'note') gaps.inc({ kind, severity });
    auditedAt.setToCurrentTime();
  };
}
