import { type Kysely, sql } from 'kysely';
import { messageOf } from '../../errors.js';
import { entryHash, filterColumns, GENESIS_HASH } from './chain.js';
import { pages, parseBody } from './reader.js';
import type { Tables } from './schema.js';
import { bytesOf, isDamage } from './sqlite.js';

export interface Problem {
  readonly kind: 'altered' | 'missing' | 'damaged' | 'head_not_found';
  /** The first entry that is wrong, where one can be named. */
  readonly seq?: number;
  readonly message: string;
}

export interface Verification {
  readonly ok: boolean;
  /** How many entries are sound, counting from the first. */
  readonly entries: number;
  /** The hash of the last of them. */
  readonly head: string;
  readonly problem?: Problem;
}

const CHECKED_COLUMNS = ['version', 'event', 'session_id', 'at', 'tool', 'qualified_tool', 'decision', 'hash'] as const;

// Types are checked too: a name stored as a blob would look right, while no filter matched it.
const TYPED_COLUMNS = sql.raw(
  CHECKED_COLUMNS.map((name) => `typeof(${name}) || ':' || ifnull(${name}, '')`).join(` || ' ' || `),
);

const asStored = (value: string | number | null): string =>
  value === null ? 'null:' : `${typeof value === 'number' ? 'integer' : 'text'}:${value}`;

interface StoredRow {
  seq: number;
  version: number;
  columns: ArrayBuffer;
  body: ArrayBuffer;
}

/** Rebuilds a row from its body and the hash before it. Returns its hash if every stored byte agrees. */
function hashIfSound(row: StoredRow, previousHash: string): string | undefined {
  const body = Buffer.from(row.body);
  const event = parseBody(body);
  if (!event) return undefined;
  const hash = entryHash(previousHash, row.seq, row.version, body.toString());
  const expected = { version: row.version, hash, ...filterColumns(event) };
  const columns = CHECKED_COLUMNS.map((name) => asStored(expected[name])).join(' ');
  return Buffer.from(columns).equals(Buffer.from(row.columns)) ? hash : undefined;
}

/** An entry can be sound and still be hidden from `log --session`, if the index has lost it. */
async function fileProblem(db: Kysely<Tables>): Promise<Problem | undefined> {
  const { rows } = await sql<{ integrity_check: string }>`pragma integrity_check(1)`.execute(db);
  const finding = rows[0]?.integrity_check;
  return finding === 'ok' ? undefined : { kind: 'damaged', message: `The file is damaged: ${finding}.` };
}

/** Walks the whole chain. `keptHead`, a head hash from any earlier time, must be one of its links. */
export async function verifyChain(db: Kysely<Tables>, keptHead = GENESIS_HASH): Promise<Verification> {
  let entries = 0;
  let head = GENESIS_HASH;
  let keptHeadSeen = keptHead === head;
  const result = (problem?: Problem): Verification => ({ ok: !problem, entries, head, ...(problem && { problem }) });

  const query = db
    .selectFrom('entries')
    .select([
      'seq',
      sql<number>`cast(version as integer)`.as('version'),
      bytesOf(TYPED_COLUMNS).as('columns'),
      bytesOf(sql`body`).as('body'),
    ]);
  try {
    for await (const rows of pages(db, query, -Number.MAX_VALUE)) {
      for (const row of rows) {
        const seq = entries + 1;
        if (row.seq > seq) return result({ kind: 'missing', seq, message: `Entry ${seq} is missing.` });
        const hash = row.seq === seq && hashIfSound(row, head);
        if (!hash) return result({ kind: 'altered', seq: row.seq, message: `Entry ${row.seq} was altered.` });
        entries = seq;
        head = hash;
        keptHeadSeen ||= hash === keptHead;
      }
    }
    if (keptHeadSeen) return result(await fileProblem(db));
  } catch (error) {
    if (!isDamage(error)) throw error;
    return result({ kind: 'damaged', message: `The file is damaged after entry ${entries}: ${messageOf(error)}.` });
  }
  const message = `No entry has the hash ${keptHead}: entries were cut from the end, or the chain was rewritten.`;
  return result({ kind: 'head_not_found', message });
}
