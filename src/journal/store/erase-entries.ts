import type { Kysely } from 'kysely';
import { parseJsonOrThrow, stringifyJson } from '../../util/json.js';
import type { Eraser } from '../erasure/eraser.js';
import type { JournalEvent } from '../events.js';
import { type Erasure, isErased, type Position } from '../retention-events.js';
import type { Backend } from './backend.js';
import { CarriedHash, type CarriedState, carriedStates, type Cut, writeStates } from './carried.js';
import { entryHash, GENESIS_HASH, type Link, remainsHash, rowOf } from './chain.js';
import { columnText } from './columns.js';
import { carriedEntries } from './export.js';
import type { Rewriter } from './rewriter.js';
import type { Tables } from './schema.js';
import { eventIn, RECORD, toLink, toStored } from './stored.js';

/** Each batch is one transaction with a record of its own, and holds the write lock for some milliseconds. */
const BATCH_SIZE = 100;
const OF_TRUEFORGE = /^session\/\d+\/trueforge\//;

export type Reason = Pick<Erasure, 'at' | 'by' | 'selector' | 'reason'>;

interface Change {
  readonly link: Link;
  readonly event: JournalEvent;
}

async function linksAt({ db, text }: Backend, seqs: readonly number[]): Promise<Map<number, Link>> {
  const query = db.selectFrom('entries').select(['seq', 'version', text(RECORD).as('record')]);
  return new Map((await query.where('seq', 'in', seqs).execute()).map((row) => [row.seq, toLink(row)]));
}

/** Undefined if the entry has nothing to lose. */
function changeOf(link: Link, eraser: Eraser): Change | undefined {
  const original = eventIn(link);
  const event = eraser.erase(original);
  return event === original ? undefined : { link: { ...link, salt: '', body: stringifyJson(event) }, event };
}

async function write(transaction: Kysely<Tables>, changes: readonly Change[]): Promise<void> {
  for (const { link, event } of changes) {
    const { session_id, tool, qualified_tool, hash, body } = toStored(rowOf(link, event, 0));
    const columns = { session_id, tool, qualified_tool, hash, body };
    await transaction.updateTable('entries').set(columns).where('seq', '=', link.seq).execute();
  }
}

/** Rewrites entries in place. Each keeps its hash. */
export class EntryEraser {
  /** The hashes that earlier records give for what remains of entries. */
  #listed: Set<string> | undefined;
  #carried: Position | undefined;

  constructor(
    private readonly rewriter: Rewriter,
    private readonly eraser: Eraser,
    private readonly cut: Cut | undefined,
    private readonly reason: () => Reason,
  ) {}

  /** Call it first. What is carried over has one hash, so it changes in one step. */
  async eraseCarried(): Promise<void> {
    const { rewriter, eraser, cut } = this;
    if (!cut) return;
    const { seq, hash: before } = await rewriter.checkCarried(cut);
    const hash = new CarriedHash(cut.through);
    const states = new Map<string, CarriedState>();
    const changes: Change[] = [];
    for await (const page of carriedStates(rewriter.backend, seq)) {
      for (const old of page) {
        const remains = this.#remainsOf(old);
        if (remains.name !== old.name || remains.state !== old.state) states.set(old.name, remains);
        hash.addState(remains);
      }
    }
    for await (const links of carriedEntries(rewriter.backend, cut)) {
      for (const link of links) {
        const change = changeOf(link, eraser);
        if (change) changes.push(change);
        hash.addEntry(change?.link ?? link);
      }
    }
    this.#carried = { seq, hash: hash.digest() };
    if (this.#carried.hash === before) return;
    await this.#commit([], async (transaction) => {
      for (const name of states.keys()) await transaction.deleteFrom('carried').where('name', '=', name).execute();
      await writeStates(transaction, seq, [...states.values()]);
      await write(transaction, changes);
    });
  }

  /** Yields how many of `seqs` are done. */
  async *erase(seqs: readonly number[]): AsyncGenerator<number> {
    const { rewriter, eraser, cut } = this;
    for (let start = 0; start < seqs.length; start += BATCH_SIZE) {
      const batch = seqs.slice(start, start + BATCH_SIZE).filter((seq) => seq > (cut?.through.seq ?? 0));
      const links = await linksAt(rewriter.backend, [0, ...batch.flatMap((seq) => [seq - 1, seq])]);
      const changes: Change[] = [];
      const entries: Position[] = [];
      for (const link of batch.flatMap((seq) => links.get(seq) ?? [])) {
        const change = changeOf(link, eraser);
        if (!change) continue;
        changes.push(change);
        const previous = links.get(link.seq - 1)?.hash ?? cut?.through.hash ?? GENESIS_HASH;
        // An entry that had been altered is erased too, but not listed, so `verify` goes on finding it.
        if (!(await this.#isSound(previous, link))) continue;
        if (change.event.event === 'erasure') entries.push(...(await this.#stillListed(change.event)));
        entries.push({ seq: link.seq, hash: remainsHash(previous, change.link) });
      }
      if (changes.length > 0) await this.#commit(entries, (transaction) => write(transaction, changes));
      yield Math.min(seqs.length, start + BATCH_SIZE);
    }
  }

  #remainsOf({ name, state }: CarriedState): CarriedState {
    const { eraser } = this;
    // A session that its client named has that name, and its member's, in the name of its state.
    const [, kind, named] = /^(session\/\d+\/(?!trueforge\/)\w+\/)([^]*)/.exec(name) ?? [];
    const plain = named === undefined ? '' : (parseJsonOrThrow(`"${named}"`) as string);
    const remains = {
      name: eraser.isIn(plain) ? columnText(kind + eraser.redact(plain)) : name,
      state: stringifyJson(eraser.eraseInState(parseJsonOrThrow(state), OF_TRUEFORGE.test(name))),
    };
    // Digits alone would be found by chance, in sums and hashes.
    if (/[^\da-f]/i.test(eraser.selection.value) && eraser.isInJson(remains.state)) {
      eraser.left.add('what a view has carried over from archived entries');
    }
    return remains;
  }

  async #listedHashes(): Promise<Set<string>> {
    if (this.#listed) return this.#listed;
    const listed = (this.#listed = new Set<string>());
    for await (const record of this.rewriter.records()) {
      if (record.event === 'erasure') for (const { hash } of record.entries) listed.add(hash);
    }
    return listed;
  }

  async #stillListed({ entries }: Erasure): Promise<Position[]> {
    const listed = await this.#listedHashes();
    return entries.filter(({ hash }) => listed.has(hash));
  }

  async #isSound(previous: string, link: Link): Promise<boolean> {
    if (!isErased(eventIn(link))) return entryHash(previous, link) === link.hash;
    return (await this.#listedHashes()).has(remainsHash(previous, link));
  }

  async #commit(entries: Position[], change: (transaction: Kysely<Tables>) => Promise<void>): Promise<void> {
    await this.rewriter.commit({ event: 'erasure', ...this.reason(), entries, carried: this.#carried }, change);
    for (const { hash } of entries) this.#listed?.add(hash);
  }
}
