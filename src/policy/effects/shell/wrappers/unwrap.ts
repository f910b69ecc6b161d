import type { Language } from '../code/tokens.js';
import { hasAny, readOptions, valueOf } from '../options.js';
import { joinWords, setOf, type Word } from '../reading.js';

/** Something that a command starts in its turn. */
export type Launch =
  | { readonly kind: 'argv'; readonly words: readonly Word[] }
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

/** A wrapper of the usual form: options, perhaps some operands, then the command. */
export function wrapper(syntax: Syntax = {}): Unwrap {
  const lines = setOf(syntax.line ?? '');
  const valued = setOf(`${syntax.valued ?? ''} ${syntax.line ?? ''}`);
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

/** A program that is a wrapper only under some subcommands, such as `docker exec`. */
export function subcommands(valued: string, table: Record<string, Unwrap>): Unwrap {
  const globals = setOf(valued);
  const unwraps = new Map(Object.entries(table));
  return (args, stdin) => {
    const { rest } = readOptions(args, globals);
    return unwraps.get(rest[0]?.text ?? '')?.(rest.slice(1), stdin) ?? [];
  };
}

export const afterDashes: Unwrap = (args) => {
  const dashes = args.findIndex(({ text }) => text === '--');
  return dashes < 0 ? [] : argv(args.slice(dashes + 1));
};
