import Database from 'libsql';
import { UserError } from '../../errors.js';
import { cannotOpen, ensurePrivateFile, storePath } from './location.js';
import { isBusy } from './sqlite.js';

export interface Lease {
  release(): void;
}

/** A connection that is garbage collected lets go of its lock, so each is kept here until it is released. */
const held = new Set<Database.Database>();

/**
 * Makes this process the store's only daemon. The lease is a write lock on an empty SQLite file beside the store,
 * which the operating system drops the moment the process dies: there is nothing to clean up and no wait.
 */
export function acquireLease(location: string): Lease {
  const store = ensurePrivateFile(storePath(location));
  const path = ensurePrivateFile(`${store}.lock`);
  let lock: Database.Database | undefined;
  try {
    lock = new Database(path);
    lock.exec('pragma journal_mode = off; begin immediate');
  } catch (error) {
    lock?.close();
    if (!isBusy(error)) throw cannotOpen(path, error);
    throw new UserError(`Another daemon is already running on ${store}. Stop it, or set BRIDGE_STORE to another file.`);
  }
  held.add(lock);
  return {
    release: () => {
      if (held.delete(lock)) lock.close();
    },
  };
}
