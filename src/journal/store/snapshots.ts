import { type Kysely, sql } from 'kysely';
import { parseJson, stringifyJson } from '../../util/json.js';
import { CURSOR, type Snapshot } from '../journal.js';
import type { Backend } from './backend.js';
import { columnText } from './columns.js';
import type { Tables } from './schema.js';
import { textOf } from './stored.js';

export interface NamedSnapshot extends Snapshot<unknown> {
  readonly name: string;
}

const hashOfEntry = (seq: unknown): ReturnType<typeof sql<string>> =>
  sql<string>`coalesce((select entries.hash from entries where entries.seq = ${seq}), '')`;

/** Leaves out one that is unreadable, or that tells of entries which are no longer there. */
async function load(backend: Backend, operator: '=' | 'like', name: string): Promise<NamedSnapshot[]> {
  const rows = await backend.db
    .selectFrom('snapshots')
    .select(['name', 'seq', backend.text(sql`state`).as('state')])
    .where('name', operator, name)
    .where('hash', '=', hashOfEntry(sql`snapshots.seq`))
    .where((is) => is('hash', '<>', '').or('seq', '=', 0))
    .orderBy('name')
    .execute();
  return rows
    .map((row) => ({ ...row, state: parseJson(textOf(row.state)) }))
    .filter(({ state }) => state !== undefined);
}

export async function loadSnapshot<State>(backend: Backend, name: string): Promise<Snapshot<State> | undefined> {
  const [found] = await load(backend, '=', columnText(name));
  return found && { seq: found.seq, state: found.state as State };
}

export const loadCursors = (backend: Backend): Promise<NamedSnapshot[]> => load(backend, 'like', `${CURSOR}%`);

/** The state is copied at once, so its owner may go on changing it. */
export async function saveSnapshot(db: Kysely<Tables>, { name, seq, state }: NamedSnapshot): Promise<void> {
  await db
    .insertInto('snapshots')
    .values({ name: columnText(name), seq, hash: hashOfEntry(seq), state: stringifyJson(state) })
    .onConflict((conflict) =>
      conflict.column('name').doUpdateSet((row) => ({
        seq: row.ref('excluded.seq'),
        hash: row.ref('excluded.hash'),
        state: row.ref('excluded.state'),
      })),
    )
    .execute();
}
