import { controlsFold, openHold } from '../../core/holds/controls.js';
import { SessionCarrier } from '../../core/sessions/carry.js';
import { withoutArguments } from '../../journal/erasure/fields.js';
import { loadFold } from '../../journal/fold.js';
import type { Entry } from '../../journal/journal.js';
import { rebuilt } from '../../journal/rebuild.js';
import { type CarriedState, STAYING, writeStates } from '../../journal/store/carried.js';
import { columnText } from '../../journal/store/columns.js';
import type { Rewriter } from '../../journal/store/rewriter.js';
import { stringifyJson } from '../../util/json.js';
import { SAVED_VIEWS } from '../saved-views.js';
import type { OnProgress } from './clean-up.js';

const STATES_PER_STEP = 200;

/** Writes the state of every view and session as of entry `lastSeq`. They come into force with the archive's record. */
export async function carryOver(
  rewriter: Rewriter,
  { afterSeq, lastSeq }: { afterSeq: number; lastSeq: number },
  onProgress: OnProgress,
): Promise<void> {
  const { store } = rewriter;
  const controls = (await loadFold(store, controlsFold)).state;
  // Arguments leave the store with their entries, but for those of a call that a person has yet to decide on.
  const reduce = ({ event, ...place }: Entry): Entry => {
    const isNeeded = STAYING.includes(event.event) || ('hold_id' in event && openHold(controls, event.hold_id));
    return { ...place, event: isNeeded || !('session_id' in event) ? event : withoutArguments(event) };
  };

  const unwritten: CarriedState[] = [];
  const write = (): Promise<void> => rewriter.step((step) => writeStates(step, lastSeq, unwritten.splice(0)));
  const add = (name: string, state: unknown): number =>
    unwritten.push({ name: columnText(name), state: stringifyJson(state) });

  const sessions = new SessionCarrier(store, { afterSeq, beforeSeq: lastSeq + 1 }, reduce);
  const views = await rebuilt(
    store,
    SAVED_VIEWS.map((fold) => ({ fold, seq: lastSeq })),
    {
      prepare(entry) {
        if (entry.seq > afterSeq) sessions.see(entry.event);
        return reduce(entry);
      },
      onProgress: (done, all) => onProgress('Carrying over views', done, all),
    },
  );
  SAVED_VIEWS.forEach(({ name }, index) => add(name, views[index]));
  await write();

  let done = 0;
  for await (const { name, state } of sessions.states()) {
    if (add(name, state) === STATES_PER_STEP) await write();
    onProgress('Carrying over sessions', ++done, sessions.size);
  }
  await write();
}
