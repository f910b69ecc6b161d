import { hash, randomBytes } from 'node:crypto';
import { stringifyJson } from '../../util/json.js';
import type { JournalEvent } from '../events.js';
import { filterColumns } from './columns.js';
import { type EntryRow, FORMAT_VERSION } from './schema.js';

/** What the first entry is chained to, and so the head of an empty journal. */
export const GENESIS_HASH = '0'.repeat(64);

/** As much of the newest entry as the next one depends on. */
export type Tip = Pick<EntryRow, 'seq' | 'hash' | 'latest_at'>;

export const GENESIS: Tip = { seq: 0, hash: GENESIS_HASH, latest_at: 0 };

/** An entry as it is hashed and exported: `hash` is hex, and `body` is the event's JSON. */
export interface Link extends Pick<EntryRow, 'seq' | 'version' | 'hash' | 'body'> {
  /** Erasing an entry drops this, so that guesses at what it held cannot be tried against its hash. It may be empty. */
  salt: string;
}

/** A link and its columns, before it is packed for the store. */
export type Row = Link & EntryRow;

export const entryHash = (previousHash: string, { seq, version, salt, body }: Omit<Link, 'hash'>): string =>
  hash('sha256', `${previousHash}\n${seq}\n${version}\n${salt}${body}`);

/** Stands in for an erased entry's hash. It covers the hashes on both sides, so the chain before it stays fixed. */
export const remainsHash = (previousHash: string, link: Link): string =>
  entryHash(`${previousHash}\n${link.hash}`, link);

const SALT_LENGTH = 16;
export const SALT = /^([\w-]{16})?$/;
let salts = '';

/** The routine entries that follow a verdict hold nothing but ids, and go without. */
function saltFor(event: JournalEvent): string {
  if (event.event === 'intent' || event.event === 'finished') return '';
  if (event.event === 'delivery' && event.detail === undefined) return '';
  salts ||= randomBytes(12 * 256).toString('base64url');
  const salt = salts.slice(0, SALT_LENGTH);
  salts = salts.slice(SALT_LENGTH);
  return salt;
}

/** A row that `link` has yet to give its place. */
export const unlinkedRow = (event: JournalEvent): Row => ({
  seq: 0,
  version: FORMAT_VERSION,
  latest_at: 0,
  ...filterColumns(event),
  hash: '',
  salt: saltFor(event),
  body: stringifyJson(event),
});

/** Makes a row the one after `tip`, in place. */
export function link(tip: Tip, row: Row): Row {
  row.seq = tip.seq + 1;
  row.hash = entryHash(tip.hash, row);
  row.latest_at = Math.max(tip.latest_at, row.at);
  return row;
}

/** The row of an entry that already has its place, after one with this `latest_at`. */
export function rowOf({ seq, version, hash, salt, body }: Link, event: JournalEvent, latestAt: number): Row {
  const columns = filterColumns(event);
  return { seq, version, latest_at: Math.max(latestAt, columns.at), ...columns, hash, salt, body };
}
