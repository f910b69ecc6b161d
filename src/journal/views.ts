import { type Fold, followFold } from './fold.js';
import type { Follower } from './follower.js';
import type { Journal, Snapshot } from './journal.js';

/** A view is saved once it is this far past its snapshot, which bounds what a start after SIGKILL must read. */
const MOST_UNSAVED = 4000;
/** A larger state may fall further behind, so that saving it costs about what reading those entries again would. */
const CHARACTERS_PER_ENTRY = 250;

interface Kept {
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

  constructor(
    private readonly journal: Journal,
    private readonly follower: Follower,
  ) {}

  readonly of = <State>(fold: Fold<State>): Promise<Snapshot<State>> =>
    (this.#kept.get(fold.name) ?? this.#keep(fold)).view as Promise<Snapshot<State>>;

  /** Saves those that are far past their snapshots. */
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
    const kept: Kept = { view: load(), savedSeq: 0, savedSize: 0, changed: false };
    // Whoever asks next gets a new try.
    kept.view.catch(() => this.#kept.delete(fold.name));
    this.#kept.set(fold.name, kept);
    return kept;
  }

  /** Never rejects: a snapshot only saves work, and one that fails is tried again next time. */
  async #save(alsoIf: (kept: Kept) => boolean): Promise<void> {
    for (const [name, kept] of this.#kept) {
      if (!kept.live) continue;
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
