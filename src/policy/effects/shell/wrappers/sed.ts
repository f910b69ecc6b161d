// The files and commands that a sed script names, from the manual of GNU sed.
import { isGiven, splitArguments, valuesOf } from '../../operands.js';
import { abbreviating } from '../options.js';
import { PLACEHOLDER, UNKNOWN, type Word } from '../reading.js';
import { type Launch, line, type Unwrap } from './unwrap.js';

const SYNTAX = abbreviating('-e --expression -f --file -l --line-length', '--sandbox');

const raw = String.raw;
const upTo = (delimiter: string): string => raw`(?:\\[^]|(?!${delimiter})[^\\])*(?:${delimiter}|$)`;
/** One address or command. Every closing mark is optional, so that no text is scanned twice. */
const PART = new RegExp(
  [
    raw`(?<verb>[rRwWe])[ \t]*(?<operand>.*)`,
    raw`s(?<s>[^\\\n])${upTo(raw`\k<s>`).repeat(2)}(?<flags>[gpiImMe\d]*)`,
    raw`y(?<y>[^\\\n])${upTo(raw`\k<y>`).repeat(2)}`,
    raw`/${upTo('/')}`,
    raw`\\(?<address>[^\\\n])${upTo(raw`\k<address>`)}`,
    raw`[aic](?:\\[^]|[^\\\n])*`,
    raw`[:btT][^;\n]*|#.*|\$[A-Za-z_]\w+`,
  ].join('|'),
  'g',
);
const ONLY_VARIABLE = /^\$(?:\w+|\{_\})$/;

const opens = (path: string, writes = false): Launch[] => [{ kind: 'file', path, writes }];

function launchesIn({ text, computed }: Word): Launch[] {
  return Array.from(text.matchAll(PART), ({ groups: { verb, operand = '', flags } = {} }) => {
    // With no command of its own, `e` runs the line that is being edited.
    if (flags?.includes('e') || (verb === 'e' && operand === '')) return line(UNKNOWN);
    if (verb === 'e') return line({ text: operand, computed });
    if (!verb || operand === '') return [];
    const writes = /w/i.test(verb);
    return computed && /\$(?!HOME\/)/.test(operand) ? opens(PLACEHOLDER, writes) : opens(operand.trimEnd(), writes);
  }).flat();
}

export const sed: Unwrap = (args) => {
  const split = splitArguments(args, SYNTAX);
  if (isGiven(split, '--sandbox')) return [];
  const given = isGiven(split, '-e', '--expression', '-f', '--file')
    ? valuesOf(split, '-e', '--expression')
    : split.operands.filter(({ text }) => text !== '').slice(0, 1);
  const scripts = given.map((word) => ({ ...word, text: word.likely?.[0] ?? word.text }));
  // `sed -n "${line}p"` only prints.
  const isUnseen = ({ text, computed }: Word): boolean =>
    computed === true && ONLY_VARIABLE.test(text) && !(isGiven(split, '-n') && text.endsWith('p'));
  if (scripts.some(isUnseen)) return opens(PLACEHOLDER);
  // The text of `a\` may stand in the next script.
  return launchesIn({
    text: scripts.map(({ text }) => text).join('\n'),
    computed: scripts.some((word) => word.computed),
  });
};
