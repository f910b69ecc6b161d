import type { FeatureOf } from './feature.js';

export const webhook: FeatureOf = () => ({});
