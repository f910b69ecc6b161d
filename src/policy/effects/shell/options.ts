import { isOption, setOf, type Word } from './reading.js';

export interface Options {
  /** Each option that was given, with its last value if it takes one. */
  readonly given: ReadonlyMap<string, Word | undefined>;
  /** Every option that has a value, in order. */
  readonly values: readonly (readonly [option: string, value: Word])[];
  /** Everything from the first operand on. */
  readonly rest: readonly Word[];
}

/** How a program reads its options. The set of those that take a value will do. */
export interface OptionSyntax {
  /** Whether the option takes a value. */
  has(option: string): boolean;
  /** The whole name of a long option that may have been cut short. */
  complete?(option: string): string;
}

/**
 * For a program that takes any unambiguous start of a long option, as GNU's and git do. `switches` names those with no
 * value that the caller asks about, or that are themselves the start of one in `valued`.
 */
export function abbreviating(valued: string, switches = ''): OptionSyntax {
  const takesValue = setOf(valued);
  const known = [...setOf(`${switches} ${valued}`)];
  return {
    has: (option) => takesValue.has(option),
    complete: (option) => (known.includes(option) ? option : (known.find((name) => name.startsWith(option)) ?? option)),
  };
}

/** Reads the options in the word at `at`, and returns where the next word is. */
function readOption(
  args: readonly Word[],
  at: number,
  syntax: OptionSyntax,
  found: (option: string, value?: Word) => void,
): number {
  const word = args[at];
  if (!word) return at;
  const { text } = word;
  if (text.startsWith('--') || syntax.has(text)) {
    const equals = text.indexOf('=');
    const written = equals > 0 ? text.slice(0, equals) : text;
    const name = syntax.complete?.(written) ?? written;
    const takesNext = equals < 0 && syntax.has(name);
    found(name, takesNext ? args[at + 1] : equals > 0 ? { ...word, text: text.slice(equals + 1) } : undefined);
    return at + (takesNext ? 2 : 1);
  }
  for (let letter = 1; letter < text.length; letter++) {
    const flag = `-${text[letter]}`;
    if (!syntax.has(flag)) found(flag);
    else if (letter + 1 < text.length) {
      found(flag, { ...word, text: text.slice(letter + 1) });
      break;
    } else {
      found(flag, args[at + 1]);
      return at + 2;
    }
  }
  return at + 1;
}

/** Reads leading options as getopt does. Nothing after an option in `last` is one. */
export function readOptions(args: readonly Word[], syntax: OptionSyntax, last: readonly string[] = []): Options {
  const given = new Map<string, Word | undefined>();
  const values: [string, Word][] = [];
  const found = (option: string, value?: Word): void => {
    given.set(option, value);
    if (value) values.push([option, value]);
  };
  let next = 0;
  for (let word = args[0]; word && isOption(word); word = args[next]) {
    if (last.some((flag) => given.has(flag))) break;
    if (word.text === '--') return { given, values, rest: args.slice(next + 1) };
    next = readOption(args, next, syntax, found);
  }
  return { given, values, rest: args.slice(next) };
}

/** The words from the first operand on. Most commands start with one. */
export const afterOptions = (args: readonly Word[], syntax: OptionSyntax): readonly Word[] =>
  args[0] && isOption(args[0]) ? readOptions(args, syntax).rest : args;

export const hasAny = ({ given }: Pick<Options, 'given'>, flags: Iterable<string>): boolean =>
  [...flags].some((flag) => given.has(flag));

export const valueOf = ({ given }: Pick<Options, 'given'>, flags: Iterable<string>): Word | undefined =>
  [...flags].map((flag) => given.get(flag)).find((value) => value !== undefined);
