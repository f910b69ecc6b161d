import { controlsFold, sameScope } from '../../core/holds/controls.js';
import { keyringFold } from '../../core/keys/keyring.js';
import type { Stamp } from '../../journal/control-events.js';
import type { JournalEvent } from '../../journal/events.js';
import { advance, loadFold } from '../../journal/fold.js';
import type { Journal } from '../../journal/journal.js';
import { lossesFold, THE_BRIDGE } from '../../journal/loss.js';
import { signAcceptance } from '../../journal/signing/checkpoint.js';
import type { LossAccepted } from '../../journal/signing/events.js';
import { journalPublicKey } from '../../journal/signing/public-keys.js';
import type { Signer } from '../../journal/signing/signer.js';
import type { Loss } from './find-loss.js';

const RESTORED = 'It was in force when the journal lost entries.';
const UNKNOWN = 'The journal lost entries, and it is not known whether a halt was among them.';

/** Halts and revocations that are missing from the journal. If they are not known, everything is halted. */
async function restorations(journal: Journal, { controls }: Loss, stamp: Stamp): Promise<JournalEvent[]> {
  const { halts } = (await loadFold(journal, controlsFold)).state;
  const keyring = (await loadFold(journal, keyringFold)).state;
  const lostHalts = (controls?.halts ?? [{}]).filter((scope) => !halts.some((halt) => sameScope(halt, scope)));
  const revived = (controls?.revoked_keys ?? [])
    .flatMap((hash) => keyring[hash] ?? [])
    .filter((key) => !key.revoked_at);
  return [
    ...lostHalts.map((scope) => ({
      event: 'halt' as const,
      ...stamp,
      ...scope,
      reason: controls ? RESTORED : UNKNOWN,
    })),
    ...revived.map(({ name }) => ({ event: 'key_revoked' as const, ...stamp, name })),
  ];
}

/** Stops every process on the store. What was halted or revoked is so again at once, and stays so after the loss is accepted. */
export async function recordLoss(journal: Journal, loss: Loss): Promise<void> {
  const { cause, entries, head } = loss;
  const at = new Date().toISOString();
  const isOpen = (await loadFold(journal, lossesFold)).state.open.some((open) => open.cause === cause);
  const found = isOpen ? [] : [{ event: 'loss_found' as const, at, cause, entries, head }];
  await journal.append([...found, ...(await restorations(journal, loss, { at, by: THE_BRIDGE }))]);
}

/** Undefined if there is no loss to accept. */
export async function acceptLosses(
  journal: Journal,
  signer: Signer | undefined,
  who: Stamp & { reason: string },
): Promise<LossAccepted | undefined> {
  const loaded = await loadFold(journal, lossesFold);
  if (loaded.state.open.length === 0) return undefined;
  if (signer) await journalPublicKey(journal, signer);
  let accepted: LossAccepted | undefined;
  await journal.appendExclusively(async (reader) => {
    const losses = (await advance(reader, lossesFold, loaded)).state.open.map(({ event, ...loss }) => loss);
    return losses.length > 0 ? [(accepted = signAcceptance(signer, { event: 'loss_accepted', ...who, losses }))] : [];
  });
  return accepted;
}
