import { bundledSops } from './bundled.js';
import type { Rule } from './rules/rule.js';
import { oneOf } from './suggest.js';

export const PACKS = ['git', 'files', 'secrets', 'sql', 'infra'] as const;

/** The rules that an item of `packs` turns on. It throws for a name that is no pack's. */
export function packRules(text: string): Rule[] {
  const pack = oneOf(text, PACKS);
  return bundledSops(`packs/${pack}`).flatMap(({ rules }) => rules.map((rule) => ({ ...rule, baseline: false, pack })));
}
