import { posix } from 'node:path';
import { changedPaths } from '../file-changes.js';
import { type Check, hit, miss, type Tuning } from './check.js';

/** Resolves `.` and `..`, and ends with a slash so that a prefix is always whole segments. */
const normal = (path: string): string => posix.normalize(`${path.replaceAll('\\', '/')}/`);

export function readPrefix(text: string): string {
  if (/[*?]/.test(text)) throw new Error(`"${text}" is a glob. Name the folder alone, as in "src".`);
  return normal(text);
}

const isUnder = (path: string, prefix: string): boolean =>
  prefix === './' ? !/^(?:\.\.\/|[/~$]|[a-z]:)/i.test(path) : path.startsWith(prefix);

export function scopePaths(prefixes: readonly string[], { enforceScope }: Tuning): Check {
  const advice = `Change files only under ${prefixes.join(', ')}`;
  return {
    effect: enforceScope ? 'block' : 'warn',
    test({ call, shell }) {
      const paths = changedPaths(call.tool, call.input, shell);
      if (!paths) return miss('The call is not one that changes files.');
      if (paths.length === 0) return hit(`The call does not say which file it changes. ${advice}`);
      const stray = paths.find((path) => !prefixes.some((prefix) => isUnder(normal(path), prefix)));
      return stray === undefined
        ? miss('Every path is in scope.')
        : hit(`${stray.slice(0, 200)} is out of scope. ${advice}`);
    },
  };
}
