import type { Command, ShellReading, Word } from './shell/reading.js';

/** Below this many, looking for repeats costs more than it saves. */
const MANY_COMMANDS = 64;

/** A line can repeat a short command 100,000 times, and each repeat has the effects of the first. */
export function withoutRepeats(commands: readonly Command[]): readonly Command[] {
  if (commands.length < MANY_COMMANDS) return commands;
  const last = new Map<string, Command>();
  const isSame = (one: Command, other: Command): boolean =>
    !one.name.computed &&
    one.wrapper === other.wrapper &&
    one.optional === other.optional &&
    one.folder === other.folder &&
    one.stdin === other.stdin &&
    one.args.length === other.args.length &&
    one.args.every(({ text, computed }, at) => !computed && text === other.args[at]?.text);
  return commands.filter((command) => {
    const earlier = last.get(command.name.text);
    if (earlier && isSame(command, earlier)) return false;
    last.set(command.name.text, command);
    return true;
  });
}

function withoutHandedOn(commands: readonly Command[]): readonly Command[] {
  if (!commands.some(({ wrapper }) => wrapper)) return commands;
  const handedOn = new Map<Command, Set<Word>>();
  for (const { wrapper, name, args } of commands) {
    if (!wrapper) continue;
    const words = handedOn.get(wrapper) ?? new Set<Word>();
    handedOn.set(wrapper, words.add(name));
    for (const word of args) words.add(word);
  }
  return commands.map((command) => {
    const words = handedOn.get(command);
    return words ? { ...command, args: command.args.filter((word) => !words.has(word)) } : command;
  });
}

/** Each command without the words that it only hands on, so that `sudo grep .env a` shows no `.env` for `sudo`. */
export const ownCommands = ({ commands }: ShellReading): readonly Command[] =>
  withoutRepeats(withoutHandedOn(commands));
