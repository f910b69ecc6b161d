import { userInfo } from 'node:os';
import type { Stamp } from '../../journal/control-events.js';
import type { JournalEvent } from '../../journal/events.js';
import { advance, type Fold, loadFold } from '../../journal/fold.js';
import { lossMessage } from '../../journal/loss.js';
import type { Store } from '../../journal/store/open.js';
import { Checkpoints } from '../../service/integrity/checkpoints.js';
import { openLoss } from '../../service/integrity/find-loss.js';
import { openStore, wasSigned } from '../../service/integrity/open-store.js';
import { checkpointFiles } from '../../service/settings/checkpoint-files.js';
import { storeLocation } from '../../service/settings/environment.js';
import { signingKey } from '../../service/settings/signing-key.js';
import { messageOf } from '../../util/errors.js';
import { note } from '../terminal/output.js';

/** A command may open the store several times. */
const warned = new Set<string>();

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user often has no name.
    return `uid ${process.getuid?.()}`;
  }
}

export const stamp = (): Stamp => ({ at: new Date().toISOString(), by: { name: userName(), via: 'store' } });

export const checkpointsOf = (store: Store, { create } = { create: true }): Checkpoints =>
  new Checkpoints({ store, files: checkpointFiles(), signer: signingKey({ create }) });

/** What the command recorded stands, whether or not this works. */
async function signHead(store: Store, seq: number): Promise<void> {
  try {
    await checkpointsOf(store).sign(seq);
  } catch (error) {
    note(`That was recorded, but not signed. ${messageOf(error)}`);
  }
}

/**
 * Opens the store for one piece of work, and signs whatever that adds. Without `create`, a missing journal is an error.
 * Unless it is `quiet`, it warns of a loss, since what the command shows may then be incomplete.
 */
export async function withStore<Result>(
  work: (store: Store) => Promise<Result>,
  create = false,
  { quiet = false } = {},
): Promise<Result> {
  const store = await openStore(storeLocation(), { create });
  let written: number | undefined;
  store.commits.subscribe((entries) => (written = entries.at(-1)?.seq));
  try {
    const result = await work(store);
    if (written !== undefined) await signHead(store, written);
    const loss = quiet ? undefined : await openLoss(store, checkpointFiles());
    if (loss !== undefined && !warned.has(loss)) {
      warned.add(loss);
      note(lossMessage(loss));
    }
    return result;
  } catch (error) {
    throw store.explain(error);
  } finally {
    await store.close();
  }
}

export const readState = <State>(fold: Fold<State>): Promise<State> =>
  withStore(async (store) => (await loadFold(store, fold)).state);

/** Appends what `decide` makes of a fold's state, with no entry in between. No daemon need be running. */
export async function changeState<State>(
  fold: Fold<State>,
  { create }: { create: boolean },
  decide: (state: State, stamp: Stamp) => readonly JournalEvent[],
): Promise<void> {
  // A halt must be recorded even in a store that has been emptied.
  const mayCreate = create || wasSigned();
  await withStore(async (store) => {
    await checkpointsOf(store, { create: wasSigned() }).check();
    const isNew = create && (await store.headSeq()) === 0;
    // Most of the reading is done before the lock is taken.
    const loaded = await loadFold(store, fold);
    await store.appendExclusively(async (reader) => {
      const { state } = await advance(reader, fold, structuredClone(loaded));
      return decide(state, stamp());
    });
    // From the wrong folder, a budget would seem to be set and would limit nothing.
    if (isNew) note(`Began a new journal at ${store.name}. BRIDGE_STORE names another.`);
  }, mayCreate);
}
