import type { FeatureOf } from './feature.js';

export const spend: FeatureOf = () => ({});
