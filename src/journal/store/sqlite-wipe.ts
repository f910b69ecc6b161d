// `secure_delete` zeroes a row that is deleted, but not the copies that moving it between pages has left behind, nor
// what format 1 freed. VACUUM would drop those, and hold up every writer meanwhile. This zeroes them a few pages at a
// time, in transactions, through SQLite's `sqlite_dbpage`. The layouts are those of https://sqlite.org/fileformat.html.
import { setImmediate as nextTick } from 'node:timers/promises';
import { type Kysely, sql } from 'kysely';
import { leaveRoom } from './pace.js';
import type { Tables } from './schema.js';

const PAGES_PER_STEP = 200;
const FILE_HEADER_BYTES = 100;
/** By a b-tree page's first byte. An overflow page starts with a page's number, whose first byte is 0 below 64 GB. */
const HEADER_BYTES: Readonly<Record<number, number>> = { 2: 12, 5: 12, 10: 8, 13: 8 };
const MOST_PAGES = 2 ** 25;
/** SQLite never uses the page that holds this byte of the file. */
const LOCK_BYTE = 2 ** 30;

type Span = readonly [start: number, end: number];

async function readPages(db: Kysely<Tables>, numbers: readonly number[]): Promise<Map<number, Buffer>> {
  const { rows } = await sql<{ pgno: number; data: ArrayBuffer }>`select pgno, data
    from json_each(${JSON.stringify(numbers)}) cross join sqlite_dbpage on pgno = value`.execute(db);
  return new Map(rows.map(({ pgno, data }) => [pgno, Buffer.from(data)]));
}

/** Which bytes of each page hold nothing, as of one moment. */
class Layout {
  private constructor(
    private readonly header: Buffer,
    /** Where the unused part of each page of the free list starts. */
    private readonly free: ReadonlyMap<number, number>,
  ) {}

  static async read(db: Kysely<Tables>): Promise<Layout> {
    const header = (await readPages(db, [1])).get(1)!;
    const free = new Map<number, number>();
    for (let trunk = header.readUInt32BE(32); trunk > 0 && !free.has(trunk);) {
      const page = (await readPages(db, [trunk])).get(trunk);
      if (!page) break;
      const end = Math.min(page.length, 8 + 4 * page.readUInt32BE(4));
      free.set(trunk, end);
      for (let place = 8; place < end; place += 4) free.set(page.readUInt32BE(place), 0);
      trunk = page.readUInt32BE(0);
    }
    return new Layout(header, free);
  }

  unusedIn(number: number, page: Buffer): Span[] {
    const usable = page.length - this.header[20]!;
    const freeFrom = this.free.get(number);
    if (freeFrom !== undefined) return [[freeFrom, usable]];
    const start = number === 1 ? FILE_HEADER_BYTES : 0;
    const headerBytes = HEADER_BYTES[page[start]!];
    if (headerBytes === undefined || this.#isPointerMap(number, usable)) return [];

    const afterPointers = start + headerBytes + 2 * page.readUInt16BE(start + 3);
    const spans: Span[] = [[afterPointers, page.readUInt16BE(start + 5) || usable]];
    for (let block = page.readUInt16BE(start + 1); block >= spans.at(-1)![1]; block = page.readUInt16BE(block)) {
      spans.push([block + 4, block + page.readUInt16BE(block + 2)]);
    }
    return spans;
  }

  #isPointerMap(number: number, usable: number): boolean {
    if (this.header.readUInt32BE(52) === 0 || number < 2) return false;
    const mapPage = number - ((number - 2) % (Math.floor(usable / 5) + 1));
    return number === (mapPage === LOCK_BYTE / this.header.length + 1 ? mapPage + 1 : mapPage);
  }
}

const ZEROS = Buffer.alloc(65_536);

/** Zeroes the unused bytes of each page, and gives those that this has changed. */
function wiped(layout: Layout, pages: ReadonlyMap<number, Buffer>): [number, Buffer][] {
  return [...pages].filter(([number, page]) => {
    const dirty = layout
      .unusedIn(number, page)
      .map(([start, end]) => page.subarray(start, end))
      .filter((bytes) => !bytes.equals(ZEROS.subarray(0, bytes.length)));
    dirty.forEach((bytes) => bytes.fill(0));
    return dirty.length > 0;
  });
}

export async function wipeUnusedBytes(db: Kysely<Tables>, pageCount: number): Promise<void> {
  if (pageCount >= MOST_PAGES) throw new RangeError('The store is too large to be wiped in place. Give --compact.');
  // Looking takes no lock. What it finds is looked at again under the lock before anything is written.
  const layout = await db.transaction().execute((step) => Layout.read(step));
  let suspects: number[] = [];
  for (let first = 1; first <= pageCount; first += PAGES_PER_STEP) {
    const numbers = Array.from({ length: PAGES_PER_STEP }, (_, offset) => first + offset);
    suspects.push(...wiped(layout, await readPages(db, numbers)).map(([number]) => number));
    await nextTick();
    if (suspects.length === 0 || (suspects.length < PAGES_PER_STEP && first + PAGES_PER_STEP <= pageCount)) continue;
    await leaveRoom(() =>
      db.transaction().execute(async (step) => {
        for (const [number, page] of wiped(await Layout.read(step), await readPages(step, suspects))) {
          await sql`update sqlite_dbpage set data = ${page} where pgno = ${number}`.execute(step);
        }
      }),
    );
    suspects = [];
  }
}
