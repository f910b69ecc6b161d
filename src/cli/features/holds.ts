import type { FeatureOf } from './feature.js';

export const holds: FeatureOf = () => ({});
