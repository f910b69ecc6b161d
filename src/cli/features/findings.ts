import type { FeatureOf } from './feature.js';

export const findings: FeatureOf = () => ({});
