import { setImmediate as nextTick } from 'node:timers/promises';
import { emptyMemory, type Memory } from '../memory.js';
import type { BoundedTable, SavedItem } from '../bounded-table.js';
import { type Db, keyText } from './tables.js';

const PAGE_SIZE = 250;
const ROWS_PER_STATEMENT = 50;

export function* inChunks<Item>(items: readonly Item[]): Generator<Item[]> {
  for (let start = 0; start < items.length; start += ROWS_PER_STATEMENT)
    yield items.slice(start, start + ROWS_PER_STATEMENT);
}

const tablesIn = (memory: Memory): [keyof Memory, BoundedTable<unknown>][] =>
  Object.entries(memory) as [keyof Memory, BoundedTable<unknown>][];

/** A page at a time, so that approvals go on meanwhile. */
export async function readTable<Value>(db: Db, table: keyof Memory): Promise<SavedItem<Value>[]> {
  const query = db.selectFrom('findings_1_memory').select(['key', 'item']).where('shelf', '=', table);
  const items: SavedItem<Value>[] = [];
  for (let after: string | undefined = ''; after !== undefined; await nextTick()) {
    const rows: { key: string; item: string }[] = await query
      .where('key', '>', after)
      .orderBy('key')
      .limit(PAGE_SIZE)
      .execute();
    items.push(...rows.map(({ item }) => JSON.parse(item) as SavedItem<Value>));
    after = rows[PAGE_SIZE - 1]?.key;
  }
  return items;
}

export async function loadMemory(db: Db): Promise<Memory> {
  const memory = emptyMemory({ saved: true });
  for (const [name, table] of tablesIn(memory)) table.restore(await readTable(db, name));
  return memory;
}

/** Takes the memory's changes now, and gives the work that saves them. So the write lock is not held for the first part. */
export function changesTo(memory: Memory): (transaction: Db) => Promise<void> {
  const changes = tablesIn(memory).map(([shelf, items]) => {
    const { kept, removed } = items.takeChanges();
    const rows = kept.map((item) => ({ shelf, key: keyText(item.key), item: JSON.stringify(item) }));
    return { shelf, rows, removed: removed.map(keyText) };
  });
  return async (transaction) => {
    for (const { shelf, rows, removed } of changes) {
      for (const keys of inChunks(removed)) {
        await transaction.deleteFrom('findings_1_memory').where('shelf', '=', shelf).where('key', 'in', keys).execute();
      }
      for (const chunk of inChunks(rows)) {
        await transaction
          .insertInto('findings_1_memory')
          .values(chunk)
          .onConflict((conflict) =>
            conflict.columns(['shelf', 'key']).doUpdateSet((row) => ({ item: row.ref('excluded.item') })),
          )
          .execute();
      }
    }
  };
}
