import { FindingsJob } from '../../../streams/findings.js';
import { recordOutages } from '../../../streams/outages.js';
import { messageOf } from '../../util/errors.js';
import { INCIDENT_TYPES } from '../../insights/findings/finding.js';
import { findingIn } from '../../insights/findings/incident.js';
import { openFindings } from '../../insights/findings/store/findings.js';
import { counterBy } from '../../integrations/telemetry/metric.js';
import type { FeatureOf } from './feature.js';
import { findingsRoutes } from '../api/findings-routes.js';

/** One process derives findings from the journal, and every process serves them. */
export const findings: FeatureOf = async ({ store, journal, follower, readiness, metrics, log }) => {
  const tables = await openFindings(store);
  const count = counterBy(metrics, 'findings_total', 'Findings raised, by type.', 'type', INCIDENT_TYPES);
  const job = new FindingsJob({
    journal,
    follower,
    findings: tables,
    onIncident(incident) {
      count(incident.anomaly_type);
      log.warn(findingIn(incident));
    },
    onFailure: (error) =>
      log.error({ event: 'problem', source: 'findings' }, `Findings are behind: ${messageOf(error)}`),
  });
  return {
    api: (api) => findingsRoutes(api, journal, tables),
    background: recordOutages(readiness.reaches, journal, tables),
    singletonJob: job.run(),
    flush: () => job.flush(),
  };
};
