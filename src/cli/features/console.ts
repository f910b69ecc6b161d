import type { FeatureOf } from './feature.js';

export const webConsole: FeatureOf = () => ({});
