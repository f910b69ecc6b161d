import { bundledSops } from './bundled.js';
import type { Sop } from './reading/sop.js';

/** The SOPs that apply whatever the rules folder holds. */
export const baselineSops = (): readonly Sop[] => bundledSops('baseline');

export const baselineIds = (): string[] => baselineSops().map(({ id }) => id);
