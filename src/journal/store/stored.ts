import { isUtf8 } from 'node:buffer';
import { isObject } from '../../policy/call.js';
import { UserError } from '../../util/errors.js';
import { parseJson } from '../../util/json.js';
import { type JournalEvent, withSource } from '../events.js';
import type { Entry } from '../journal.js';
import type { StoredText } from './backend.js';
import { GENESIS_HASH } from './chain.js';
import { refuseNewerFormat } from './schema.js';

/** `record` is the hash followed by the body, as one value is much quicker to fetch than two. */
export interface StoredEntry {
  readonly seq: number;
  readonly version: number;
  readonly record: StoredText;
}

/** Empty, and so no JSON, if it is not UTF-8. */
export function textOf(stored: StoredText): string {
  if (typeof stored === 'string') return stored;
  return isUtf8(stored) ? Buffer.from(stored).toString() : '';
}

export function parseEvent(body: string): JournalEvent | undefined {
  const event = parseJson(body) as JournalEvent;
  return isObject(event) ? event : undefined;
}

export const bodyOf = ({ record }: StoredEntry): string => textOf(record).slice(GENESIS_HASH.length);

export function toEntry({ seq, version, record }: StoredEntry): Entry {
  refuseNewerFormat(version);
  const text = textOf(record);
  const event = parseEvent(text.slice(GENESIS_HASH.length));
  if (!event) throw new UserError(`Entry ${seq} of the journal is damaged. Run "trueforge-bridge verify".`);
  return { seq, hash: text.slice(0, GENESIS_HASH.length), event: withSource(event) };
}
