import { likelyWords } from '../guesses.js';
import { familyOf, programOf } from '../paths.js';
import { type Command, literal, type Word } from '../reading.js';

/** The command with other words in place of its own. */
export function withWords(command: Command, [name = literal(''), ...args]: readonly Word[]): Command {
  const program = programOf(name.text);
  return { ...command, optional: true, program, family: familyOf(program), name, args };
}

/** The command with its variables and substitutions filled in, if the line suggests any values for them. */
export function likelyForm(command: Command): Command | undefined {
  const { name, args } = command;
  if (!name.likely && !args.some((word) => word.likely)) return undefined;
  return withWords(command, likelyWords(name, args));
}
