// What a store carries over from the entries that it has archived: the few entries that never leave it, and the state
// of each view and session as of the last archived entry.
import { hash } from 'node:crypto';
import { type Kysely, sql } from 'kysely';
import { UserError } from '../../util/errors.js';
import { parseJson } from '../../util/json.js';
import type { Backend } from './backend.js';
import { entryHash, type Link, type Tip } from './chain.js';
import type { Tables } from './schema.js';
import { textOf } from './stored.js';

/** The row of `carried` that holds the `Cut`. */
export const CUT = '';
const PAGE_SIZE = 100;

/** Settings and keys, which are few. They stay as entries, so any later version can make its own views of them. */
export const STAYING: readonly string[] = [
  ...['key_created', 'key_revoked', 'halt', 'unhalt', 'budget_set', 'price_set', 'limits_set', 'tier_set'],
  ...['signing_key', 'rule_set', 'loss_found', 'loss_accepted'],
];

/** Where the archived part of the journal ends. */
export interface Cut {
  readonly through: Tip;
  /** How far the archived entries have been deleted. It lags only while an archive is unfinished. */
  readonly deleted: Tip;
}

export interface CarriedState {
  readonly name: string;
  /** JSON. */
  readonly state: string;
}

export async function readCut(backend: Backend, db = backend.db): Promise<Cut | undefined> {
  if (backend.format() < 2) return undefined;
  const query = db.selectFrom('carried').select(backend.text(sql`state`).as('state'));
  const row = await query.where('name', '=', CUT).executeTakeFirst();
  const cut = row && (parseJson(textOf(row.state)) as Partial<Cut> | undefined);
  if (row && !(cut?.through && cut.deleted))
    throw new UserError(`The record of where ${backend.name} was archived is damaged. Restore it from a backup.`);
  return cut as Cut | undefined;
}

export async function writeCut(transaction: Kysely<Tables>, cut: Cut): Promise<void> {
  await transaction.deleteFrom('carried').where('name', '=', CUT).execute();
  await writeStates(transaction, cut.through.seq, [{ name: CUT, state: JSON.stringify(cut) }]);
}

/** States are written ahead of the cut that brings them into force, so an archive's last step is a short one. */
export async function writeStates(db: Kysely<Tables>, seq: number, states: readonly CarriedState[]): Promise<void> {
  for (let start = 0; start < states.length; start += PAGE_SIZE) {
    const rows = states.slice(start, start + PAGE_SIZE).map(({ name, state }) => ({ name, seq, state }));
    await db.insertInto('carried').values(rows).execute();
  }
}

/** The states that are in force with the cut at `seq`, a page at a time. */
export async function* carriedStates({ db, text }: Backend, seq: number): AsyncGenerator<CarriedState[]> {
  const newest = sql<number>`(select max(other.seq) from carried other where other.name = carried.name and other.seq <= ${seq})`;
  const query = db.selectFrom('carried').select(['name', text(sql`state`).as('state')]);
  for (let after: string | undefined = CUT; after !== undefined;) {
    const page = query.where('name', '>', after).where('seq', '=', newest).orderBy('name').limit(PAGE_SIZE);
    const rows: CarriedState[] = (await page.execute()).map(({ name, state }) => ({ name, state: textOf(state) }));
    yield rows;
    after = rows[PAGE_SIZE - 1]?.name;
  }
}

/** One hash over all that is carried over, in whatever order it is met. */
export class CarriedHash {
  readonly #parts: string[];

  constructor({ seq, hash: head, latest_at }: Tip) {
    this.#parts = [`${seq} ${head} ${latest_at}`];
  }

  addState({ name, state }: CarriedState): void {
    this.#parts.push(hash('sha256', `state\n${name}\n${state}`));
  }

  addEntry(link: Link): void {
    this.#parts.push(entryHash(`entry ${link.hash}`, link));
  }

  digest(): string {
    return hash('sha256', this.#parts.sort().join('\n'));
  }
}
