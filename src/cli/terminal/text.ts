import { isAbsolute, relative, sep } from 'node:path';
import type { Judgement } from '../../policy/judgement.js';
import type { RuleInfo } from '../../policy/policy.js';
import type { Sop } from '../../policy/sop-folder.js';

export const number = (count: number): string => count.toLocaleString('en');

export const counted = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

/** From the working folder if the path is inside it, so that editors and CI can link to it. */
export function shortPath(path: string): string {
  const short = relative(process.cwd(), path) || '.';
  return short.split(sep)[0] === '..' || isAbsolute(short) ? path : short;
}

export const placeOf = ({ file, line }: { file: string; line: number }): string => `${shortPath(file)}:${line}`;

export const rulePlace = ({ file, line, baseline }: RuleInfo): string =>
  baseline || file === null ? 'baseline' : placeOf({ file, line: line ?? 1 });

export const ruleJson = ({ id, text, file, line, effect, shadow, baseline }: RuleInfo): object => ({
  rule_id: id,
  text,
  file: file && shortPath(file),
  line,
  effect,
  shadow,
  baseline,
});

/** Each rule that had something to say of a call. */
export const reasonLines = ({ code, rule_id, reason, warnings = [], shadow = [] }: Judgement): string[] => [
  ...(reason === undefined ? [] : [`[${rule_id ?? code}] ${reason}`]),
  ...warnings.map((warning) => `warning: [${warning.rule_id}] ${warning.reason}`),
  ...shadow.map((rule) => `shadow ${rule.effect}: [${rule.rule_id}] ${rule.reason}`),
];

/** The SOPs with rules that take no part in judging. A retired one is left out, since nobody waits for it. */
export const untried = (sops: readonly Sop[], ...enforcements: Sop['enforcement'][]): string[] =>
  sops
    .filter(({ enforcement, status }) => enforcements.includes(enforcement) && status !== 'INVALIDATED')
    .filter(({ rules, baselineOff }) => rules.length + baselineOff.length > 0)
    .map(({ id }) => id);

export const untriedLine = (ids: readonly string[]): string | false =>
  ids.length > 0 && `Not enforced: ${ids.join(', ')}. To try as if enforced, add --enforce ${ids.join(',')}`;
