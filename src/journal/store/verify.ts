import { setImmediate as nextTick } from 'node:timers/promises';
import { sql } from 'kysely';
import { messageOf } from '../../util/errors.js';
import type { Entry } from '../journal.js';
import type { Backend, StoredText } from './backend.js';
import { GENESIS, GENESIS_HASH, link, type Tip, unlinkedRow } from './chain.js';
import { BATCH_SIZE, Reader } from './reader.js';
import { parseEvent, textOf } from './stored.js';

export interface ChainFault {
  readonly kind: 'altered' | 'missing' | 'damaged' | 'head_not_found' | 'view_differs' | 'bad_signature' | 'lost';
  /** The first entry that is wrong, where one can be named. */
  readonly seq?: number;
  readonly message: string;
}

/** Is given each sound entry in turn, and may find a fault of its own. */
export type Inspect = (entry: Entry) => ChainFault | undefined;

export interface Verification {
  readonly ok: boolean;
  /** How many entries are sound, counting from the first. */
  readonly entries: number;
  /** The hash of the last of them. */
  readonly head: string;
  readonly problem?: ChainFault;
}

const CHECKED_COLUMNS = [
  'version',
  'event',
  'session_id',
  'at',
  'latest_at',
  'tool',
  'qualified_tool',
  'decision',
  'topic',
  'hash',
] as const;

const asStored = (value: string | number | null): string =>
  value === null ? 'null:' : `${typeof value === 'number' ? 'integer' : 'text'}:${value}`;

interface StoredRow {
  seq: number;
  version: number;
  columns: StoredText;
  body: StoredText;
}

/** Every row there is, even one whose number no read would ask for. */
async function* storedRows(backend: Backend): AsyncGenerator<StoredRow[]> {
  // Types are checked too: a name stored as a blob would look right, while no filter matched it.
  const typed = CHECKED_COLUMNS.map(
    (name) => sql`${backend.typeOf(name)} || ':' || coalesce(cast(${sql.ref(name)} as text), '')`,
  );
  const query = backend.db
    .selectFrom('entries')
    .select([
      'seq',
      sql<number>`cast(version as integer)`.as('version'),
      backend.text(sql.join(typed, sql` || ' ' || `)).as('columns'),
      backend.text(sql`body`).as('body'),
    ])
    .where('seq', '<=', await new Reader(backend).headSeq())
    .orderBy('seq')
    .limit(BATCH_SIZE);
  for (let rows = await query.execute(); rows.length > 0;) {
    yield rows;
    // Lets libsql free the batch's native memory.
    await nextTick();
    rows = await query.where('seq', '>', rows.at(-1)!.seq).execute();
  }
}

/** Rebuilds a row from its body and the one before it. Returns it if every stored byte agrees. */
function ifSound(row: StoredRow, previous: Tip): (Tip & Entry) | undefined {
  const body = textOf(row.body);
  const event = parseEvent(body);
  if (!event) return undefined;
  const expected = link(previous, unlinkedRow(event, row.version, body));
  const columns = CHECKED_COLUMNS.map((name) => asStored(expected[name])).join(' ');
  return expected.seq === row.seq && columns === textOf(row.columns) ? { ...expected, event } : undefined;
}

/** Walks the whole chain. `keptHead`, a head hash from any earlier time, must be one of its links. */
export async function verifyChain(backend: Backend, keptHead = GENESIS_HASH, inspect?: Inspect): Promise<Verification> {
  let tip = GENESIS;
  let keptHeadSeen = keptHead === tip.hash;
  const result = (problem?: ChainFault): Verification => ({
    ok: !problem,
    entries: tip.seq,
    head: tip.hash,
    ...(problem && { problem }),
  });

  try {
    for await (const rows of storedRows(backend)) {
      for (const row of rows) {
        const seq = tip.seq + 1;
        if (row.seq > seq) return result({ kind: 'missing', seq, message: `Entry ${seq} is missing.` });
        const sound = ifSound(row, tip);
        if (!sound) return result({ kind: 'altered', seq: row.seq, message: `Entry ${row.seq} was altered.` });
        const fault = inspect?.(sound);
        if (fault) return result(fault);
        tip = sound;
        keptHeadSeen ||= tip.hash === keptHead;
      }
    }
    if (keptHeadSeen) {
      // An entry can be sound and still be hidden from `log --session`, if the index has lost it.
      const damage = await backend.findDamage();
      return result(damage === undefined ? undefined : { kind: 'damaged', message: `The file is damaged: ${damage}.` });
    }
  } catch (error) {
    if (!backend.isDamage(error)) throw error;
    return result({ kind: 'damaged', message: `The file is damaged after entry ${tip.seq}: ${messageOf(error)}.` });
  }
  const message = `No entry has the hash ${keptHead}: entries were cut from the end, or the chain was rewritten.`;
  return result({ kind: 'head_not_found', message });
}
