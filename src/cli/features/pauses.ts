import { bridge } from '../../../streams/bridge.js';
import { daemonMeter } from '../../server/daemon-meter.js';
import { proxiedFold } from '../../session/pairing.js';
import { TrueForge } from '../../trueforge/client.js';
import type { RunSettings } from '../settings/run-settings.js';
import type { FeatureOf } from './feature.js';
import { deskOf } from './holds.js';

/** Judges and answers TrueForge's pauses, while this replica holds the lease. */
export const pauses =
  (settings: RunSettings): FeatureOf =>
  async (service) => {
    const desk = await deskOf(service);
    const options = {
      ...settings,
      ...service,
      proxied: (await service.view(proxiedFold)).state,
      meter: daemonMeter(service.metrics),
      tokenRenews: settings.trueforge.apiKeyFile !== undefined,
    };
    return {
      work: service.whileLeading((term) =>
        bridge({
          ...options,
          ...term,
          desk: desk.through(term.journal),
          trueforge: new TrueForge({ ...settings.trueforge, beforeWrite: term.assertLeading }),
        }),
      ),
    };
  };
