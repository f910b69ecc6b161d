import { bridge } from '../../../streams/bridge.js';
import { TrueForge } from '../../trueforge/client.js';
import type { RunSettings } from '../run-settings.js';
import type { FeatureOf } from './feature.js';

export const pauses =
  (settings: RunSettings): FeatureOf =>
  (service) => ({
    work: bridge({
      ...settings,
      ...service,
      trueforge: new TrueForge(settings.trueforge),
      tokenRenews: settings.trueforge.apiKeyFile !== undefined,
    }),
  });
