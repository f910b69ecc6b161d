import { type Kysely, type RawBuilder, sql } from 'kysely';
import { parseJson, stringifyJson } from '../../util/json.js';
import { CURSOR, type Snapshot } from '../journal.js';
import type { Backend, StoredText } from './backend.js';
import { CUT } from './carried.js';
import { columnText } from './columns.js';
import { SHORT_DIGEST } from './packing.js';
import type { Tables } from './schema.js';
import { textOf } from './stored.js';

export interface NamedSnapshot extends Snapshot<unknown> {
  readonly name: string;
}

/** Starts the name of a later erasure record that came with an imported archive. */
export const LATER_RECORD = 'erasure/';
/** Its `seq` is that of the last erasure or archive. A state from before that may hold what is now gone. */
const REWRITTEN = 'rewritten';

/** It leaves the salt out, which must be nowhere else once its entry is erased. */
const hashOfEntry = (seq: unknown): RawBuilder<string> =>
  sql`coalesce((select case when version = 1 then hash else substr(hash, 1, ${sql.lit(SHORT_DIGEST)}) end
    from entries where entries.seq = ${seq}), '')`;

const CUT_SEQ = sql<number>`(select cut.seq from carried cut where cut.name = ${sql.lit(CUT)})`;
const IS_OF_THIS_CHAIN = sql`(hash = ${hashOfEntry(sql`snapshots.seq`)} and (hash <> '' or seq = 0))`;

/** Leaves out one that is unreadable, or that tells of entries which have been lost. */
const saved = (backend: Backend, isWanted: RawBuilder<unknown>): RawBuilder<unknown> =>
  sql`select name, seq, ${backend.text(sql`state`)} as state, seq as saved_at from snapshots where ${isWanted}
    and (${IS_OF_THIS_CHAIN} or ${backend.format() < 2 ? sql`false` : sql`name like ${`${CURSOR}%`} and seq <= ${CUT_SEQ}`})`;

const carried = (backend: Backend, name: string): RawBuilder<unknown> =>
  sql`select name, ${CUT_SEQ} as seq, ${backend.text(sql`state`)} as state, carried.seq as saved_at
    from carried where name = ${name} and carried.seq <= ${CUT_SEQ}`;

async function load({ db }: Backend, query: RawBuilder<unknown>): Promise<NamedSnapshot[]> {
  const { rows } = await (query as RawBuilder<{ name: string; seq: number; state: StoredText }>).execute(db);
  return rows
    .map(({ name, seq, state }) => ({ name, seq, state: parseJson(textOf(state)) }))
    .filter(({ state }) => state !== undefined);
}

async function newest<State>(backend: Backend, queries: RawBuilder<unknown>[]): Promise<Snapshot<State> | undefined> {
  const [found] = await load(backend, sql`${sql.join(queries, sql` union all `)} order by saved_at desc`);
  return found && { seq: found.seq, state: found.state as State };
}

/** With none saved, it gives the state that was carried over from archived entries. */
export function loadSnapshot<State>(backend: Backend, name: string): Promise<Snapshot<State> | undefined> {
  const own = saved(backend, sql`name = ${columnText(name)}`);
  return newest(backend, backend.format() < 2 ? [own] : [own, carried(backend, columnText(name))]);
}

export const loadCarried = <State>(backend: Backend, name: string): Promise<Snapshot<State> | undefined> =>
  backend.format() < 2 ? Promise.resolve(undefined) : newest(backend, [carried(backend, columnText(name))]);

export const loadAll = (backend: Backend, prefix: string): Promise<NamedSnapshot[]> =>
  load(backend, sql`${saved(backend, sql`name like ${`${prefix}%`}`)} order by name`);

/** The state is copied at once, so its owner may go on changing it. */
export async function saveSnapshot(db: Kysely<Tables>, { name, seq, state }: NamedSnapshot): Promise<void> {
  const isProgress = name.startsWith(CURSOR) || seq === 0;
  const isFresh = sql`not exists (select 1 from snapshots where name = ${REWRITTEN} and seq > ${seq})`;
  await sql`insert into snapshots (name, seq, hash, state)
    select ${columnText(name)}, cast(${seq} as bigint), ${hashOfEntry(seq)}, ${stringifyJson(state)}
    where ${isProgress ? sql`true` : isFresh}
    on conflict (name) do update set seq = excluded.seq, hash = excluded.hash, state = excluded.state`.execute(db);
}

/** Drops every state that was made before the erasure or archive at `seq`, and keeps any such from being saved. */
export async function dropSnapshotsBefore(transaction: Kysely<Tables>, seq: number): Promise<void> {
  await transaction
    .deleteFrom('snapshots')
    .where('seq', '<', seq)
    .where('seq', '>', 0)
    .where('name', 'not like', `${CURSOR}%`)
    .execute();
  await saveSnapshot(transaction, { name: REWRITTEN, seq, state: {} });
}
