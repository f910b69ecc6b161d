import type { Command, ShellReading, Word } from './shell/reading.js';

/** Each command without the words that it only hands on, so that `sudo grep .env a` shows no `.env` for `sudo`. */
export function ownCommands({ commands }: ShellReading): readonly Command[] {
  let handedOn: Map<Command, Set<Word>> | undefined;
  for (const { wrapper, name, args } of commands) {
    if (!wrapper) continue;
    handedOn ??= new Map<Command, Set<Word>>();
    const words = handedOn.get(wrapper) ?? new Set<Word>();
    handedOn.set(wrapper, words.add(name));
    for (const word of args) words.add(word);
  }
  if (!handedOn) return commands;
  return commands.map((command) => {
    const words = handedOn.get(command);
    return words ? { ...command, args: command.args.filter((word) => !words.has(word)) } : command;
  });
}
