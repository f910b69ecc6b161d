import { scopeName } from '../../core/holds/halts.js';
import { controlsFold } from '../../core/holds/controls.js';
import { maskText } from '../../core/input/mask.js';
import { loadFold } from '../../journal/fold.js';
import { JournalLostError } from '../../journal/loss.js';
import type { Store } from '../../journal/store/open.js';
import { newDamage } from '../../service/integrity/check-chain.js';
import { wasSigned } from '../../service/integrity/open-store.js';
import { acceptLosses } from '../../service/integrity/record-loss.js';
import { signingKey } from '../../service/settings/signing-key.js';
import { UserError } from '../../util/errors.js';
import { checkpointsOf, stamp, withStore } from '../access/store.js';
import { printJson, say } from '../terminal/output.js';
import { acceptanceLines } from './summary.js';

/** A process that still runs keeps SQLite's index of the lost WAL alive. The usual message would only name this command. */
function withWayOut(error: unknown): never {
  if (!(error instanceof JournalLostError)) throw error;
  throw new UserError(
    `${error.finding} Stop every process on the store, and run this again. ` +
      'If that fails too, move it away with its -wal and -shm files, and the command begins a new journal.',
  );
}

/** Journals whatever is lost or damaged, and then that the operator accepts it. Halts stay in force. */
export async function acceptLoss(given: string | undefined, json: boolean | undefined): Promise<void> {
  const reason = maskText(given?.trim() ?? '');
  if (reason === '') throw new UserError('--accept-loss needs --reason TEXT, which is kept in the journal.');

  const accept = async (store: Store) => {
    const checkpoints = checkpointsOf(store);
    await checkpoints.check();
    const damage = await newDamage(store);
    if (damage) await checkpoints.record(damage);
    const accepted = await acceptLosses(store, signingKey({ create: true }), { ...stamp(), reason });
    return { accepted: accepted ?? null, halts: (await loadFold(store, controlsFold)).state.halts };
  };
  const { accepted, halts } = await withStore(accept, wasSigned()).catch(withWayOut);

  if (json) return printJson({ accepted, halts });
  if (!accepted) return say('The journal has no loss to accept.');
  const halted = halts.map(scopeName).join(', ');
  await say(
    ...acceptanceLines(accepted),
    halted ? `Still halted, until "unhalt": ${halted}. "halt --list" says why.` : 'Nothing is halted.',
  );
}
