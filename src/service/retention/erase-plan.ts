import { controlsFold, type OpenHold } from '../../core/holds/controls.js';
import { keyringFold } from '../../core/keys/keyring.js';
import { ledgerFold } from '../../insights/spend/ledger.js';
import { Eraser, type InForce, type Selection, spellingsOf } from '../../journal/erasure/eraser.js';
import { type JournalEvent, sessionOf } from '../../journal/events.js';
import { loadFold } from '../../journal/fold.js';
import type { EntryFilter } from '../../journal/journal.js';
import type { Store } from '../../journal/store/open.js';
import { stringifyJson } from '../../util/json.js';
import type { OnProgress } from './clean-up.js';

const EXAMPLES = 5;

async function inForce(store: Store): Promise<InForce> {
  const { halts } = (await loadFold(store, controlsFold)).state;
  const keys = Object.values((await loadFold(store, keyringFold)).state);
  const accounts = Object.values((await loadFold(store, ledgerFold)).state.budgets).map(({ account }) => account);
  return {
    halted: new Set(halts.flatMap(({ session_id, agent }) => [session_id ?? [], agent ?? []].flat())),
    keyHashes: new Set(keys.filter((key) => key.revoked_at === undefined).map((key) => key.key_hash)),
    budgeted: new Set(accounts.flatMap((one) => ('key' in one ? one.key : 'member' in one ? one.member : []))),
  };
}

/** What an erasure would change. Making one changes nothing. */
export class ErasePlan {
  /** How many entries of each kind. */
  readonly kinds = new Map<string, number>();
  readonly sessions = new Set<string>();
  /** The first few calls. */
  readonly examples: JournalEvent[] = [];
  /** The entries that lose all their details. */
  readonly selected = new Set<number>();
  /** The entries that it has found and not yet handed out, and whether each holds what was searched for. */
  readonly #found = new Map<number, boolean>();
  #readSeq = 0;

  private constructor(
    private readonly store: Store,
    readonly eraser: Eraser,
    private readonly onProgress: OnProgress,
  ) {}

  static async of(store: Store, selection: Selection, onProgress: OnProgress): Promise<ErasePlan> {
    const plan = new ErasePlan(store, new Eraser(selection, await inForce(store)), onProgress);
    await plan.update();
    return plan;
  }

  get entries(): number {
    return [...this.kinds.values()].reduce((sum, count) => sum + count, 0);
  }

  /** The open holds that would lose anything, were it only an approver's name. */
  async openHolds(): Promise<OpenHold[]> {
    const holds = Object.values((await loadFold(this.store, controlsFold)).state.holds);
    holds.forEach(({ verdict }) => this.eraser.learn(verdict));
    return holds.filter((hold) => stringifyJson(this.eraser.eraseInState(hold)) !== stringifyJson(hold));
  }

  /** Looks through the entries that are new since the last time. */
  async update(): Promise<void> {
    const { store, eraser } = this;
    const { selector, value } = eraser.selection;
    const headSeq = await store.headSeq();
    const range = { afterSeq: this.#readSeq, beforeSeq: headSeq + 1 };
    const searches = selector === 'session' ? [] : spellingsOf(value).map((contains) => ({ ...range, contains }));
    for (const search of searches) {
      for await (const { seq, event } of store.read(search)) {
        eraser.learn(event);
        this.onProgress('Searching', seq, headSeq);
      }
    }
    const related: EntryFilter[] = [...eraser.sessions].map((sessionId) => ({ ...range, sessionId }));
    if (eraser.holds.size > 0) related.push({ ...range, events: ['hold_decision', 'hold_approval'] });
    for (const filter of [...searches, ...related]) {
      for await (const { seq, event } of store.read(filter)) {
        if (!this.#found.has(seq)) this.#consider(seq, event, filter.contains !== undefined);
        this.onProgress('Listing', seq, headSeq);
      }
    }
    this.#readSeq = headSeq;
  }

  /** Those that were found only through others come first, so that an erasure which is cut short finds them again. */
  take(): number[] {
    const found = [...this.#found].sort(([a, isA], [b, isB]) => Number(isA) - Number(isB) || a - b);
    this.#found.clear();
    return found.map(([seq]) => seq);
  }

  #consider(seq: number, event: JournalEvent, holdsIt: boolean): void {
    const isSelected = this.eraser.selects(event);
    if (this.eraser.erase(event, isSelected) === event) return;
    this.#found.set(seq, holdsIt);
    this.kinds.set(event.event, (this.kinds.get(event.event) ?? 0) + 1);
    if (!isSelected) return;
    this.selected.add(seq);
    const session = sessionOf(event);
    if (session !== undefined) this.sessions.add(session);
    if ('input' in event && this.examples.length < EXAMPLES) this.examples.push(event);
  }
}
