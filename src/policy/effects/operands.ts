import type { OptionSyntax } from './shell/options.js';
import type { Word } from './shell/reading.js';

/** A command's arguments, with options wherever they stand. */
export interface SplitArguments {
  /** In order. The value is absent for an option that takes none. */
  readonly options: readonly (readonly [name: string, value: Word | undefined])[];
  readonly operands: readonly Word[];
  /** The operands that stand after `--`. */
  readonly afterDashes: readonly Word[];
}

/** Splits arguments as GNU's getopt does. Each option is given by its whole name. */
export function splitArguments(args: readonly Word[], syntax: OptionSyntax): SplitArguments {
  const options: [string, Word | undefined][] = [];
  const operands: Word[] = [];
  for (let at = 0; at < args.length; at++) {
    const word = args[at]!;
    const { text } = word;
    if (text.length < 2 || !text.startsWith('-')) operands.push(word);
    else if (text === '--') {
      const afterDashes = args.slice(at + 1);
      return { options, operands: operands.concat(afterDashes), afterDashes };
    } else if (syntax.has(text)) options.push([text, args[++at]]);
    else if (text.startsWith('--') || (/^-\w{2,}=/.test(text) && !syntax.has(text.slice(0, 2)))) {
      const equals = text.indexOf('=');
      const written = equals < 0 ? text : text.slice(0, equals);
      const name = syntax.complete?.(written) ?? written;
      if (equals < 0) options.push([name, syntax.has(name) ? args[++at] : undefined]);
      else options.push([name, { ...word, text: text.slice(equals + 1) }]);
    } else if (text.length === 2) options.push([text, undefined]);
    else {
      // A letter that is repeated says nothing new, so a long word makes few options.
      for (const letter of new Set(text.slice(1))) {
        const name = `-${letter}`;
        if (!syntax.has(name)) options.push([name, undefined]);
        else {
          const rest = text.slice(text.indexOf(letter, 1) + 1);
          options.push([name, rest ? { ...word, text: rest } : args[++at]]);
          break;
        }
      }
    }
  }
  return { options, operands, afterDashes: [] };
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
