import { giveWay } from '../util/slices.js';
import { advance, type Fold, followFold } from './fold.js';
import type { Follower } from './follower.js';
import type { Entry, Journal, Snapshot } from './journal.js';
import { isRewrite } from './retention-events.js';

/** A view is saved once it is this far past its snapshot, which bounds what a start after SIGKILL must read. */
const MOST_UNSAVED = 4000;
/** A larger state may fall further behind, so that saving it costs about what reading those entries again would. */
const CHARACTERS_PER_ENTRY = 250;
/** An erasure or an archive saves the views afresh. If it has not by then, it was cut short, and they are rebuilt here. */
const RENEWAL_WAIT_MS = 300_000;

/** Others hold on to a view's state, so it is changed in place. */
function replaceContent(state: object, content: object): void {
  if (Array.isArray(state)) state.length = 0;
  else for (const key of Object.keys(state)) Reflect.deleteProperty(state, key);
  Object.assign(state, content);
}

interface Kept {
  readonly fold: Fold<unknown>;
  /** The last erasure or archive that its state is known to reflect. */
  rewrittenSeq: number;
  readonly view: Promise<Snapshot<unknown>>;
  /** Set once it has loaded. */
  live?: Snapshot<unknown>;
  savedSeq: number;
  savedSize: number;
  changed: boolean;
}

/** The folds that a process keeps up to date with the journal. One name gives one view. */
export class Views {
  readonly #kept = new Map<string, Kept>();
  #lastRewrite = { seq: 0, at: 0 };

  constructor(
    private readonly journal: Journal,
    private readonly follower: Follower,
  ) {
    follower.batches.subscribe((entries) => {
      const record = entries.findLast(({ event }) => isRewrite(event));
      if (record) this.#lastRewrite = { seq: record.seq, at: performance.now() };
    });
  }

  readonly of = <State>(fold: Fold<State>): Promise<Snapshot<State>> =>
    (this.#kept.get(fold.name) ?? this.#keep(fold)).view as Promise<Snapshot<State>>;

  /** Saves those that are far past their snapshots, and renews those that hold what has been erased or archived. */
  saveDue(): Promise<void> {
    return this.#save(() => false);
  }

  /** Saves those too that have changed at all. */
  saveChanged(): Promise<void> {
    return this.#save(({ changed }) => changed);
  }

  #keep<State>(fold: Fold<State>): Kept {
    const evolve: Fold<State>['evolve'] = (state, entry) => {
      kept.changed = true;
      fold.evolve(state, entry);
    };
    const load = async (): Promise<Snapshot<State>> => {
      const saved = await this.journal.loadSnapshot<State>(fold.name);
      kept.savedSeq = saved?.seq ?? 0;
      const start = saved ?? { seq: 0, state: fold.initial() };
      return (kept.live = await followFold(this.journal, this.follower, { ...fold, evolve }, start));
    };
    const kept: Kept = {
      fold: fold as Fold<unknown>,
      rewrittenSeq: this.#lastRewrite.seq,
      view: load(),
      savedSeq: 0,
      savedSize: 0,
      changed: false,
    };
    // Whoever asks next gets a new try.
    kept.view.catch(() => this.#kept.delete(fold.name));
    this.#kept.set(fold.name, kept);
    return kept;
  }

  async #renew(kept: Kept, live: Snapshot<unknown>): Promise<void> {
    const { fold } = kept;
    const { seq: rewrittenSeq, at } = this.#lastRewrite;
    const saved = (await this.journal.loadSnapshot(fold.name)) ?? { seq: 0, state: fold.initial() };
    if (saved.seq < rewrittenSeq && performance.now() - at < RENEWAL_WAIT_MS) return;

    const meanwhile: Entry[] = [];
    const keeping = this.follower.batches.subscribe((entries) => meanwhile.push(...entries));
    const { seq, state } = await advance(this.journal, fold, saved).catch((error: unknown) => {
      keeping.unsubscribe();
      throw error;
    });
    // From here on all is done in one tick, so that no entry falls between the old state and the new.
    keeping.unsubscribe();
    for (const entry of meanwhile)
      if (entry.seq > seq && fold.events.includes(entry.event.event)) fold.evolve(state, entry);
    replaceContent(live.state as object, state as object);
    Object.assign(live, { seq: Math.max(seq, live.seq) });
    Object.assign(kept, { rewrittenSeq, savedSeq: saved.seq });
  }

  /** Never rejects: a snapshot only saves work, and one that fails is tried again next time. */
  async #save(alsoIf: (kept: Kept) => boolean): Promise<void> {
    for (const [name, kept] of this.#kept) {
      await giveWay();
      if (!kept.live) continue;
      if (kept.rewrittenSeq < this.#lastRewrite.seq) {
        await this.#renew(kept, kept.live).catch(() => undefined);
        continue;
      }
      const { seq, state } = kept.live;
      const isDue = seq - kept.savedSeq >= Math.max(MOST_UNSAVED, kept.savedSize / CHARACTERS_PER_ENTRY);
      if (!isDue && !alsoIf(kept)) continue;
      try {
        const savedSize = JSON.stringify(state).length;
        await this.journal.saveSnapshot(name, { seq, state });
        Object.assign(kept, { savedSeq: seq, savedSize, changed: kept.live.seq > seq });
      } catch {
        return;
      }
    }
  }
}
