// What erasing does to a field, by its name, at any depth of any event. Text in a field that is not listed here is
// removed, so a new kind of event or a new field gives nothing away until someone decides that it may stay.
import { isObject } from '../../policy/call.js';

export const ERASED = '[ERASED]';
/** No call has this hash, so no approval or denial of an erased call can match another. */
const NO_HASH = '0'.repeat(64);

const names = (list: string): ReadonlySet<string> => new Set(list.split(/\s+/));

/** The bridge's own words, times and hashes, and what limits count. They are never changed. */
const FIXED = names(`event at before source decision code outcome status type api enforcementAction settled_by via role
  scope period effect kind where tier selector severity basis resolution_status actions injection workspace
  hash head key_hash policy_hash servers_hash erased_hash public_key signature hold_id claim_id owner finding_id
  incident_id gate_decision_id limit per amount`);

/** What ties a session's entries together. */
export const IDS = names(`session_id turn_id next_turn_id thread_id parent_thread_id source_event_id tool_call_id
  targets calls trace_id traceId paired_with run_id`);

/** These stay, like ids, unless they hold the very text that is being erased. `name` is a person's only in `by` and the like. */
const LABELS = names('agent server tool rule_id harnessType requestedModel actualModelRouted subject name');

export const PERSONS = names('user member key groups');

export const isFixed = (field: string): boolean => FIXED.has(field) || field.endsWith('_at');

export const outlastsErasure = (field: string): boolean => isFixed(field) || IDS.has(field) || LABELS.has(field);

export type TextChange = (text: string, field: string) => string;

/** A copy with each text changed, which is told the name of its field. It is the value itself if nothing changes. */
export function mapText<Value>(value: Value, change: TextChange, field = ''): Value {
  if (typeof value === 'string') return change(value, field) as Value;
  if (!isObject(value) && !Array.isArray(value)) return value;
  let copy: Record<string, unknown> | undefined;
  for (const [key, item] of Object.entries(value)) {
    // Arguments have field names of their own, and are only ever removed whole.
    if (field === '' && key === 'input') continue;
    const changed: unknown = mapText(item, change, Array.isArray(value) ? field : key);
    if (changed !== item)
      (copy ??= (Array.isArray(value) ? [...value] : { ...value }) as typeof copy & {})[key] = changed;
  }
  return (copy as Value | undefined) ?? value;
}

/** An event with no arguments, no hash of them, and no text but in the fields for which `stays`. Its shape is the same. */
export function stripped<Event extends object>(event: Event, stays: (text: string, field: string) => boolean): Event {
  const rest = mapText(event, (text, field) => {
    if (field === 'input_hash') return NO_HASH;
    return outlastsErasure(field) || stays(text, field) ? text : ERASED;
  });
  if (!('input' in rest) || rest.input === ERASED) return rest;
  const { keyed_hash, ...call } = rest as Event & { keyed_hash?: true };
  return { ...(call as Event), input: ERASED };
}

/** What views and sessions are carried over from: they need to know whose call it was, and not what it said. */
export const withoutArguments = <Event extends object>(event: Event): Event =>
  stripped(event, (_text, field) => PERSONS.has(field));
