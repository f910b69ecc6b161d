import { hash } from 'node:crypto';
import { qualifiedName } from '../../policy/call.js';
import { type JournalEvent, sessionOf } from '../events.js';
import type { FilterColumns } from './schema.js';

/** What the first entry is chained to, and so the head of an empty journal. */
export const GENESIS_HASH = '0'.repeat(64);

export const entryHash = (previousHash: string, seq: number, version: number, body: string): string =>
  hash('sha256', `${previousHash}\n${seq}\n${version}\n${body}`);

export function filterColumns(event: JournalEvent): FilterColumns {
  const isCall = 'tool' in event;
  return {
    event: event.event,
    session_id: sessionOf(event) ?? '',
    at: Date.parse(event.at),
    tool: isCall ? event.tool : null,
    qualified_tool: isCall ? qualifiedName(event) : null,
    decision: 'decision' in event ? event.decision : null,
  };
}
