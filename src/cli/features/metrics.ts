import type { FeatureOf } from './feature.js';

export const metrics: FeatureOf = () => ({});
