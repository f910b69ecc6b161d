import { backgroundJob } from '../../../streams/background-job.js';
import { openFindings } from '../../insights/findings/store/findings.js';
import { makeReport } from '../../insights/report/make-report.js';
import { DEFAULT_PERIOD_MS } from '../../insights/report/report.js';
import { Rollups } from '../../insights/report/rollups.js';
import { messageOf } from '../../util/errors.js';
import { periodIn } from '../api/input.js';
import type { FeatureOf } from './feature.js';

export const reports: FeatureOf = async ({ store, log }) => {
  const findings = await openFindings(store);
  const rollups = await Rollups.open(store, findings);
  return {
    api(api) {
      api.get('/report', ({ query }) => makeReport(rollups, findings, periodIn(query, DEFAULT_PERIOD_MS)));
    },
    singletonJob: backgroundJob(() => rollups.rollUp(), {
      everyMs: 5000,
      afterFailure: { baseMs: 5000, capMs: 60_000 },
      onFailure: (error) => log.warn({ event: 'problem', source: 'reports' }, messageOf(error)),
    }),
  };
};
