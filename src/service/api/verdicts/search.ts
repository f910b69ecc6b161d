// Searches what people are shown of a call, and not the JSON that it is stored as.
import type { JournalEvent } from '../../../journal/events.js';
import { qualifiedName } from '../../../policy/call.js';
import { argumentsLine } from '../../../util/call-line.js';
import { ExactNumber, stringifyJson } from '../../../util/json.js';
import { printable, toolLabel } from '../../../util/printable.js';

function* stringsIn(value: unknown): Generator<string> {
  if (typeof value === 'string') yield value;
  else if (typeof value === 'object' && value !== null && !(value instanceof ExactNumber))
    for (const item of Object.values(value)) yield* stringsIn(item);
}

function* shownOf(event: JournalEvent): Generator<string | null | undefined> {
  if (event.event !== 'verdict' && event.event !== 'observed') return;
  const { input, agent, user, member, session_id } = event;
  yield* [`${toolLabel(event)} ${argumentsLine(input)}`, qualifiedName(event), agent, user, member, session_id];
  const judgement = event.event === 'verdict' ? event : event.judged;
  for (const note of [judgement, ...(judgement?.warnings ?? []), ...(judgement?.shadow ?? [])])
    yield* [note?.rule_id, note?.reason];
  if (event.event === 'verdict') yield event.hold_id;
  yield stringifyJson(input);
  yield* stringsIn(input);
}

/** A list cuts long text with an ellipsis, which may be copied with it. */
const soughtIn = (search: string): string => search.trim().replace(/^…|…$/g, '').toLowerCase();

/** In any letter case. A hidden character is also found by the way that it is spelled out. */
export function anyHolds(texts: Iterable<string | null | undefined>, search: string): boolean {
  const sought = soughtIn(search);
  for (const text of texts) {
    if (text?.toLowerCase().includes(sought)) return true;
    if (text && sought.includes('\\u') && printable(text).toLowerCase().includes(sought)) return true;
  }
  return false;
}

export const isFound = (event: JournalEvent, search: string): boolean => anyHolds(shownOf(event), search);

/** A word that the stored form of every match must hold, so that the store can pass over most entries. */
export function storedWord(search: string): string | undefined {
  const words =
    soughtIn(search)
      .replace(/\\u[\da-f]{0,4}/g, ' ')
      .match(/[a-z\d]+/g) ?? [];
  return words.filter((word) => !'mcp'.includes(word)).sort((a, b) => b.length - a.length)[0];
}
