import { hash } from 'node:crypto';
import type { JournalEvent } from '../events.js';
import { filterColumns } from './columns.js';
import { type EntryRow, FORMAT_VERSION } from './schema.js';
import { stringifyJson } from '../../util/json.js';

/** What the first entry is chained to, and so the head of an empty journal. */
export const GENESIS_HASH = '0'.repeat(64);

/** As much of the newest entry as the next one depends on. */
export type Tip = Pick<EntryRow, 'seq' | 'hash' | 'latest_at'>;

export const GENESIS: Tip = { seq: 0, hash: GENESIS_HASH, latest_at: 0 };

export const entryHash = (previousHash: string, seq: number, version: number, body: string): string =>
  hash('sha256', `${previousHash}\n${seq}\n${version}\n${body}`);

/** A row that `link` has yet to give its place. */
export const unlinkedRow = (event: JournalEvent, version = FORMAT_VERSION, body = stringifyJson(event)): EntryRow => ({
  seq: 0,
  version,
  latest_at: 0,
  ...filterColumns(event),
  hash: '',
  body,
});

/** Makes a row the one after `tip`, in place. */
export function link(tip: Tip, row: EntryRow): EntryRow {
  row.seq = tip.seq + 1;
  row.hash = entryHash(tip.hash, row.seq, row.version, row.body);
  row.latest_at = Math.max(tip.latest_at, row.at);
  return row;
}
