import { bridge } from '../../../streams/bridge.js';
import { daemonMeter } from '../../integrations/telemetry/daemon-meter.js';
import { recentVerdictsFold } from '../../core/pairing/recent-verdicts.js';
import { TrueForge } from '../../adapters/trueforge/api/client.js';
import type { RunSettings } from '../settings/run-settings.js';
import type { FeatureOf } from './feature.js';
import { approvalsOf } from './holds.js';

/** Judges and answers TrueForge's pauses, while this replica holds the lease. */
export const pauses =
  (settings: RunSettings): FeatureOf =>
  async (service) => {
    const approvals = await approvalsOf(service);
    const options = {
      ...settings,
      ...service,
      recentVerdicts: (await service.view(recentVerdictsFold)).state,
      meter: daemonMeter(service.metrics),
      tokenRenews: settings.trueforge.apiKeyFile !== undefined,
    };
    return {
      work: service.whileLeading((term) =>
        bridge({
          ...options,
          ...term,
          approvals: approvals.through(term.journal),
          trueforge: new TrueForge({ ...settings.trueforge, beforeWrite: term.assertLeading }),
        }),
      ),
    };
  };
