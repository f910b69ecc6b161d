import { afterOptions, readOptions } from '../options.js';
import { literal, setOf, type Word } from '../reading.js';
import { type Launch, line, presumed, subcommands, type Unwrap, wrapper } from './unwrap.js';

const GLOBALS = '-C -c --git-dir --work-tree --namespace --config-env --attr-source --super-prefix';
const VALUED = setOf(GLOBALS);

/** The subcommand and its arguments. */
export const gitWords = (args: readonly Word[]): readonly Word[] => afterOptions(args, VALUED);

export const gitSubcommand = (args: readonly Word[]): string | undefined => gitWords(args)[0]?.text;

const lineAfter =
  (option: RegExp): Unwrap =>
  (args) =>
    args.flatMap((word, at) => (option.test(args[at - 1]?.text ?? '') ? line(word) : []));

const bySubcommand = subcommands(GLOBALS, {
  submodule: subcommands('', { foreach: wrapper({ joins: true }) }),
  bisect: subcommands('', { run: wrapper() }),
  'rebase difftool': lineAfter(/^(?:-i?x|--exec?|--extcmd)$/),
  'filter-branch': lineAfter(/^--(?:tree|index|env|msg|commit)-filter$/),
});

/** Options that carry a shell line in the same word. */
const ATTACHED =
  /^(?:--(?:exec?|upload-pack|receive-pack)=|alias\.[\w-]+=!|core\.(?:pager|editor|sshCommand|fsmonitor)=)/i;

function attachedLine(word: Word): Launch[] {
  const start = ATTACHED.exec(word.text)?.[0].length;
  return start ? line({ ...word, text: word.text.slice(start) }) : [];
}

/** What an alias that the command itself defines with `-c` stands for. */
function aliased(args: readonly Word[]): Launch[] {
  const { values, rest } = readOptions(args, VALUED);
  const start = `alias.${rest[0]?.text}=`.toLowerCase();
  const meaning = values.findLast(([, { text }]) => text.toLowerCase().startsWith(start))?.[1].text.slice(start.length);
  if (!meaning || meaning.startsWith('!')) return [];
  // The other aliases stay, since one may stand for another.
  const others = values.flatMap(([option, word]) =>
    word.text.toLowerCase().startsWith(start) ? [] : [literal(option), word],
  );
  return presumed([literal('git'), ...others, ...meaning.split(/\s+/).map(literal), ...rest.slice(1)]);
}

export const git: Unwrap = (args, stdin) =>
  args.some(({ text }) => text.includes('='))
    ? [...bySubcommand(args, stdin), ...args.flatMap(attachedLine), ...aliased(args)]
    : bySubcommand(args, stdin);
