import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { backgroundJob } from '../../../streams/background-job.js';
import { THE_BRIDGE } from '../../journal/loss.js';
import { lastSeqBefore } from '../../journal/store/archive-entries.js';
import { readCut } from '../../journal/store/carried.js';
import { RewriteUnderWay } from '../../journal/store/rewriter.js';
import { messageOf } from '../../util/errors.js';
import { retentionSettings } from '../settings/retention-settings.js';
import { serviceSigningKey } from '../settings/signing-key.js';
import type { FeatureOf } from './feature.js';

const DAY_MS = 86_400_000;
const LOOKS_PER_PERIOD = 24;

const padded = (seq: number): string => String(seq).padStart(12, '0');

/** Archives on a schedule: once a day, or ten times in a retention that is shorter than ten days. */
export const retention: FeatureOf = ({ store, log }) => {
  const settings = retentionSettings();
  if (!settings) return {};
  const { keepMs, folder } = settings;
  const periodMs = Math.min(DAY_MS, keepMs / 10);
  const { backend } = store.rewriting;

  /** The names sort by age. The hash of the first entry tells apart the files of journals that share a folder. */
  async function fileFor(first: number, last: number): Promise<string> {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const [entry] = (await store.page({}, { beforeSeq: first + 1, limit: 1 })).entries;
    const start = `journal-${padded(first)}-${entry!.hash.slice(0, 12)}-`;
    // The store still has the entries of any such file, so it is from a run that was cut short.
    for (const name of await readdir(folder)) {
      if (name.startsWith(start) && name.endsWith('.partial')) await rm(join(folder, name));
    }
    return join(folder, `${start}${padded(last)}-${Date.now()}.jsonl`);
  }

  async function archiveIfDue(): Promise<void> {
    // Times are rounded to the period, so that neither restarts nor replicas make more files.
    const before = new Date(Math.floor((Date.now() - keepMs) / periodMs) * periodMs);
    const { through, deleted } = (await readCut(backend)) ?? {};
    if (through?.seq === deleted?.seq && (await lastSeqBefore(backend, before)) <= (through?.seq ?? 0)) return;
    const { archive } = await import('../retention/archive.js');
    const how = { before, fileFor, by: THE_BRIDGE, signer: serviceSigningKey(), compact: false };
    const archived = await archive(store, { ...how, onProgress: () => undefined });
    if (!archived.file) return;
    const level = archived.unsent.length > 0 ? 'warn' : 'info';
    log[level]({ event: 'archived', ...archived }, `Moved ${archived.entries} entries to ${archived.file}.`);
  }

  return {
    singletonJob: backgroundJob(archiveIfDue, {
      everyMs: Math.max(1000, periodMs / LOOKS_PER_PERIOD),
      afterFailure: { baseMs: 10_000, capMs: 3_600_000 },
      onFailure: (error) =>
        error instanceof RewriteUnderWay ||
        log.error({ event: 'problem', source: 'retention' }, `Old entries have not been archived. ${messageOf(error)}`),
    }),
  };
};
