import type { FeatureOf } from './feature.js';

export const reports: FeatureOf = () => ({});
