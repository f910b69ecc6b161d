import { familyOf, programOf } from '../paths.js';
import { type Command, literal, type Word } from '../reading.js';

/** An unquoted value falls into words. It is kept whole too, since `<(…)` looks the same here and is one file. */
function wordsOf(text: string): string[] {
  const words = text.trim().split(/\s+/, 16);
  return words.length > 1 ? [...words, text] : words;
}

const likelyWords = (word: Word): Word[] => word.likely?.flatMap(word.splits ? wordsOf : String).map(literal) ?? [word];

/** The command with other words in place of its own. */
export function withWords(command: Command, [name = literal(''), ...args]: readonly Word[]): Command {
  const program = programOf(name.text);
  return { ...command, optional: true, program, family: familyOf(program), name, args };
}

/** The command with its variables and substitutions filled in, if the line suggests any values for them. */
export function likelyForm(command: Command): Command | undefined {
  const { name, args } = command;
  if (!name.likely && !args.some((word) => word.likely)) return undefined;
  const start = likelyWords({ ...name, likely: name.likely?.slice(0, 1) });
  return withWords(command, [...start, ...args.flatMap(likelyWords)]);
}
