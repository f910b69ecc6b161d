import { closeSync, mkdirSync, openSync, realpathSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { messageOf, UserError } from '../../util/errors.js';

export const isPostgres = (location: string): boolean => /^postgres(ql)?:/i.test(location);

/** The absolute path that a location names. Anything else may hold a password, so no message repeats it. */
export function storePath(location: string): string {
  if (/^(file:|:memory:$)|:\/\/|\b(host|dbname|password) *=/i.test(location)) {
    throw new UserError('BRIDGE_STORE is not a path or a postgres:// URL. Set it to one, such as .intutic/bridge.db.');
  }
  return resolve(location);
}

/** Makes the file and its folder if they are missing, for this user alone. Returns its path with links resolved. */
export function ensurePrivateFile(path: string): string {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // A file that exists is not opened: closing any descriptor of it would drop this process's SQLite locks.
    const existing = statSync(path, { throwIfNoEntry: false });
    if (!existing) closeSync(openSync(path, 'a', 0o600));
    else if (!existing.isFile()) throw new Error('it is not a file');
    return realpathSync(path);
  } catch (error) {
    throw cannotOpen(path, error);
  }
}

export const cannotOpen = (path: string, cause: unknown): UserError =>
  new UserError(`Cannot open ${path}: ${messageOf(cause)}. Set BRIDGE_STORE to a file that this user may write.`, {
    cause,
  });
