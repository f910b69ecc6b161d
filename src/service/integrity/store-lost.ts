import { concatMap, defer, filter, finalize, interval, type Observable } from 'rxjs';
import type { JournalLostError } from '../../journal/loss.js';
import { parseKept } from '../../journal/signing/checkpoint-file.js';
import { openJournal } from '../../journal/store/open.js';
import { messageOf, UserError } from '../../util/errors.js';
import type { Service } from '../features/feature.js';
import { checkpointFiles } from '../settings/checkpoint-files.js';
import { recordLoss } from './record-loss.js';

const POLL_MS = 250;
const EXIT_MS = 500;

/** The database is sound, only older. With the loss journalled, every replica stops, and so does this one's successor. */
async function journalAndEnd({ settings, checkpoints }: Service, error: JournalLostError): Promise<never> {
  const store = await openJournal(settings.store, { create: true }).catch(() => Promise.reject(error));
  try {
    await recordLoss(store, await checkpoints.lossOf(error.finding));
  } finally {
    await store.close();
  }
  throw error;
}

/** These files must not be touched again, so the process only refuses, until the checkpoint tells of an acceptance. */
function refuseUntilAccepted({ checkpoints, log }: Service, { finding }: JournalLostError): Observable<never> {
  const { newest, lossNote } = checkpointFiles();
  const since = new Date().toISOString();
  const isAccepted = (): boolean =>
    lossNote.read() === undefined && (parseKept(newest.read() ?? '')?.accepted_at ?? '') > since;
  return defer(async () => {
    await checkpoints
      .leaveNote(finding)
      .catch((error: unknown) => log.error({ event: 'problem', source: 'checkpoints' }, messageOf(error)));
  }).pipe(
    concatMap(() => interval(POLL_MS)),
    filter(isAccepted),
    concatMap(() =>
      Promise.reject(new UserError('The loss has been accepted. Start again to go on from what is left.')),
    ),
  );
}

/** What a process does when the store is lost under it. It ends with the error that must end the process. */
export const onStoreLost = (service: Service, error: JournalLostError): Observable<never> =>
  (service.store.replicated ? defer(() => journalAndEnd(service, error)) : refuseUntilAccepted(service, error)).pipe(
    // Writes that are retried until the store takes them would keep the process alive for ever.
    finalize(() => setTimeout(() => process.exit(1), EXIT_MS).unref()),
  );
