import type { AddressInfo } from 'node:net';
import { Counter } from 'prom-client';
import { interval, merge, tap } from 'rxjs';
import type { Snapshot } from '../../journal/journal.js';
import { type Recent, recentFold } from '../../insights/report/recent.js';
import { personOf } from '../../journal/control-events.js';
import { about, gaugeOf } from '../../integrations/telemetry/metric.js';
import { HEARTBEAT_MS, type Me } from '../api/replies.js';
import { Broadcast } from '../api/verdicts/broadcast.js';
import { countRoutes } from '../api/verdicts/count-routes.js';
import { logRoute } from '../api/verdicts/log-route.js';
import type { RulesInForce } from '../api/verdicts/rules-reply.js';
import { streamRoute } from '../api/verdicts/stream-route.js';
import { announceAddress, urlOf } from '../settings/local-address.js';
import type { FeatureOf } from './feature.js';

/** Shows what is being decided: live, in the past, and in sum. */
export const verdicts: FeatureOf = ({ settings, store, journal, follower, view, gatekeepers, localRules, metrics }) => {
  const dropped = new Counter(about(metrics, 'stream_readers_dropped_total', 'Readers dropped for being slow.'));
  const broadcast = new Broadcast(journal, follower, () => dropped.inc());
  gaugeOf(metrics, 'stream_readers', 'Open connections to the verdict stream.', () => broadcast.size);

  // Start-up does not wait for a rebuild. The routes do, and report its failure.
  const recent = (): Promise<Snapshot<Recent>> => view(recentFold);
  recent().catch(() => undefined);
  let inForce: RulesInForce = {};

  return {
    api(api) {
      api.server.once('listening', () => {
        const { address, port } = api.server.address() as AddressInfo;
        announceAddress(settings.role, urlOf(address, port));
      });
      api.get('/me', ({ caller: { actor, mayApprove, isAdmin } }): Me => ({
        name: actor.name,
        mayApprove,
        isAdmin,
        person: personOf(actor),
        groups: actor.groups,
      }));
      streamRoute(api, broadcast, follower, store);
      logRoute(api, journal);
      countRoutes(api, recent, () => inForce);
    },
    background: merge(
      interval(HEARTBEAT_MS).pipe(tap(() => broadcast.heartbeat())),
      gatekeepers.pipe(tap((gate) => (inForce = { ...inForce, gate }))),
      localRules.pipe(tap((local) => (inForce = { ...inForce, local }))),
    ),
  };
};
