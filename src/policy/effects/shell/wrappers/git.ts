import { readOptions } from '../options.js';
import { setOf, type Word } from '../reading.js';
import { type Launch, line, subcommands, type Unwrap, wrapper } from './unwrap.js';

const GLOBALS = '-C -c --git-dir --work-tree --namespace --config-env';
const VALUED = setOf(GLOBALS);

export const gitSubcommand = (args: readonly Word[]): string | undefined => readOptions(args, VALUED).rest[0]?.text;

const bySubcommand = subcommands(GLOBALS, {
  submodule: subcommands('', { foreach: wrapper({ joins: true }) }),
  bisect: subcommands('', { run: wrapper() }),
  rebase: (args) => args.flatMap((word, at) => (/^(?:-i?x|--exec)$/.test(args[at - 1]?.text ?? '') ? line(word) : [])),
});

/** Options that carry a shell line in the same word. */
const ATTACHED =
  /^(?:--(?:exec|upload-pack|receive-pack)=|alias\.[\w-]+=!|core\.(?:pager|editor|sshCommand|fsmonitor)=)/i;

function attachedLine(word: Word): Launch[] {
  const start = ATTACHED.exec(word.text)?.[0].length;
  return start ? line({ ...word, text: word.text.slice(start) }) : [];
}

export const git: Unwrap = (args, stdin) => [...bySubcommand(args, stdin), ...args.flatMap(attachedLine)];
