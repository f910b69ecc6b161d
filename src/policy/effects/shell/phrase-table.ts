import type { Command } from './reading.js';
import { hasTerm, termsOfCommand } from './terms.js';

const NONE: readonly never[] = [];

interface Phrase<Name> {
  readonly name: Name;
  /** Undefined stands for any number of words. */
  readonly subcommands: readonly (RegExp | undefined)[];
  readonly options: readonly { readonly anyOf: readonly string[]; readonly wanted: boolean }[];
}

/**
 * Makes a function that gives the names whose phrases a command says. Commas part the phrases of a name.
 *
 * Each phrase is a program, then its subcommands in order, then options in any order. `|` parts alternatives, `*` is
 * any text, `...` is any number of words, and `!` marks options that must be absent. Options are spelt as `termsOf`
 * leaves them.
 */
export function phraseTable<Name extends string>(
  table: Partial<Record<Name, string>>,
): (command: Command) => readonly Name[] {
  let byProgram: ReadonlyMap<string, readonly Phrase<Name>[]> | undefined;
  return (command) => {
    byProgram ??= indexed(table);
    const { name, program, family } = command;
    // `$KUBECTL apply` very likely runs kubectl.
    const phrases = byProgram.get(program) ?? byProgram.get(name.computed ? family.replace('$', '') : family);
    let names: readonly Name[] = NONE;
    for (const phrase of phrases ?? NONE) if (says(command, phrase)) names = [...names, phrase.name];
    return names;
  };
}

function indexed<Name extends string>(table: Partial<Record<Name, string>>): Map<string, Phrase<Name>[]> {
  const byProgram = new Map<string, Phrase<Name>[]>();
  for (const [name, phrases] of Object.entries(table) as [Name, string][]) {
    for (const text of phrases.split(',')) {
      const [programs = '', ...words] = text.trim().split(/\s+/);
      const subcommands = words.filter((word) => !/^[-!]/.test(word)).map(subcommandPattern);
      const options = words
        .filter((word) => /^[-!]/.test(word))
        .map((word) => ({ anyOf: word.replace('!', '').split('|'), wanted: !word.startsWith('!') }));
      for (const program of programs.split('|'))
        byProgram.set(program, [...(byProgram.get(program) ?? []), { name, subcommands, options }]);
    }
  }
  return byProgram;
}

const subcommandPattern = (word: string): RegExp | undefined =>
  word === '...' ? undefined : new RegExp(`^(?:${word.replace(/[.(){}]/g, '\\$&').replaceAll('*', '.*')})$`, 'i');

function says(command: Command, { subcommands, options }: Phrase<unknown>): boolean {
  let found = 0;
  let mayBeValue = false;
  for (const { text } of command.args) {
    if (found === subcommands.length) break;
    const skips = subcommands[found] === undefined;
    const option = text[0] === '-' || text[0] === '+';
    if (!option && subcommands[skips ? found + 1 : found]?.test(text)) found += skips ? 2 : 1;
    // A word after an option may be its value, as in `git -C /repo push`.
    else if (!option && !mayBeValue && !skips) return false;
    mayBeValue = option && !text.includes('=');
  }
  if (found < subcommands.length) return false;
  const has = (term: string): boolean => hasTerm(termsOfCommand(command), term, command.family);
  return options.every(({ anyOf, wanted }) => anyOf.some(has) === wanted);
}

/** Whether the last word on the matter asks only to show what would be done. */
export const isDryRun = ({ args }: Command): boolean =>
  /^--dry-?run(?:=(?:true|client|server))?$/.test(
    args.findLast(({ text }) => /^--(?:no-)?dry-?run/.test(text))?.text ?? '',
  );
