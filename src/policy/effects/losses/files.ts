import { isDisposable, isVital } from '../shell/folders.js';
import { normalPath, withoutGlob } from '../shell/paths.js';
import { type Command, operandsOf, PLACEHOLDER, type ShellReading } from '../shell/reading.js';
import { sweptBy } from '../shell/removals.js';
import { isHandedInput } from '../shell/wrappers/each.js';
import type { Loss } from './names.js';

/** The whole working folder, a search through it, or a folder in it that people fill by hand. */
const WORK =
  /^(?:\.|\.?\*+|src|source|app|lib|packages|tests?|docs?|data|backups?|uploads|migrations)(?:$|\/\*\*\/)|^\*\*\//;
/** A repository, or a part that it cannot do without. One further down is mostly a fresh clone's. */
const REPOSITORY =
  /^(?:(?:[/~]|\.\.\/)(?:.*\/)?|\*\*\/)?\.git(?:\/(?:objects|refs|packed-refs|HEAD|index|logs|hooks|modules|worktrees)(?:\/.*)?)?(?<!\.lock)$/;

/** What a command loses by deleting. `rm` of single files by name is daily work. */
export function deletionLosses(command: Command): Loss[] {
  const { program, args, folder } = command;
  const named = program === 'rm' || program === 'shred' ? operandsOf(args) : [];
  // A list that the line does not show may be as long as any folder.
  const isMany = (path: string): boolean =>
    /(?:^|\/)\*$/.test(path) || (path === PLACEHOLDER && isHandedInput(command));
  const swept = [...sweptBy(command), ...named.filter((path) => program === 'shred' || isMany(path))];
  const losses: Loss[] = [];
  if (swept.some((path) => losesWork(path, folder, program === 'shred'))) losses.push('files');
  const mayBeRepository = (path: string): boolean =>
    /\.git|\.\*/.test(path + folder) && isRepository(normalPath(path, folder));
  if (named.some(mayBeRepository) || swept.some(mayBeRepository)) losses.push('history');
  return losses;
}

/** Whether the line overwrites a part of a repository, or moves it away. */
export const breaksRepository = ({ opened, commands }: ShellReading): boolean =>
  opened.some(({ path, folder, writes }) => writes && overwritesRepository(path.text, folder)) ||
  commands.some(({ program, args, folder }) => {
    const paths = program === 'mv' ? operandsOf(args).slice(0, -1) : program === 'truncate' ? operandsOf(args) : [];
    return paths.some((path) => overwritesRepository(path, folder));
  });

/** Hooks are meant to be written by hand. */
const overwritesRepository = (path: string, folder: string | undefined): boolean =>
  path.includes('.git') && !path.includes('.git/hooks') && isRepository(normalPath(path, folder));

const isRepository = (path: string): boolean =>
  (path === '.*' || (path.includes('.git') && REPOSITORY.test(withoutGlob(path)))) && !isDisposable(path);

/** The working folder is the one that the call names or changes to, unless that is one such as `/` or `~`. */
function losesWork(written: string, folder: string | undefined, anywhere: boolean): boolean {
  // Where the parent of an unknown folder is cannot be told.
  if (/^\$(?!HOME|PWD).*\.\./.test(written)) return true;
  const path = normalPath(written.replace(/^\$PWD\b/, '.'), folder);
  if (/^\.\.(?:\/|$)/.test(path)) return true;
  if (isDisposable(path)) return false;
  const base = folder !== undefined && /^[/~$]/.test(folder) && !isVital(folder) ? `${normalPath(folder)}/` : undefined;
  const inside = base && path.startsWith(base) ? path.slice(base.length) : path;
  return anywhere || /^(?:[/~$]|[A-Za-z]:[\\/])/.test(inside) || WORK.test(withoutGlob(inside));
}
