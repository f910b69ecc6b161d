import type { Entry, EntryFilter, Journal } from '../../journal/journal.js';
import { newestEntry } from '../../journal/newest-entry.js';
import { isAuthentic } from '../../journal/signing/checkpoint.js';
import type { Checkpoint } from '../../journal/signing/events.js';
import type { CoveringCheckpoint, Period } from './report.js';

async function oldestEntry(journal: Journal, filter: EntryFilter): Promise<Entry | undefined> {
  for await (const entry of journal.read(filter)) return entry;
  return undefined;
}

/** The first checkpoint after the period's last entry. As each hash covers all before it, it vouches for them all. */
export async function coveringCheckpoint(
  journal: Journal,
  { until }: Period,
  sign?: () => Promise<void>,
): Promise<CoveringCheckpoint | null> {
  const last = await newestEntry(journal, { until }, ({ event }) => event !== 'checkpoint');
  const filter = { afterSeq: last?.seq, events: ['checkpoint'] } as const;
  const found = (await oldestEntry(journal, filter)) ?? (await sign?.().then(() => oldestEntry(journal, filter)));
  if (!found) return null;
  const { event, ...checkpoint } = found.event as Checkpoint;
  const signed = await oldestEntry(journal, { afterSeq: checkpoint.entries - 1, beforeSeq: checkpoint.entries + 1 });
  return { ...checkpoint, valid: isAuthentic({ event, ...checkpoint }) && signed?.hash === checkpoint.head };
}
