import { bridge } from '../../../streams/bridge.js';
import { daemonMeter } from '../../server/daemon-meter.js';
import { proxiedFold } from '../../session/pairing.js';
import { TrueForge } from '../../trueforge/client.js';
import type { RunSettings } from '../run-settings.js';
import type { FeatureOf } from './feature.js';
import { deskOf } from './holds.js';

export const pauses =
  (settings: RunSettings): FeatureOf =>
  async (service) => {
    const options = {
      ...settings,
      ...service,
      proxied: (await service.view(proxiedFold)).state,
      meter: daemonMeter(service.metrics),
      trueforge: new TrueForge(settings.trueforge),
      tokenRenews: settings.trueforge.apiKeyFile !== undefined,
    };
    const desk = await deskOf(service);
    return { work: service.whileLeading((term) => bridge({ ...options, ...term, desk: desk.through(term.journal) })) };
  };
