import { userInfo } from 'node:os';
import type { Actor } from '../../journal/control-events.js';
import type { JournalEvent } from '../../journal/events.js';
import { advance, type Fold, loadFold } from '../../journal/fold.js';
import { openJournal } from '../../journal/store/open.js';
import { storeLocation } from '../../service/settings/environment.js';
import { printable } from '../terminal/output.js';

/** Who does something by hand, and when. */
export interface Stamp {
  readonly at: string;
  readonly by: Actor;
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user often has no name.
    return `uid ${process.getuid?.()}`;
  }
}

export const stamp = (): Stamp => ({ at: new Date().toISOString(), by: { name: userName(), via: 'store' } });

export async function readState<State>(fold: Fold<State>): Promise<State> {
  const store = await openJournal(storeLocation(), { create: false });
  return (await loadFold(store, fold).finally(() => store.close())).state;
}

/** Appends what `decide` makes of a fold's state, with no entry in between. No daemon need be running. */
export async function changeState<State>(
  fold: Fold<State>,
  { create }: { create: boolean },
  decide: (state: State, stamp: Stamp) => readonly JournalEvent[],
): Promise<void> {
  const store = await openJournal(storeLocation(), { create });
  try {
    const isNew = create && (await store.headSeq()) === 0;
    // Most of the reading is done before the lock is taken.
    const loaded = await loadFold(store, fold);
    await store.appendExclusively(async (reader) => {
      const { state } = await advance(reader, fold, structuredClone(loaded));
      return decide(state, stamp());
    });
    // From the wrong folder, a budget would seem to be set and would limit nothing.
    if (isNew)
      process.stderr.write(`${printable(`Began a new journal at ${store.name}. BRIDGE_STORE names another.`)}\n`);
  } finally {
    await store.close();
  }
}
