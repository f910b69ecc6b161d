import Database from 'libsql';
import { NEVER } from 'rxjs';
import type { Lease } from './backend.js';
import { cannotOpen, ensurePrivateFile } from './location.js';
import { isBusy } from './sqlite-errors.js';

/** A connection that is garbage collected lets go of its lock, so each is kept here until it is released. */
const held = new Set<Database.Database>();

/**
 * A lease on a SQLite store is a write lock on an empty file beside it, which the operating system drops the moment
 * the process dies: there is nothing to renew or clean up, and no wait.
 */
export function fileLease(store: string, name: string): Lease | undefined {
  const path = ensurePrivateFile(`${store}.${name}.lock`);
  let lock: Database.Database | undefined;
  try {
    lock = new Database(path);
    lock.exec('pragma journal_mode = off; begin immediate');
  } catch (error) {
    lock?.close();
    if (isBusy(error)) return undefined;
    throw cannotOpen(path, error);
  }
  held.add(lock);
  return {
    isHeld: () => held.has(lock),
    isCurrent: () => Promise.resolve(held.has(lock)),
    lost: NEVER,
    release() {
      if (held.delete(lock)) lock.close();
      return Promise.resolve();
    },
  };
}
