import { EMPTY, merge } from 'rxjs';
import { endOrphanedHolds } from '../../../streams/held-call.js';
import { reviewQueue } from '../../../streams/review-queue.js';
import { controlsFold } from '../../control/controls.js';
import { LiveDesk } from '../../control/desk.js';
import { holdRoutes } from '../../server/hold-routes.js';
import type { FeatureOf, Service } from './feature.js';

export const deskOf = async ({ journal, view, follower, store }: Service): Promise<LiveDesk> =>
  LiveDesk.following(journal, await view(controlsFold), follower, store.commits);

/** Lets people settle holds and halt calls: through the API, and through Intutic's review queue. */
export const holds: FeatureOf = async (service) => {
  const {
    settings: { controlPlane },
    onProblem,
  } = service;
  const desk = await deskOf(service);
  return {
    api: (api) => holdRoutes(api, desk),
    errand: merge(endOrphanedHolds(desk), controlPlane ? reviewQueue({ desk, controlPlane, onProblem }) : EMPTY),
  };
};
