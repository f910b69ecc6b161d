import type { Word } from './shell/reading.js';

/** A command's arguments, with options wherever they stand. */
export interface SplitArguments {
  /** In order. The value is absent for an option that takes none. */
  readonly options: readonly (readonly [name: string, value: Word | undefined])[];
  readonly operands: readonly Word[];
}

/** Splits arguments as GNU's getopt does. `valued` has the options that take a value, such as `-o` and `--output`. */
export function splitArguments(args: readonly Word[], valued: Pick<ReadonlySet<string>, 'has'>): SplitArguments {
  const options: [string, Word | undefined][] = [];
  const operands: Word[] = [];
  let ended = false;
  for (let at = 0; at < args.length; at++) {
    const word = args[at]!;
    const { text } = word;
    if (ended || text.length < 2 || !text.startsWith('-')) operands.push(word);
    else if (text === '--') ended = true;
    else if (valued.has(text)) options.push([text, args[++at]]);
    else if (text.startsWith('--') || (/^-\w{2,}=/.test(text) && !valued.has(text.slice(0, 2)))) {
      const equals = text.indexOf('=');
      options.push(equals < 0 ? [text, undefined] : [text.slice(0, equals), { ...word, text: text.slice(equals + 1) }]);
    } else {
      for (let letter = 1; letter < Math.min(text.length, 32); letter++) {
        const name = `-${text[letter]}`;
        const rest = text.slice(letter + 1);
        options.push([name, !valued.has(name) ? undefined : rest ? { ...word, text: rest } : args[++at]]);
        if (valued.has(name)) break;
      }
    }
  }
  return { options, operands };
}

export function valuesOf({ options }: SplitArguments, ...names: string[]): Word[] {
  const values: Word[] = [];
  for (const [name, value] of options) if (value && names.includes(name)) values.push(value);
  return values;
}

export const isGiven = ({ options }: SplitArguments, ...names: string[]): boolean =>
  options.length > 0 && options.some(([name]) => names.includes(name));

/** A table whose keys are lists of names, as a map by each name. */
export const byName = <T>(table: Record<string, T>): ReadonlyMap<string, T> =>
  new Map(
    Object.entries(table).flatMap(([names, entry]) =>
      names
        .trim()
        .split(/\s+/)
        .map((name) => [name, entry] as const),
    ),
  );
