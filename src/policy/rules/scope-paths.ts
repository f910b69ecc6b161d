import { posix } from 'node:path';
import { normalPath } from '../effects/shell/paths.js';
import { cannotBeChecked, type Check, hit, miss, shortened, type Tuning } from './check.js';

/** Resolves `.` and `..`, and ends with a slash so that a prefix is always whole segments. */
const normal = (path: string): string => posix.normalize(`${path.replaceAll('\\', '/')}/`);

export function readPrefix(text: string): string {
  if (/[*?]/.test(text)) throw new Error(`"${text}" is a glob. Name the folder alone, as in "src".`);
  return normal(text);
}

const isUnder = (path: string, prefix: string): boolean =>
  prefix === './' ? !/^(?:\.\.\/|[/~$]|[a-z]:)/i.test(path) : path.startsWith(prefix);

/** Claude Code gives every path in full, so a path in the project counts by its short form too. */
function formsOf(path: string, project: string | undefined): string[] {
  const full = normal(path);
  if (project === undefined) return [full];
  const root = normal(normalPath(project));
  return full.startsWith(root) ? [full, full.slice(root.length)] : [full];
}

export function scopePaths(prefixes: readonly string[], { enforceScope }: Tuning): Check {
  const advice = `Change files only under ${prefixes.join(', ')}`;
  const isInScope = (path: string): boolean => prefixes.some((prefix) => isUnder(path, prefix));
  return {
    effect: enforceScope ? 'block' : 'warn',
    test({ effects, call }) {
      const { items, unknown } = effects.writes;
      const stray = items.find((path) => !formsOf(path, call.project).some(isInScope));
      if (stray !== undefined) return hit(`${shortened(stray)} is out of scope. ${advice}`);
      if (items.length === 0 && effects.changesFiles)
        return hit(`The call does not say which file it changes. ${advice}`);
      if (unknown !== undefined && enforceScope) return cannotBeChecked("The call's changes", unknown);
      return miss(items.length === 0 ? 'The call is not one that changes files.' : 'Every path is in scope.');
    },
  };
}
