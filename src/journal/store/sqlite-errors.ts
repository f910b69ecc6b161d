import { statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import Database from 'libsql';
import { UserError } from '../../util/errors.js';

export const sqliteCode = (error: unknown): string => (error instanceof Database.SqliteError ? error.code : '');

export const isBusy = (error: unknown): boolean => sqliteCode(error).startsWith('SQLITE_BUSY');

export const isDamage = (error: unknown): boolean => sqliteCode(error).startsWith('SQLITE_CORRUPT');

const FULL = ['its disk is full', 'Free some space there.'] as const;

const CAUSES: readonly (readonly [code: string, what: string, fix: string])[] = [
  ['SQLITE_FULL', ...FULL],
  [
    'SQLITE_IOERR_SHORT_READ',
    'one of its files was deleted or cut short under a running process',
    'Stop every process on the store, and try again.',
  ],
  ['SQLITE_IOERR', 'its disk refused a read or a write', 'Check the disk, and any quota or limit on file sizes.'],
  ['SQLITE_READONLY', 'it is read-only', 'Run the command as a user who may write to it and to its folder.'],
  ['SQLITE_BUSY', 'another process has kept it locked', 'End that process, or try again.'],
];

/** SQLite reports a disk with no room for its side files as an I/O error, or as a file that it cannot open. */
function hasNoRoom(path: string): boolean {
  try {
    const { bavail, bsize } = statfsSync(dirname(path));
    return bavail * bsize < 65_536;
  } catch {
    return false;
  }
}

/** A fault of the machine in words that say what to do. Any other error stays as it is. */
export function explained(error: unknown, path: string): unknown {
  const code = sqliteCode(error);
  const isFull = /^SQLITE_(IOERR|CANTOPEN)/.test(code) && hasNoRoom(path);
  const [what, fix] = isFull ? FULL : (CAUSES.find(([prefix]) => code.startsWith(prefix))?.slice(1) ?? []);
  if (!what) return error;
  return new UserError(`Cannot use ${path}, as ${what} (${(error as Error).message}). ${fix}`, { cause: error });
}
