import { userInfo } from 'node:os';
import type { Stamp } from '../../journal/control-events.js';
import type { JournalEvent } from '../../journal/events.js';
import { advance, type Fold, loadFold } from '../../journal/fold.js';
import { openJournal, type Store } from '../../journal/store/open.js';
import { storeLocation } from '../../service/settings/environment.js';
import { note } from '../terminal/output.js';

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user often has no name.
    return `uid ${process.getuid?.()}`;
  }
}

export const stamp = (): Stamp => ({ at: new Date().toISOString(), by: { name: userName(), via: 'store' } });

/** Opens the store for one piece of work. Without `create`, a missing journal is an error. */
export async function withStore<Result>(work: (store: Store) => Promise<Result>, create = false): Promise<Result> {
  const store = await openJournal(storeLocation(), { create });
  return work(store).finally(() => store.close());
}

export const readState = <State>(fold: Fold<State>): Promise<State> =>
  withStore(async (store) => (await loadFold(store, fold)).state);

/** Appends what `decide` makes of a fold's state, with no entry in between. No daemon need be running. */
export async function changeState<State>(
  fold: Fold<State>,
  { create }: { create: boolean },
  decide: (state: State, stamp: Stamp) => readonly JournalEvent[],
): Promise<void> {
  await withStore(async (store) => {
    const isNew = create && (await store.headSeq()) === 0;
    // Most of the reading is done before the lock is taken.
    const loaded = await loadFold(store, fold);
    await store.appendExclusively(async (reader) => {
      const { state } = await advance(reader, fold, structuredClone(loaded));
      return decide(state, stamp());
    });
    // From the wrong folder, a budget would seem to be set and would limit nothing.
    if (isNew) note(`Began a new journal at ${store.name}. BRIDGE_STORE names another.`);
  }, create);
}
