import { setImmediate as nextTick } from 'node:timers/promises';
import Database from 'libsql';
import { LRUCache } from 'lru-cache';
import { messageOf, UserError } from '../../util/errors.js';
import { parseJsonOrThrow, stringifyJson } from '../../util/json.js';

const PAGE_SIZE = 250;

/** A map that keeps its recently used values in memory, and the rest on disk. */
export interface SpillingMap<Value> {
  get(key: string): Value | undefined;
  set(key: string, value: Value): void;
}

/** Numbered lists that are kept on disk. */
export interface SpillingLists<Item> {
  add(list: number, item: Item): void;
  read(list: number): AsyncIterable<Item>;
}

/**
 * Room on disk for what would make a backtest's memory grow with the journal. It is SQLite's temporary store, which
 * has no name that another process could open, and is gone however the process ends.
 */
export class Scratch {
  readonly #database = new Database(':memory:');
  #tables = 0;

  constructor() {
    this.#database.exec('pragma temp_store = file; pragma temp.journal_mode = off; begin');
  }

  map<Value extends object>(inMemory: number): SpillingMap<Value> {
    const table = this.#table('key text primary key, value text');
    const save = this.#writer(`insert or replace into ${table} values (?, ?)`);
    const load = this.#database.prepare(`select value from ${table} where key = ?`);
    let spilled = false;
    // Keys are stored as JSON, which has none of the characters that libsql cuts a string at.
    const recent = new LRUCache<string, Value>({
      max: inMemory,
      noDisposeOnSet: true,
      dispose(value, key) {
        spilled = true;
        save(stringifyJson(key), stringifyJson(value));
      },
    });
    function fromDisk(key: string): Value | undefined {
      const row = load.get(stringifyJson(key)) as { value: string } | undefined;
      return row && (parseJsonOrThrow(row.value) as Value);
    }
    return {
      get: (key) => recent.get(key) ?? (spilled ? fromDisk(key) : undefined),
      set: (key, value) => void recent.set(key, value),
    };
  }

  lists<Item>(): SpillingLists<Item> {
    const table = this.#table('id integer primary key, list integer, item text');
    this.#database.exec(`create index ${table}_by_list on ${table} (list)`);
    const add = this.#writer(`insert into ${table} (list, item) values (?, ?)`);
    const page = this.#database.prepare(
      `select id, item from ${table} where list = ? and id > ? order by id limit ${PAGE_SIZE}`,
    );
    return {
      add: (list, item) => add(list, stringifyJson(item)),
      async *read(list) {
        for (let after: number | undefined = 0; after !== undefined;) {
          const rows = page.all(list, after) as { id: number; item: string }[];
          for (const { item } of rows) yield parseJsonOrThrow(item) as Item;
          after = rows[PAGE_SIZE - 1]?.id;
          // Lets libsql free the page's native memory.
          await nextTick();
        }
      },
    };
  }

  close(): void {
    this.#database.close();
  }

  #table(columns: string): string {
    const name = `spill_${++this.#tables}`;
    this.#database.exec(`create temp table ${name} (${columns})`);
    return name;
  }

  #writer(sql: string): (...values: unknown[]) => void {
    const statement = this.#database.prepare(sql);
    return (...values) => {
      try {
        statement.run(values);
      } catch (error) {
        throw new UserError(`Cannot write a temporary file: ${messageOf(error)}. Set TMPDIR to a folder with room.`);
      }
    };
  }
}
