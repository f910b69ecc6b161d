import { ACCEPT_COMMAND } from '../../journal/loss.js';
import { NoJournal, UnreadableJournal } from '../../journal/store/format.js';
import { openJournal, type Store } from '../../journal/store/open.js';
import { UserError } from '../../util/errors.js';
import { checkpointFiles } from '../settings/checkpoint-files.js';
import { variable } from '../settings/environment.js';

const NOT_REMOTE =
  'This command does not use BRIDGE_URL, so run it where the service runs. From here, "tail" and the console show its verdicts.';

/** Whether a journal has been signed at this store's location. */
export function wasSigned(): boolean {
  const { newest, lossNote } = checkpointFiles();
  return newest.read() !== undefined || lossNote.read() !== undefined;
}

/** A store that is gone or unreadable is a loss if there is a checkpoint of it. */
export async function openStore(location: string, options: { create: boolean }): Promise<Store> {
  try {
    return await openJournal(location, options);
  } catch (error) {
    if (error instanceof NoJournal && variable('BRIDGE_URL') !== undefined && !wasSigned()) {
      throw new NoJournal(`${error.message}\n${NOT_REMOTE}`);
    }
    if (!(error instanceof NoJournal || error instanceof UnreadableJournal) || !wasSigned()) throw error;
    throw new UserError(
      `${error.message}\nIts checkpoint, ${checkpointFiles().newest.path}, shows that it had entries. Restore it from a backup, ` +
        `or move away what is left of it. If entries are then missing, run ${ACCEPT_COMMAND}.`,
    );
  }
}
