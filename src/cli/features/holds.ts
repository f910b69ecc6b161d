import { endOrphanedHolds } from '../../../streams/held-call.js';
import { controlsFold } from '../../control/controls.js';
import { LiveDesk } from '../../control/desk.js';
import type { FeatureOf, Service } from './feature.js';

export const deskOf = async ({ journal, view, follower, store }: Service): Promise<LiveDesk> =>
  new LiveDesk(journal, await view(controlsFold), follower, store.commits);

export const holds: FeatureOf = async (service) => ({ errand: endOrphanedHolds(await deskOf(service)) });
