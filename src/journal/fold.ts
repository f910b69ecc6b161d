import type { Observable } from 'rxjs';
import type { JournalEvent } from './events.js';
import type { Entry, Journal, JournalReader, Snapshot } from './journal.js';

/** A view of the whole journal. Its state is plain JSON of bounded size, so that it can be saved. */
export interface Fold<State> {
  /**
   * With the number of its state's shape, such as `keys/1`. After a change of that, it is rebuilt
   * from the entries in the store, so one that counts what archived entries did needs a migration of `carried`.
   */
  readonly name: string;
  /** The only events that can change it. */
  readonly events: readonly JournalEvent['event'][];
  readonly initial: () => State;
  /** Updates the state in place, from the entry alone. */
  readonly evolve: (state: State, entry: Entry) => void;
}

/** Brings a state up to the journal's head, in place. */
export async function advance<State>(
  journal: JournalReader,
  { events, evolve }: Fold<State>,
  { seq, state }: Snapshot<State>,
): Promise<Snapshot<State>> {
  const headSeq = (await journal.head())?.seq ?? 0;
  for await (const entry of journal.read({ afterSeq: seq, events })) {
    evolve(state, entry);
    seq = entry.seq;
  }
  return { seq: Math.max(seq, headSeq), state };
}

export const loadFold = async <State>(journal: Journal, fold: Fold<State>): Promise<Snapshot<State>> =>
  advance(journal, fold, (await journal.loadSnapshot<State>(fold.name)) ?? { seq: 0, state: fold.initial() });

/**
 * Loads a fold, or goes on from `start`, and keeps it up to date with the follower. From then on `state` is as of the
 * view's `seq`, which is never behind the follower's.
 */
export async function followFold<State>(
  journal: Journal,
  follower: { readonly seq: number; readonly batches: Observable<readonly Entry[]> },
  fold: Fold<State>,
  start?: Snapshot<State>,
): Promise<Snapshot<State>> {
  const view = { ...(await (start ? advance(journal, fold, start) : loadFold(journal, fold))) };
  const apply = (entries: readonly Entry[]): void => {
    for (const entry of entries) {
      if (entry.seq <= view.seq) continue;
      if (fold.events.includes(entry.event.event)) fold.evolve(view.state, entry);
      view.seq = entry.seq;
    }
  };

  // A busy journal's head moves during every read, so what is followed during the last one is kept for after it.
  const meanwhile: (readonly Entry[])[] = [];
  const keeping = follower.batches.subscribe((entries) => meanwhile.push(entries));
  try {
    if (view.seq < follower.seq) Object.assign(view, await advance(journal, fold, view));
  } finally {
    keeping.unsubscribe();
  }
  meanwhile.forEach(apply);
  follower.batches.subscribe(apply);
  return view;
}
