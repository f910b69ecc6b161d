import type { RunSettings } from '../run-settings.js';
import type { FeatureOf } from './feature.js';

export const coverage: (settings: RunSettings) => FeatureOf = () => () => ({});
