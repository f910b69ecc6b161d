import { familyOf, programOf } from '../paths.js';
import { type Command, literal, type Word } from '../reading.js';

const likelyWords = (word: Word): Word[] => word.likely?.map(literal) ?? [word];

/** The command with its variables and substitutions filled in, if the line suggests any values for them. */
export function likelyForm(command: Command): Command | undefined {
  const { name, args } = command;
  if (!name.likely && !args.some((word) => word.likely)) return undefined;
  const [first = '', ...more] = name.likely?.[0]?.trim().split(/\s+/, 16) ?? [name.text];
  const program = programOf(first);
  return {
    ...command,
    optional: true,
    program,
    family: familyOf(program),
    args: [...more.map(literal), ...args.flatMap(likelyWords)],
  };
}
