import { abbreviating, hasAny, readOptions, valueOf } from '../options.js';
import { isOption, joinWords, quoted, setOf, UNKNOWN, type Word } from '../reading.js';
import { argv, type Launch, line, presumed, STDIN, type Unwrap, wrapper } from './unwrap.js';

const SHELL_VALUED = setOf('-o -O --rcfile --init-file');

/** A shell also takes `+e`, and `-o` always takes the next word, even from the middle of a bundle. Only zsh attaches a name to it. */
const usualOption = (word: Word): Word =>
  /^[-+][a-z]+$/i.test(word.text) && !/^.o[a-z]{4}/.test(word.text)
    ? { text: word.text.replace(/^.([^o]*)(o?)(.*)$/i, '-$1$3$2') }
    : word;

export const shell: Unwrap = (args) => {
  const options = readOptions(args.map(usualOption), SHELL_VALUED);
  const rest = options.rest[0]?.text === '-' ? options.rest.slice(1) : options.rest;
  // With `-n` it only checks the syntax, unless it is interactive or `+n` follows.
  if (args[0]?.text === '-n' && options.given.size === 1 && !args[1]?.text.startsWith('+')) return [];
  if (options.given.has('-c')) return rest[0] ? [{ kind: 'line', word: rest[0], parameters: rest.slice(2) }] : [];
  if (hasAny(options, ['--help', '--version'])) return [];
  const startup = valueOf(options, ['--rcfile', '--init-file']);
  return [
    ...(options.given.has('-s') || rest.length === 0 ? STDIN : script(rest)),
    ...(startup?.computed ? argv([startup]) : presumed(startup ? [startup] : [])),
  ];
};

export function script(words: readonly Word[]): Launch[] {
  const path = words[0]?.text ?? '';
  if (/^\/(?:dev\/stdin|(?:dev|proc\/self)\/fd\/0)$/.test(path)) return STDIN;
  return /^\/(?:dev|proc\/self)\/fd\//.test(path) ? line(UNKNOWN) : argv(words);
}

const SU_VALUED = abbreviating(
  '-c --command --session-command -s --shell -g --group -G --supp-group -u --user -w --whitelist-environment',
);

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
const ENV_VALUED = abbreviating('-u --unset -C --chdir -P -a --argv0 -S --split-string');

export const env: Unwrap = (args) => {
  const options = readOptions(args, ENV_VALUED, ENV_SPLITS);
  const text = valueOf(options, ENV_SPLITS);
  return text ? line(joinWords([{ text: 'env' }, text, ...options.rest.map(quoted)])) : argv(options.rest);
};

/** With no command, `exec` gives its input to whatever reads next, which may be a shell. */
export const exec: Unwrap = (args, stdin) => (args.length === 0 && stdin ? line(UNKNOWN) : execCommand(args, stdin));
const execCommand = wrapper({ valued: '-a' });

const WATCH_VALUED = '-n --interval -q --equexit';
const WATCH = abbreviating(WATCH_VALUED, '--exec');
const watchLine = wrapper({ valued: WATCH_VALUED, joins: true });
const watchArgv = wrapper({ valued: WATCH_VALUED });
/** The words are joined for a shell. `watch sh -c 'a b'` loses its quotes by that, but was meant to keep them. */
export const watch: Unwrap = (args, stdin) => {
  const options = readOptions(args, WATCH);
  const asWords = hasAny(options, ['-x', '--exec']) || (options.rest.length === 3 && options.rest[1]?.text === '-c');
  return (asWords ? watchArgv : watchLine)(args, stdin);
};

/** What a program that is named only at run time may start. The name may also be empty, as in `$SUDO rm`. */
export function computedProgram(name: Word, args: readonly Word[], stdin: Word | undefined): Launch[] {
  if (/^\$(?:0|\w*SHELL|(?:BA|Z)?SH)$/i.test(name.text)) return shell(args, stdin);
  const at = args.findIndex(({ text }) => /^-[a-z]*[ce]$/.test(text));
  const word = at < 0 || !args.slice(0, at).every(isOption) ? undefined : args[at + 1];
  if (!word) return argv(args);
  return [{ kind: 'code', word }, ...(args[at]?.text.endsWith('c') ? line(word) : [])];
}
