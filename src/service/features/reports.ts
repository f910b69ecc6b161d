import { backgroundJob } from '../../../streams/background-job.js';
import { openFindings } from '../../insights/findings/store/findings.js';
import { Rollups } from '../../insights/report/rollups.js';
import { messageOf } from '../../util/errors.js';
import { reportRoutes } from '../api/report-routes.js';
import type { FeatureOf } from './feature.js';

export const reports: FeatureOf = async ({ store, checkpoints, log }) => {
  const findings = await openFindings(store);
  const rollups = await Rollups.open(store, findings);
  const onFailure = (error: unknown): void => log.warn({ event: 'problem', source: 'reports' }, messageOf(error));
  const sign = (): Promise<void> => checkpoints.signIfSound().catch(onFailure);
  return {
    api: (api) => reportRoutes(api, { store, rollups, findings, sign }),
    singletonJob: backgroundJob(() => rollups.rollUp(), {
      everyMs: 5000,
      afterFailure: { baseMs: 5000, capMs: 60_000 },
      onFailure,
    }),
  };
};
