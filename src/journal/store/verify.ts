import { messageOf } from '../../util/errors.js';
import type { Entry } from '../journal.js';
import { REWRITES } from '../retention-events.js';
import type { Backend } from './backend.js';
import { CarriedHash, carriedStates, type Cut, readCut, STAYING } from './carried.js';
import { ChainCheck } from './chain-check.js';
import { GENESIS, GENESIS_HASH, rowOf } from './chain.js';
import { laterRecords } from './export.js';
import { Reader } from './reader.js';
import { columnsAgree, type StoredRow, storedRows } from './stored-rows.js';
import { parseEvent, toLink } from './stored.js';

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
  /** How many entries are sound, counting from the first. That includes any that have been archived. */
  readonly entries: number;
  /** The hash of the last of them. */
  readonly head: string;
  /** How many have been archived, and how many of the rest erased, if any. */
  readonly archived?: number;
  readonly erased?: number;
  readonly problem?: ChainFault;
}

const altered = (seq: number, how = ''): ChainFault => ({
  kind: 'altered',
  seq,
  message: `Entry ${seq} was altered${how}.`,
});

/** One walk along a store's chain. */
class Walk {
  readonly check: ChainCheck;
  readonly #carried: CarriedHash;
  #isKeptHeadSeen: boolean;

  constructor(
    private readonly backend: Backend,
    private readonly cut: Cut | undefined,
    private readonly keptHead: string,
    private readonly inspect?: Inspect,
  ) {
    this.check = new ChainCheck(cut?.deleted ?? GENESIS);
    this.#carried = new CarriedHash(cut?.through ?? GENESIS);
    this.#isKeptHeadSeen = keptHead === GENESIS_HASH || keptHead === this.check.tip.hash;
  }

  async findFault(): Promise<ChainFault | undefined> {
    const { backend, check, cut } = this;
    for await (const states of cut ? carriedStates(backend, cut.through.seq) : []) {
      states.forEach((state) => this.#carried.addState(state));
    }
    // Entries that are erased during the walk are listed further on.
    const fault = (await this.#walk(-Infinity)) ?? (check.unlisted && (await this.#walk(check.tip.seq)));
    if (fault) return fault;
    for await (const record of check.unlisted ? laterRecords(backend, check.tip.seq) : []) check.takeRecord(record);
    if (check.unlisted) return altered(check.unlisted.seq, ': no valid erasure lists it as it is');
    if (cut && check.carried.get(cut.through.seq) !== this.#carried.digest()) {
      return { kind: 'altered', message: 'What the store carries over from its archived entries was altered.' };
    }
    if (!this.#isKeptHeadSeen) {
      const unless = cut ? ' If the hash is older than the last archive, give the archives too, with --archive.' : '';
      const message = `No entry has the hash ${this.keptHead}: entries were cut from the end, or the chain was rewritten.`;
      return { kind: 'head_not_found', message: message + unless };
    }
    // An entry can be sound and still be hidden from `log --session`, if the index has lost it.
    const damage = await backend.findDamage();
    return damage === undefined ? undefined : { kind: 'damaged', message: `The file is damaged: ${damage}.` };
  }

  async #walk(afterSeq: number): Promise<ChainFault | undefined> {
    for await (const rows of storedRows(this.backend, afterSeq, await new Reader(this.backend).headSeq())) {
      for (const row of rows) {
        const fault = this.#faultIn(row);
        if (fault) return fault;
      }
    }
    return undefined;
  }

  #faultIn(stored: StoredRow): ChainFault | undefined {
    const { check, cut } = this;
    const { tip } = check;
    const seq = tip.seq + 1;
    if (stored.seq > seq) return { kind: 'missing', seq, message: `Entry ${seq} is missing.` };
    const link = toLink(stored);
    const event = parseEvent(link.body);
    if (!event) return altered(link.seq);
    if (cut && link.seq <= cut.deleted.seq) {
      this.#carried.addEntry(link);
      check.keys.see(event);
      return columnsAgree(stored, rowOf(link, event, 0), { isAfterGap: true }) ? undefined : altered(link.seq);
    }

    const row = check.take(link, event);
    const isSound = row && columnsAgree(stored, row) && (seq !== cut?.through.seq || row.hash === cut.through.hash);
    const fault = isSound ? this.inspect?.({ seq, hash: row.hash, event }) : altered(link.seq);
    if (fault) check.tip = tip;
    if (cut && seq <= cut.through.seq && STAYING.includes(event.event)) this.#carried.addEntry(link);
    this.#isKeptHeadSeen ||= link.hash === this.keptHead;
    return fault;
  }
}

/** Changes whenever `erase` or `archive` takes a step. */
async function rewritesSoFar(backend: Backend): Promise<string> {
  const { entries } = await new Reader(backend).page({ events: REWRITES }, { limit: 1 });
  return `${entries[0]?.seq} ${(await readCut(backend))?.deleted.seq}`;
}

/**
 * Walks the whole chain. `keptHead`, a head hash from any earlier time, must be one of its links. If `archive` or
 * `erase` changes the store under the walk, `inspect` may be shown the entries again from the start.
 */
export async function verifyChain(backend: Backend, keptHead = GENESIS_HASH, inspect?: Inspect): Promise<Verification> {
  const soFar = (): Promise<string> => rewritesSoFar(backend).catch(() => '');
  const before = await soFar();
  const cut = await readCut(backend);
  const walk = new Walk(backend, cut, keptHead, inspect);
  const problem = await walk.findFault().catch((error: unknown): ChainFault => {
    if (!backend.isDamage(error)) throw error;
    return { kind: 'damaged', message: `The file is damaged after entry ${walk.check.tip.seq}: ${messageOf(error)}.` };
  });
  if (problem && before !== (await soFar())) return verifyChain(backend, keptHead, inspect);

  const { tip, unlisted, erased } = walk.check;
  const sound =
    unlisted && unlisted.seq === problem?.seq ? { seq: unlisted.seq - 1, hash: unlisted.previousHash } : tip;
  return {
    ...{ ok: !problem, entries: sound.seq, head: sound.hash },
    ...(cut && { archived: cut.through.seq }),
    ...(erased > 0 && { erased }),
    ...(problem && { problem }),
  };
}
