import type { FeatureOf } from './feature.js';

export const verdicts: FeatureOf = () => ({});
