import { setTimeout as sleep } from 'node:timers/promises';
import { controlsFold, openHold } from '../../core/holds/controls.js';
import { byBridge, settle } from '../../core/holds/settlements.js';
import { caughtUpFindings } from '../../insights/findings/store/catch-up.js';
import { eraseFindings } from '../../insights/findings/store/forget.js';
import type { Actor, HoldDecision } from '../../journal/control-events.js';
import type { JournalEvent } from '../../journal/events.js';
import { advance, loadFold } from '../../journal/fold.js';
import type { Signer } from '../../journal/signing/signer.js';
import { deleteArchived } from '../../journal/store/archive-entries.js';
import { EntryEraser } from '../../journal/store/erase-entries.js';
import type { Store } from '../../journal/store/open.js';
import { Rewriter } from '../../journal/store/rewriter.js';
import { type OnProgress, reclaimSpace, renewViews } from './clean-up.js';
import type { ErasePlan } from './erase-plan.js';

const ERASED_HOLD = { code: 'HOLD_ABANDONED', reason: 'The record of this call was erased, so it cannot be approved.' };
/** How long a running service is given to carry out the denials, so that the agents hear of them at once. */
const DENIALS_MS = 3000;

export interface EraseOptions {
  readonly by: Actor;
  readonly reason: string;
  readonly signer: Signer | undefined;
  readonly compact: boolean;
  readonly onProgress: OnProgress;
}

export interface Erased {
  readonly entries: number;
  readonly denied_holds: number;
  /** Where the text has had to stay. */
  readonly left: readonly string[];
  /** Whether the store's files are known to keep nothing of what was erased. */
  readonly wiped: boolean;
}

/** Nobody could see what they were approving, so each hold that is touched ends in a denial first. */
async function denyHolds(store: Store, plan: ErasePlan, by: Actor): Promise<number> {
  const ids = (await plan.openHolds()).map(({ verdict }) => verdict.hold_id!);
  if (ids.length === 0) return 0;
  const view = { ...(await loadFold(store, controlsFold)) };
  const stillOpen = () => ids.flatMap((id) => openHold(view.state, id) ?? []);
  const append = (decide: () => JournalEvent[]): Promise<void> =>
    store.appendExclusively(async (reader) => {
      Object.assign(view, await advance(reader, controlsFold, view));
      return decide();
    });

  await append(() =>
    stillOpen().flatMap(({ verdict: { session_id, hold_id, input_hash }, decision }): HoldDecision[] => {
      const denial = { session_id, hold_id: hold_id!, input_hash, approved: false, reason: ERASED_HOLD.reason };
      return decision ? [] : [{ event: 'hold_decision', at: new Date().toISOString(), by, ...denial }];
    }),
  );
  for (const deadline = performance.now() + DENIALS_MS; stillOpen().length > 0 && performance.now() < deadline;) {
    await sleep(50);
    Object.assign(view, await advance(store, controlsFold, view));
  }
  await append(() => stillOpen().map(({ verdict }) => settle(verdict, byBridge(ERASED_HOLD), Date.now())));
  return ids.length;
}

/** Carries out a plan. Every step can be repeated, so an erasure that is cut short is finished by running it again. */
export function erase(store: Store, plan: ErasePlan, options: EraseOptions): Promise<Erased> {
  const { reason, signer, compact, onProgress } = options;
  const { eraser } = plan;
  const by = { ...options.by, name: eraser.redact(options.by.name) };
  return Rewriter.run(store, signer, async (rewriter) => {
    const cut = await deleteArchived(rewriter);
    const denied_holds = await denyHolds(store, plan, by);
    await plan.update();
    // Derived later, they would be made from erased entries, in which every call looks like every other.
    const findings = await caughtUpFindings(store, (done, all) => onProgress('Deriving findings', done, all));
    const forget = (): Promise<void> => eraseFindings(findings.db, eraser, plan);
    await forget();

    const { selector } = eraser.selection;
    const entries = new EntryEraser(rewriter, eraser, cut, () => ({
      at: new Date().toISOString(),
      by,
      selector,
      reason,
    }));
    await entries.eraseCarried();
    // The second round takes what a service has recorded during the first.
    for (let round = 0; round < 2; round++) {
      await plan.update();
      const seqs = plan.take();
      for await (const done of entries.erase(seqs)) onProgress('Erasing', done, seqs.length);
    }
    await renewViews(rewriter, onProgress);
    await caughtUpFindings(store);
    await forget();
    onProgress('Wiping free space', 0, 1);
    const { wiped } = await reclaimSpace(rewriter, { wipe: true, compact });
    return { entries: plan.entries, denied_holds, left: [...eraser.left], wiped };
  });
}
