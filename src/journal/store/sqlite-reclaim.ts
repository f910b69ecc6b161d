import { setTimeout as sleep } from 'node:timers/promises';
import { type Kysely, sql } from 'kysely';
import { LOCK_WAIT_MS, type Reclaimed, type Reclaiming, SMALL_STORE_BYTES } from './backend.js';
import { leaveRoom } from './pace.js';
import type { Tables } from './schema.js';
import { wipeUnusedBytes } from './sqlite-wipe.js';

const INCREMENTAL = 2;
const PAGES_PER_STEP = 250;

async function pragma(db: Kysely<Tables>, text: string): Promise<number> {
  const [row = {}] = (await sql<Record<string, number>>`pragma ${sql.raw(text)}`.execute(db)).rows;
  return Object.values(row)[0] ?? 0;
}

/** Earlier versions of pages are in the WAL until it is emptied, which must wait for a moment with no reader. */
async function emptyWal(db: Kysely<Tables>): Promise<boolean> {
  const deadline = performance.now() + 2 * LOCK_WAIT_MS;
  do {
    // The first does most of the work, and takes no lock.
    await pragma(db, 'wal_checkpoint(passive)');
    if ((await pragma(db, 'wal_checkpoint(truncate)')) === 0) return true;
    await sleep(5);
  } while (performance.now() < deadline);
  return false;
}

/** A store that format 1 made can shrink only by being rewritten. After that once, it can do so in small steps. */
export async function reclaim(db: Kysely<Tables>, { wipe, compact }: Reclaiming): Promise<Reclaimed> {
  const freePages = (): Promise<number> => pragma(db, 'freelist_count');
  const usedBytes = ((await pragma(db, 'page_count')) - (await freePages())) * (await pragma(db, 'page_size'));
  const isIncremental = (await pragma(db, 'auto_vacuum')) === INCREMENTAL;
  const rewrites = compact || (!isIncremental && usedBytes <= SMALL_STORE_BYTES);
  if (rewrites) {
    await pragma(db, 'auto_vacuum = incremental');
    // The copy would otherwise be made in memory.
    if (usedBytes > SMALL_STORE_BYTES) await pragma(db, 'temp_store = file');
    await sql`vacuum`.execute(db);
  } else if (isIncremental) {
    for (let left = await freePages(); left > 0; left -= PAGES_PER_STEP) {
      await leaveRoom(() => db.transaction().execute((step) => pragma(step, `incremental_vacuum(${PAGES_PER_STEP})`)));
    }
  }
  if (wipe) await wipeUnusedBytes(db, await pragma(db, 'page_count'));
  const isWalEmpty = await emptyWal(db);
  return { shrunk: rewrites || isIncremental, wiped: wipe && isWalEmpty };
}
