import { readFind } from '../find.js';
import { abbreviating, hasAny, readOptions, valueOf } from '../options.js';
import { type Command, guessed, isOption, literal, UNKNOWN, type Word } from '../reading.js';
import { argv, type Unwrap } from './unwrap.js';

/** A command is read once for each input, up to this many words in all, and then once more for the other inputs. */
const MOST_WORDS = 256;

/** Whether it is run for each of some inputs, by `xargs` or the like. */
export const isHandedInput = ({ wrapper }: Command): boolean =>
  wrapper !== undefined && (/^(?:xargs|parallel|find|fd)$/.test(wrapper.program) || isHandedInput(wrapper));

/** The inputs that a command of this many words is read with. `others` stands for the rest. */
export function limited<T>(inputs: readonly T[], words: number, others: T): readonly T[] {
  const runs = Math.floor(MOST_WORDS / words);
  return inputs.length > runs + 1 ? [...inputs.slice(0, runs), others] : inputs;
}

export const linesOf = (stdin: Word): Word[] =>
  (stdin.text.match(/[^\s\0][^\n\0]*/g) ?? []).map((text) => ({ ...stdin, text: text.trimEnd() }));

/** Puts the values in place of the mark. Inside a longer word there is room for only one. */
export function fill(words: readonly Word[], mark: string | RegExp, values: readonly Word[]): Word[] {
  const [value = UNKNOWN] = values;
  return words.flatMap((word) => {
    if (word.text === mark) return values;
    const parts = word.text.split(mark);
    if (parts.length === 1) return word;
    if (parts.length === 2 && parts.join('') === '') return values;
    const text = parts.join(value.text.length * parts.length > 4096 ? UNKNOWN.text : value.text);
    return guessed({ text, computed: true }, value.downloaded, undefined);
  });
}

const XARGS = abbreviating(
  '-a -d -E -I -J -L -n -P -R -s -S --arg-file --delimiter --max-args --max-procs --max-chars --process-slot-var',
  '--null --replace',
);

/** The value of `-i` is optional, so it can only be attached. */
const usualReplace = (word: Word): Word => (/^-i./.test(word.text) ? literal(`-I${word.text.slice(2)}`) : word);

export const xargs: Unwrap = (args, piped = UNKNOWN) => {
  const options = readOptions(args.map(usualReplace), XARGS);
  const rest = args.slice(args.length - options.rest.length);
  if (rest.length === 0) return [];
  const stdin = hasAny(options, ['-a', '--arg-file']) ? UNKNOWN : piped;
  const mark = valueOf(options, ['-I', '-J', '--replace'])?.text || (hasAny(options, ['-i', '--replace']) && '{}');
  if (mark) return limited(linesOf(stdin), rest.length, UNKNOWN).flatMap((input) => argv(fill(rest, mark, [input])));
  if (hasAny(options, ['-0', '--null', '-d', '--delimiter'])) return argv([...rest, ...linesOf(stdin)]);
  // xargs has quoting rules of its own.
  const items = (stdin.text.match(/\S+/g) ?? []).map((text) => ({
    ...stdin,
    text,
    computed: stdin.computed || /['"\\]/.test(text),
  }));
  return argv([...rest, ...items]);
};

export const find: Unwrap = (args) => readFind(args).runs.flatMap(({ words, files }) => argv(fill(words, '{}', files)));

export const FD_EXEC = /^(?:-[xX]|--exec(?:-batch)?)$/;

export const fd: Unwrap = (args) => {
  const start = args.findIndex(({ text }) => FD_EXEC.test(text));
  if (start < 0) return [];
  // With a pattern that matches everything and nothing else to narrow it, it hands over all of each folder.
  const [pattern, ...folders] = args
    .slice(0, start)
    .filter(({ text }) => !/^(?:-[HIua]+|--(?:hidden|no-ignore))$/.test(text));
  const takesAll = /^(?:\.?\*?|\^)$/.test(pattern?.text ?? '') && folders.length > 0 && !folders.some(isOption);
  const files = takesAll ? folders.map(({ text }) => ({ ...UNKNOWN, text: `${text}/*` })) : [];
  return argv([...fill(args.slice(start + 1), '{}', [UNKNOWN]), ...files, UNKNOWN]);
};
