import { isUtf8 } from 'node:buffer';
import { sql } from 'kysely';
import { isObject } from '../../policy/call.js';
import { UserError } from '../../util/errors.js';
import { parseJson } from '../../util/json.js';
import { type JournalEvent, withSource } from '../events.js';
import type { Entry } from '../journal.js';
import type { StoredText } from './backend.js';
import type { Link, Row } from './chain.js';
import { hexDigest, pack, SHORT_DIGEST, shortDigest, unpack } from './packing.js';
import { type EntryRow, refuseNewerFormat } from './schema.js';

/** `record` is `RECORD`, as one value is much quicker to fetch than four. */
export interface StoredEntry {
  readonly seq: number;
  readonly version: number;
  readonly record: StoredText;
}

const NEWLINE = sql.lit('\n');
export const RECORD = sql`hash || ${NEWLINE} || at || ${NEWLINE} || session_id || ${NEWLINE} || body`;

/** Empty, and so no JSON, if it is not UTF-8. */
export function textOf(stored: StoredText): string {
  if (typeof stored === 'string') return stored;
  return isUtf8(stored) ? Buffer.from(stored).toString() : '';
}

export function parseEvent(body: string): JournalEvent | undefined {
  const event = parseJson(body) as JournalEvent;
  return isObject(event) ? event : undefined;
}

/** From format 2 on, the column holds the hash in base64url, followed by the salt. */
export const storedHash = ({ version, hash, salt }: Link): string => (version === 1 ? hash : shortDigest(hash) + salt);

export const hashIn = ({ version, hash }: Pick<EntryRow, 'version' | 'hash'>): string =>
  version === 1 ? hash : hexDigest(hash.slice(0, SHORT_DIGEST));

/** An entry keeps the format that it was written in, in any store. */
export function toStored(row: Row): EntryRow {
  const { seq, version, at, latest_at, event, session_id, tool, qualified_tool, decision, topic } = row;
  const [hash, body] = [storedHash(row), version === 1 ? row.body : pack(row.body, row)];
  return { seq, version, at, latest_at, event, session_id, tool, qualified_tool, decision, topic, hash, body };
}

export function toLink({ seq, version, record }: StoredEntry): Link {
  const text = textOf(record);
  const afterHash = text.indexOf('\n');
  const afterTime = text.indexOf('\n', afterHash + 1);
  const afterSession = text.indexOf('\n', afterTime + 1);
  const stored = text.slice(0, afterHash);
  if (version === 1) return { seq, version, hash: stored, salt: '', body: text.slice(afterSession + 1) };
  const known = {
    at: Number(text.slice(afterHash + 1, afterTime)),
    session_id: text.slice(afterTime + 1, afterSession),
  };
  const hash = hashIn({ version, hash: stored });
  return { seq, version, hash, salt: stored.slice(SHORT_DIGEST), body: unpack(text, known, afterSession + 1) };
}

/** The event as it was recorded. */
export function eventIn({ seq, version, body }: Link): JournalEvent {
  refuseNewerFormat(version);
  const event = parseEvent(body);
  if (!event) throw new UserError(`Entry ${seq} of the journal is damaged. Run "trueforge-bridge verify".`);
  return event;
}

export function toEntry(stored: StoredEntry): Entry {
  const link = toLink(stored);
  return { seq: link.seq, hash: link.hash, event: withSource(eventIn(link)) };
}
