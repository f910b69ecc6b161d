import { createApp, type Port } from '../api/app.js';
import type { FeatureOf } from './feature.js';

/** Moves a feature's open routes to a port of their own, where the only other routes are the two health probes. */
export const onOwnPort =
  (address: Port, featureOf: FeatureOf): FeatureOf =>
  async (service) => {
    const { open, ...feature } = await featureOf(service);
    const app = createApp(() => service.readiness.problems());
    await open?.(app);
    await app.ready();
    return { ...feature, listener: { ...address, handle: (request, response) => app.routing(request, response) } };
  };
