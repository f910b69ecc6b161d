import { concatMap, take } from 'rxjs';
import { Confirmations } from '../../adapters/trueforge/gateway/confirmations.js';
import { Gateway } from '../../adapters/trueforge/gateway/gateway.js';
import { FORWARD_TURNS } from '../../adapters/trueforge/gateway/turn-handler.js';
import { Upstream } from '../../adapters/trueforge/gateway/upstream.js';
import { maskText } from '../../core/input/mask.js';
import { gaugeOf } from '../../integrations/telemetry/metric.js';
import { messageOf } from '../../util/errors.js';
import type { GatewaySettings } from '../settings/serve-settings.js';
import type { FeatureOf } from './feature.js';

/** Stands in front of TrueForge, on a port that its clients use in place of the server's own. */
export const trueforgeGateway =
  (settings: GatewaySettings): FeatureOf =>
  ({ log, metrics, stopping }) => {
    const upstream = new Upstream(settings.baseUrl);
    const confirmations = new Confirmations(upstream);
    const gateway = new Gateway({
      ...settings,
      upstream,
      confirmations,
      turns: FORWARD_TURNS,
      onError: (error) => log.error({ event: 'problem', source: 'gateway' }, maskText(messageOf(error))),
    });
    gaugeOf(metrics, 'gateway_open_requests', 'Requests that the gateway is serving.', () => gateway.openRequests);

    return {
      listener: { ...settings.address, handle: gateway.handle },
      work: stopping.pipe(
        take(1),
        concatMap(() => gateway.drain()),
      ),
    };
  };
