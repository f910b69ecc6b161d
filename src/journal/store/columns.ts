import { hash } from 'node:crypto';
import { qualifiedName } from '../../policy/call.js';
import { type JournalEvent, sessionOf } from '../events.js';
import type { EntryFilter } from '../journal.js';
import type { FilterColumns } from './schema.js';

/** Far below the 2,704 bytes that PostgreSQL can index. */
const LONGEST_TEXT = 400;

/** What every approval writes. Leaving these out of an index makes it nearly free. */
const ROUTINE: readonly string[] = ['verdict', 'intent', 'delivery', 'finished'] satisfies JournalEvent['event'][];

/**
 * Outside text as a key that both databases can store and index: it has no NUL or lone surrogate, and is short.
 * Ordinary names are unchanged, and different texts stay different.
 */
export function columnText(text: string): string {
  const escaped = JSON.stringify(text).slice(1, -1);
  return escaped.length > LONGEST_TEXT ? `\\#${hash('sha256', escaped)}` : escaped;
}

const textColumn = (value: unknown): string | null => (typeof value === 'string' ? columnText(value) : null);

export function filterColumns(event: JournalEvent): FilterColumns {
  const isCall = 'tool' in event && 'server' in event;
  const kind = textColumn(event.event) ?? '';
  const decision = event.event === 'verdict' ? textColumn(event.decision) : null;
  return {
    event: kind,
    session_id: textColumn(sessionOf(event)) ?? '',
    at: Date.parse(event.at),
    tool: 'tool' in event ? textColumn(event.tool) : null,
    qualified_tool: isCall ? textColumn(qualifiedName(event)) : null,
    decision,
    topic: !ROUTINE.includes(kind) ? kind : decision === 'allow' ? null : decision,
  };
}

/** The topics that cover everything a filter can match, unless it can match routine entries. */
export function topicsOf({ events, decision }: EntryFilter): readonly string[] | undefined {
  if (decision !== undefined && decision !== 'allow') return [decision];
  return events?.some((kind) => ROUTINE.includes(kind)) ? undefined : events;
}
