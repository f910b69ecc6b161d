import { byName } from '../../operands.js';
import type { Language } from '../code/tokens.js';
import { abbreviating, afterOptions, hasAny, readOptions, valueOf } from '../options.js';
import { joinWords, setOf, type Word } from '../reading.js';

/** Something that a command starts in its turn. */
export type Launch =
  | { readonly kind: 'argv'; readonly words: readonly Word[]; readonly presumed?: boolean }
  | { readonly kind: 'line'; readonly word: Word; readonly optional?: boolean; readonly parameters?: readonly Word[] }
  /** A shell that reads its commands from standard input. */
  | { readonly kind: 'stdin' }
  /** A program in a language other than the shell's. */
  | { readonly kind: 'code'; readonly word: Word; readonly language?: Language }
  /** A file that such a program opens. */
  | { readonly kind: 'file'; readonly path: string; readonly writes: boolean };

export type Unwrap = (args: readonly Word[], stdin: Word | undefined) => Launch[];

interface Syntax {
  /** Options that take a value. */
  readonly valued?: string;
  /** Options with no value that are the start of one with a value, as `--login` is of `--login-class`. */
  readonly switches?: string;
  /** How many operands, such as a host or a duration, come before the command. */
  readonly skip?: number;
  /** Options whose value is a shell line. */
  readonly line?: string;
  /** Options with which nothing is started. */
  readonly inert?: string;
  /** The command's words are joined and given to a shell. */
  readonly joins?: boolean;
  /** With no command, it starts a shell. */
  readonly shell?: boolean;
}

export const STDIN: Launch[] = [{ kind: 'stdin' }];
export const argv = (words: readonly Word[]): Launch[] => [{ kind: 'argv', words }];
export const line = (word: Word): Launch[] => [{ kind: 'line', word }];

/** See `Command.presumed`. */
export const presumed = (words: readonly Word[]): Launch[] =>
  words[0] && !words[0].computed ? [{ kind: 'argv', words, presumed: true }] : [];

/** A wrapper of the usual form: options, perhaps some operands, then the command. */
export function wrapper(syntax: Syntax = {}): Unwrap {
  const lines = setOf(syntax.line ?? '');
  const valued = abbreviating(`${syntax.valued ?? ''} ${syntax.line ?? ''}`, syntax.switches);
  const inert = setOf(`${syntax.inert ?? ''} --help --version`);
  return (args) => {
    let options = readOptions(args, valued);
    for (let skipped = 0; ; skipped++) {
      if (hasAny(options, inert)) return [];
      const text = valueOf(options, lines);
      if (text) return line(joinWords([text, ...options.rest]));
      if (skipped === (syntax.skip ?? 0)) break;
      options = readOptions(options.rest.slice(1), valued);
    }
    if (options.rest.length === 0) return syntax.shell ? STDIN : [];
    return syntax.joins ? line(joinWords(options.rest)) : argv(options.rest);
  };
}

const NOTHING: Unwrap = () => [];
/** How many options that `valued` does not list may each be followed by a value. */
const MOST_UNLISTED = 8;

/** A program that is a wrapper only under some subcommands, such as `docker exec`. `otherwise` gets any other. */
export function subcommands(valued: string, table: Record<string, Unwrap>, otherwise = NOTHING): Unwrap {
  const globals = setOf(valued);
  const unwraps = byName(table);
  return (args, stdin) => {
    const first = afterOptions(args, globals);
    for (let rest = first, skipped = 0; rest.length > 0 && skipped <= MOST_UNLISTED; skipped++) {
      const unwrap = unwraps.get(rest[0]?.text ?? '');
      if (unwrap) return unwrap(rest.slice(1), stdin);
      // Programs gain options, so a word after one that is not listed may be its value.
      if (!/^-[^=]+$/.test(args[args.length - rest.length - 1]?.text ?? '')) break;
      rest = afterOptions(rest.slice(1), globals);
    }
    return otherwise(first, stdin);
  };
}

/** The command stands after `--`. Without one, `otherwise` reads the arguments. */
export const afterDashesOr =
  (otherwise = NOTHING): Unwrap =>
  (args, stdin) => {
    const dashes = args.findIndex(({ text }) => text === '--');
    return dashes < 0 ? otherwise(args, stdin) : argv(args.slice(dashes + 1));
  };
