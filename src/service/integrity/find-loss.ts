import { loadFold } from '../../journal/fold.js';
import type { Journal, JournalReader } from '../../journal/journal.js';
import { lossesFold } from '../../journal/loss.js';
import { isAuthentic } from '../../journal/signing/checkpoint.js';
import { type Kept, parseKept } from '../../journal/signing/checkpoint-file.js';
import type { Checkpoint, LossFound } from '../../journal/signing/events.js';
import type { CheckpointFiles } from '../settings/checkpoint-files.js';

/** A loss that has yet to be journalled. */
export interface Loss extends Pick<LossFound, 'cause' | 'entries' | 'head'> {
  /** What was in force before it. Undefined if that is not known. */
  readonly controls: Pick<Kept, 'halts' | 'revoked_keys'> | undefined;
}

/** Reads an entry or two, however long the journal is. */
async function mismatch(journal: JournalReader, { entries, head, at }: Checkpoint): Promise<string | undefined> {
  if (entries === 0) return undefined;
  for await (const { hash } of journal.read({ afterSeq: entries - 1, beforeSeq: entries + 1 })) {
    if (hash === head) return undefined;
    return `Entry ${entries} of the journal is not the one that was signed at ${at}: the journal was replaced or rewritten.`;
  }
  const left = (await journal.head())?.seq ?? 0;
  // An entry that is missing from before the head has been archived.
  if (left > entries) return undefined;
  return `The journal has lost entries: it had ${entries} when it was signed at ${at}, and has ${left}.`;
}

/** A replica that was down meanwhile still has a checkpoint from before a loss that has been dealt with. */
async function wasAccepted(journal: Journal, { checkpoint, accepted_losses }: Kept): Promise<boolean> {
  const { accepted } = (await loadFold(journal, lossesFold)).state;
  return accepted
    .slice(accepted_losses)
    .filter((acceptance) => acceptance.public_key === checkpoint.public_key && isAuthentic(acceptance))
    .some(({ losses }) => losses.some(({ entries = 0 }) => entries >= checkpoint.entries));
}

/** What the text of a checkpoint file says that the journal has lost. A missing file is no loss. */
export async function lossBehind(journal: Journal, path: string, text: string | undefined): Promise<Loss | undefined> {
  if (text === undefined) return undefined;
  const kept = parseKept(text);
  if (!kept)
    return { cause: `The checkpoint in ${path} is damaged, so a loss cannot be ruled out.`, controls: undefined };
  const cause = kept.cause ?? (await mismatch(journal, kept.checkpoint));
  if (cause === undefined || (await wasAccepted(journal, kept))) return undefined;
  return { cause, entries: kept.checkpoint.entries, head: kept.checkpoint.head, controls: kept };
}

/** Why nothing may be approved, whether or not that has been journalled yet. It changes nothing. */
export async function openLoss(journal: Journal, { newest, lossNote }: CheckpointFiles): Promise<string | undefined> {
  for (const file of [lossNote, newest]) {
    const loss = await lossBehind(journal, file.path, file.read());
    if (loss) return loss.cause;
  }
  return (await loadFold(journal, lossesFold)).state.open[0]?.cause;
}
