import { Gauge } from 'prom-client';
import { merge, tap } from 'rxjs';
import { about, gaugeOf } from '../../integrations/telemetry/metric.js';
import { countCommits, gaugeControls, gaugeProcess, gaugeRules } from '../../integrations/telemetry/service-metrics.js';
import type { FeatureOf } from './feature.js';

export const metrics: FeatureOf = ({ metrics: registry, store, follower, controls, readiness, ...service }) => {
  gaugeOf(registry, 'ready', '1 while /readyz passes.', () => Number(readiness.problems().length === 0));
  gaugeOf(registry, 'journal_entries', 'Entries in the journal.', () => follower.seq);
  countCommits(registry, store.commits);
  gaugeControls(registry, controls);
  gaugeProcess(registry);
  const ruleProblems = new Gauge(about(registry, 'rule_problems', 'Faults in the local rule files.'));
  const vanishedRules = new Gauge(about(registry, 'rules_vanished', '1 while the rules folder is gone or emptied.'));
  return {
    open(app) {
      app.get('/metrics', async (_request, reply) => reply.type(registry.contentType).send(await registry.metrics()));
    },
    background: merge(
      service.gatekeepers.pipe(tap(gaugeRules(registry))),
      service.localRules.pipe(tap(({ problems }) => ruleProblems.set(problems.length))),
      service.localRules.pipe(tap(({ vanished }) => vanishedRules.set(Number(vanished !== undefined)))),
    ),
  };
};
