import { hasAny, readOptions, valueOf } from '../options.js';
import { joinWords, operandsOf, setOf, UNKNOWN, type Word } from '../reading.js';
import { argv, line, STDIN, type Unwrap } from './unwrap.js';

const XARGS_VALUED = setOf(`-a -d -E -I -J -L -n -P -R -s -S --arg-file --delimiter --max-args --max-procs --max-chars
  --process-slot-var`);

export const xargs: Unwrap = (args, stdin = UNKNOWN) => {
  const options = readOptions(args, XARGS_VALUED);
  if (options.rest.length === 0) return [];
  const mark = valueOf(options, ['-I', '-J', '--replace'])?.text ?? (hasAny(options, ['-i', '--replace']) && '{}');
  if (mark) return argv(fill(options.rest, mark, { ...stdin, text: stdin.text.trim() }));
  const items = hasAny(options, ['-0', '--null', '-d']) ? [stdin.text] : (stdin.text.match(/\S+/g) ?? []);
  // xargs has quoting rules of its own.
  return argv([
    ...options.rest,
    ...items.map((text) => ({ ...stdin, text, computed: stdin.computed || /['"\\]/.test(text) })),
  ]);
};

const fill = (words: readonly Word[], mark: string, value: Word): Word[] =>
  words.map((word) => {
    if (word.text === mark) return value;
    return word.text.includes(mark) ? { ...word, computed: true, downloaded: value.downloaded } : word;
  });

const FIND_RUNS = setOf('-exec -execdir -ok -okdir');
const FIND_TEST =
  /^-(?:i?(?:name|path|wholename|regex|lname)|[acm](?:time|min)|newer\w*|size|empty|(?:no)?(?:user|group)|perm|xtype|inum)$/;

/** The folders that a `find` walks whole, which is none if a test narrows it. */
export function foundWhole(args: readonly Word[]): string[] {
  const narrows = ({ text }: Word, at: number): boolean =>
    text === '-type' ? !/^[fd]$/.test(args[at + 1]?.text ?? '') : FIND_TEST.test(text) && args[at + 1]?.text !== '*';
  if (args.some(narrows)) return [];
  const end = args.findIndex(({ text }) => /^(?:-[a-z]{2}|[(!]$)/.test(text));
  const folders = operandsOf(end < 0 ? args : args.slice(0, end));
  return folders.length ? folders : ['.'];
}

export function foundBy(args: readonly Word[]): Word {
  const [folder] = foundWhole(args);
  return folder === undefined ? UNKNOWN : { ...UNKNOWN, text: `${folder}/*` };
}

export const find: Unwrap = (args) => {
  const found = foundBy(args);
  const runs: Word[][] = [];
  let open: Word[] | undefined;
  for (const word of args) {
    if (!open) {
      if (FIND_RUNS.has(word.text)) runs.push((open = []));
    } else if (word.text === ';' || (word.text === '+' && open.at(-1)?.text === '{}')) open = undefined;
    else open.push(word);
  }
  return runs.flatMap((words) => argv(fill(words, '{}', found)));
};

export const fd: Unwrap = (args) => {
  const start = args.findIndex(({ text }) => /^(?:-[xX]|--exec(?:-batch)?)$/.test(text));
  return start < 0 ? [] : argv([...fill(args.slice(start + 1), '{}', UNKNOWN), UNKNOWN]);
};

const PARALLEL_VALUED = setOf('-j --jobs -n -N -I -S -a --colsep --delay --timeout --joblog --halt');

/** With no command of its own, `parallel` runs each of its inputs as one. */
export const parallel: Unwrap = (args) => {
  const { rest } = readOptions(args, PARALLEL_VALUED);
  if (rest.length === 0) return STDIN;
  return rest[0]?.text === ':::' ? rest.slice(1).flatMap(line) : line(joinWords(rest));
};
