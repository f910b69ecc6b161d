import { maskText } from '../../core/input/mask.js';
import type { Effects } from '../../policy/effects/effects.js';
import type { Found } from '../../policy/effects/found.js';
import { shortened } from '../../policy/rules/check.js';

const KINDS = ['commands', 'reads', 'writes', 'hosts', 'sql'] as const;
type Kind = (typeof KINDS)[number];

/** A call's effects as `policy explain --json` gives them, with secrets masked. */
export interface EffectsJson extends Record<Exclude<Kind, 'sql'>, string[]> {
  readonly sql: { text: string; kinds: readonly string[] }[];
  /** By kind, why there may be more. */
  readonly unknown: Partial<Record<Kind, string>>;
}

const masked = ({ items }: Found<string>): string[] => items.map((item) => maskText(item));

export const effectsJson = (effects: Effects): EffectsJson => ({
  commands: masked(effects.commands),
  reads: masked(effects.reads),
  writes: masked(effects.writes),
  hosts: masked(effects.hosts),
  sql: effects.sql.items.map(({ text, kinds }) => ({ text: maskText(text), kinds })),
  unknown: Object.fromEntries(
    KINDS.flatMap((kind) => {
      const why = effects[kind].unknown;
      return why === undefined ? [] : [[kind, maskText(why)] as const];
    }),
  ),
});

export function effectsLines(effects: EffectsJson): string[] {
  const texts = { ...effects, sql: effects.sql.map(({ text, kinds }) => `(${kinds.join(', ') || 'no data'}) ${text}`) };
  const lines = KINDS.flatMap((kind) => {
    const why = effects.unknown[kind];
    return [...texts[kind], ...(why === undefined ? [] : [`cannot be known: ${why}`])].map(
      (text) => `  ${kind.padEnd(8)}  ${shortened(text.replace(/\s+/g, ' '))}`,
    );
  });
  return lines.length > 0 ? ['Effects:', ...lines] : ['Effects: no command, path, host or SQL was found.'];
}
