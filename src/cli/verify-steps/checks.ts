import type { JournalEvent } from '../../journal/events.js';
import { lossMessage } from '../../journal/loss.js';
import { viewThatDiffers } from '../../journal/rebuild.js';
import { SignatureChecker, type Signatures } from '../../journal/signing/checker.js';
import type { LossAccepted } from '../../journal/signing/events.js';
import { importedRecords } from '../../journal/store/export.js';
import { ExportFile } from '../../journal/store/export-file.js';
import type { Store } from '../../journal/store/open.js';
import { faultInArchives } from '../../journal/store/verify-archives.js';
import type { ChainFault, Inspect, Verification } from '../../journal/store/verify.js';
import { causeOf, isAccepted } from '../../service/integrity/check-chain.js';
import { openLoss } from '../../service/integrity/find-loss.js';
import { SAVED_VIEWS } from '../../service/saved-views.js';
import { checkpointFiles } from '../../service/settings/checkpoint-files.js';
import { linesOfExport } from '../access/export-lines.js';
import { withProgress } from '../terminal/progress.js';

export interface Asked {
  readonly file?: string;
  readonly head?: string;
  readonly archive?: readonly string[];
  readonly publicKey?: readonly string[];
}

export interface Report extends Verification {
  /** Absent if nothing is signed. */
  readonly signatures?: Signatures;
  readonly accepted_losses?: readonly LossAccepted[];
}

function reportOf(chain: Verification, checker: SignatureChecker, asked: Asked, fault?: ChainFault): Report {
  const { signatures } = checker;
  const { accepted } = checker.losses;
  const isUnsigned = asked.publicKey !== undefined && !signatures.newest;
  const problem =
    chain.problem ??
    fault ??
    (isUnsigned ? ({ kind: 'bad_signature', message: 'It has no checkpoint by that key.' } as const) : undefined);
  return {
    ...chain,
    ...(problem && { ok: false, problem }),
    ...(signatures.public_keys.length > 0 && { signatures }),
    ...(accepted.length > 0 && { accepted_losses: accepted }),
  };
}

/** Keys, halts and budgets are loaded from snapshots, so a sound chain alone would not vouch for them. */
async function faultInViews(store: Store): Promise<ChainFault | undefined> {
  const name = await withProgress((onProgress) =>
    viewThatDiffers(store, SAVED_VIEWS, (done, all) => onProgress('Checking views', done, all)),
  );
  if (!name) return undefined;
  const message = `The snapshot ${name} is not what the entries give. Stop every process on the store and delete that row of the table snapshots: the next start rebuilds it.`;
  return { kind: 'view_differs', message };
}

/** Damage stays in the chain for good, so it is still reported after it has been accepted. */
async function withNextStep(store: Store, fault: ChainFault): Promise<ChainFault> {
  const wasAccepted = await isAccepted(store, causeOf(fault)).catch(() => false);
  return { ...fault, message: wasAccepted ? `${fault.message} That has been accepted.` : lossMessage(fault.message) };
}

export async function checkStore(store: Store, asked: Asked): Promise<Report> {
  const checker = new SignatureChecker(asked.publicKey);
  let keptHead = asked.head;
  const [archivedSeq, headSeq] = await Promise.all([store.archivedSeq(), store.headSeq()]).catch(() => [0, 0] as const);
  const { chain, inArchives } = await withProgress(async (onProgress) => {
    const inspector = (): Inspect => {
      const { inspect } = new SignatureChecker(asked.publicKey);
      return (entry) => {
        if (entry.hash === keptHead) keptHead = undefined;
        onProgress('Checking archives', entry.seq, archivedSeq);
        return inspect(entry);
      };
    };
    const archives = asked.archive?.map((path) => () => linesOfExport(path));
    return {
      inArchives: archives && (await faultInArchives(store, archives, inspector)),
      chain: await store.verify(keptHead, (entry) => {
        onProgress('Checking entries', entry.seq - archivedSeq, headSeq - archivedSeq);
        return checker.inspect(entry);
      }),
    };
  });
  if (inArchives) return reportOf({ ...chain, problem: inArchives }, checker, asked);
  if (chain.problem) {
    // A service knows nothing of the hash or the keys that were given here.
    const stopsService = chain.problem.kind !== 'head_not_found' && !asked.publicKey;
    const problem = stopsService ? await withNextStep(store, chain.problem) : chain.problem;
    return reportOf({ ...chain, problem }, checker, asked);
  }
  const unvouched = checker.finish(await importedRecords(store.rewriting.backend));
  if (unvouched) return reportOf(chain, checker, asked, unvouched);
  const loss = await openLoss(store, checkpointFiles());
  const fault = loss === undefined ? await faultInViews(store) : { kind: 'lost' as const, message: lossMessage(loss) };
  return reportOf(chain, checker, asked, fault);
}

/** Needs no store and no private key. A file that is no whole export is an error. */
export async function checkExport(path: string, asked: Asked): Promise<Report> {
  const { name, batches } = await linesOfExport(path);
  const file = new ExportFile(name);
  const checker = new SignatureChecker(asked.publicKey);
  let isHeadSeen = asked.head === undefined;
  const chain = (problem?: ChainFault, { seq, hash } = file.tip): Report => {
    const [archived, { erased }] = [file.after.seq, file.check];
    const kept = { ...(archived > 0 && { archived }), ...(erased > 0 && { erased }) };
    return reportOf({ ok: !problem, entries: seq, head: hash, ...kept, problem }, checker, asked);
  };

  for await (const lines of batches) {
    for (const line of lines) {
      const before = file.tip;
      if (!file.take(line) || file.tip.seq <= file.after.seq) continue;
      const { seq, hash } = file.tip;
      const fault = checker.inspect({ seq, hash, event: (JSON.parse(line) as { event: JournalEvent }).event });
      if (fault) return chain(fault, before);
      isHeadSeen ||= hash === asked.head;
    }
  }
  file.finish();
  const unvouched = checker.finish(file.laterRecords);
  if (unvouched) return chain(unvouched);
  const [open] = checker.losses.open;
  if (open) return chain({ kind: 'lost', message: `${open.cause} Nobody had accepted that.` });
  return chain(isHeadSeen ? undefined : { kind: 'head_not_found', message: `No entry has the hash ${asked.head}.` });
}
