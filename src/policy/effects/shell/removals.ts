import { readFind } from './find.js';
import { type Command, operandsOf, setOf, type Word } from './reading.js';
import { isHandedInput } from './wrappers/each.js';

export const REMOVERS = setOf('rm srm unlink shred rimraf rsync find');

const NONE: readonly string[] = [];

/** The folders, and globs for what is in them, that a command deletes from top to bottom. Each is as it was written. */
export function sweptBy(command: Command): readonly string[] {
  const { program, args } = command;
  switch (program) {
    case 'rm':
    case 'srm':
      return isRecursive(args) ? pathsOf(args) : handedTo(command);
    case 'unlink':
    case 'shred':
      return handedTo(command);
    case 'rimraf':
      return pathsOf(args);
    case 'rsync':
      return args.some(({ text }) => /^--del(?:ete|$)/.test(text)) && !args.some(isDryRun)
        ? pathsOf(args).slice(-1)
        : NONE;
    case 'find':
      return readFind(args).deleted.map(({ text }) => text);
    default:
      return NONE;
  }
}

const pathsOf = (args: readonly Word[]): string[] => operandsOf(args).filter((path) => path !== '');

function isRecursive(args: readonly Word[]): boolean {
  const first = args.find(({ text }) => /^(?:--$|--r|-[a-zA-Z]*[rR])/.test(text));
  return first !== undefined && first.text !== '--';
}

const isDryRun = ({ text }: Word): boolean => /^(?:-[a-zA-Z]*n[a-zA-Z]*|--dry-run)$/.test(text);

/** What `find` hands over file by file needs no `-r` to empty a folder. */
const handedTo = (command: Command): readonly string[] =>
  isHandedInput(command) ? pathsOf(command.args).filter((path) => path.includes('*')) : NONE;
