import { hasAny, readOptions, valueOf } from '../options.js';
import { isOption, joinWords, quote, setOf, UNKNOWN, type Word } from '../reading.js';
import { argv, type Launch, line, STDIN, type Unwrap, wrapper } from './unwrap.js';

const SHELL_VALUED = setOf('-o -O --rcfile --init-file');

/** A shell also takes `+e`, and `-o` always takes the next word, even from the middle of a bundle. */
const usualOption = (word: Word): Word =>
  /^[-+][a-z]+$/i.test(word.text) ? { text: word.text.replace(/^.([^o]*)(o?)(.*)$/i, '-$1$3$2') } : word;

export const shell: Unwrap = (args) => {
  const options = readOptions(args.map(usualOption), SHELL_VALUED);
  const rest = options.rest[0]?.text === '-' ? options.rest.slice(1) : options.rest;
  if (options.given.has('-c')) return rest[0] ? [{ kind: 'line', word: rest[0], parameters: rest.slice(2) }] : [];
  if (hasAny(options, ['--help', '--version'])) return [];
  return options.given.has('-s') || rest.length === 0 ? STDIN : script(rest);
};

export function script(words: readonly Word[]): Launch[] {
  const path = words[0]?.text ?? '';
  if (/^\/(?:dev\/stdin|(?:dev|proc\/self)\/fd\/0)$/.test(path)) return STDIN;
  return /^\/(?:dev|proc\/self)\/fd\//.test(path) ? line(UNKNOWN) : argv(words);
}

const SU_VALUED = setOf('-c --command --session-command -s --shell -g --group -G -u --user -w');

/** `su` takes its options before or after the user's name. */
export const su: Unwrap = (args) => {
  let rest = args;
  for (let operands = 0; operands < 3; operands++) {
    const options = readOptions(rest, SU_VALUED);
    const text = valueOf(options, ['-c', '--command', '--session-command']);
    if (text) return line(text);
    if (hasAny(options, ['-u', '--user'])) return argv(options.rest);
    rest = options.rest.slice(1);
  }
  return STDIN;
};

export const trap: Unwrap = (args) => {
  const word = args.find((arg) => !isOption(arg));
  return word ? [{ kind: 'line', word, optional: true }] : [];
};

export const alias: Unwrap = (args) =>
  args
    .filter(({ text }) => text.includes('='))
    .map((word) => ({
      kind: 'line',
      // Whatever follows the alias where it is used becomes part of the command.
      word: { text: word.text.slice(word.text.indexOf('=') + 1), computed: true },
      optional: true,
    }));

const ENV_SPLITS = ['-S', '--split-string'];
const ENV_VALUED = setOf('-u --unset -C --chdir -P -a --argv0 -S --split-string');

export const env: Unwrap = (args) => {
  const options = readOptions(args, ENV_VALUED, ENV_SPLITS);
  const text = valueOf(options, ENV_SPLITS);
  return text ? line(joinWords([{ text: 'env' }, text, ...options.rest.map(quoted)])) : argv(options.rest);
};

const quoted = (word: Word): Word => ({ ...word, text: quote(word.text) });

/** With no command, `exec` gives its input to whatever reads next, which may be a shell. */
export const exec: Unwrap = (args, stdin) => (args.length === 0 && stdin ? line(UNKNOWN) : execCommand(args, stdin));
const execCommand = wrapper({ valued: '-a' });

const watchLine = wrapper({ valued: '-n --interval', joins: true });
const watchArgv = wrapper({ valued: '-n --interval' });
export const watch: Unwrap = (args, stdin) =>
  (hasAny(readOptions(args, setOf('-n --interval')), ['-x', '--exec']) ? watchArgv : watchLine)(args, stdin);
