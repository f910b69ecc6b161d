import { EMPTY, merge } from 'rxjs';
import { endOrphanedHolds } from '../../../streams/orphaned-holds.js';
import { reviewQueue } from '../../../streams/review-queue.js';
import { ApprovalService } from '../../core/holds/approval-service.js';
import { controlsFold } from '../../core/holds/controls.js';
import { agentsFold, checkHalt } from '../../core/holds/halt-targets.js';
import { holdHistoryRoutes } from '../api/hold-history-routes.js';
import { holdRoutes } from '../api/hold-routes.js';
import type { FeatureOf, Service } from './feature.js';

export const approvalsOf = async ({ journal, view, follower, store }: Service): Promise<ApprovalService> =>
  ApprovalService.following(journal, await view(controlsFold), follower, store.commits);

/** Lets people settle holds and halt calls: through the API, and through Intutic's review queue. */
export const holds: FeatureOf = async (service) => {
  const { onProblem, hashKey } = service;
  const { controlPlane } = service.settings;
  const approvals = await approvalsOf(service);
  // Start-up does not wait for this, as the first time it reads the whole journal.
  void service.view(agentsFold);
  const agents = async (): Promise<string[]> => {
    await approvals.catchUp();
    return (await service.view(agentsFold)).state;
  };
  return {
    api(api) {
      holdRoutes(api, approvals, (halt) => checkHalt(halt, service.journal, agents));
      holdHistoryRoutes(api, approvals, service.journal);
    },
    singletonJob: merge(
      endOrphanedHolds(approvals),
      controlPlane ? reviewQueue({ approvals, controlPlane, onProblem, hashKey }) : EMPTY,
    ),
  };
};
