import { Deriving } from '../../../streams/findings.js';
import { recordOutages } from '../../../streams/outages.js';
import { messageOf } from '../../errors.js';
import { INCIDENT_TYPES } from '../../findings/finding.js';
import { findingIn } from '../../findings/incident.js';
import { openFindings } from '../../findings/store/findings.js';
import { counterBy } from '../../server/metrics/metric.js';
import type { FeatureOf } from './feature.js';
import { findingsRoutes } from './findings-routes.js';

/** One process derives findings from the journal, and every process serves them. */
export const findings: FeatureOf = async ({ store, journal, follower, readiness, metrics, log }) => {
  const tables = await openFindings(store);
  const count = counterBy(metrics, 'findings_total', 'Findings raised, by type.', 'type', INCIDENT_TYPES);
  const deriving = new Deriving({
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
    errand: deriving.run(),
    flush: () => deriving.flush(),
  };
};
