import { isObject } from '../../policy/call.js';
import { parseJson } from '../../util/json.js';
import { refuseRemains } from './json-scanner.js';
import type { Place } from './place.js';

export type RawEvent = Record<string, unknown> & { type: string };

/** An event as it was saved, with what its wrappers said of it. */
export interface Item {
  readonly raw: RawEvent;
  readonly place: Place;
  readonly sessionId: string | undefined;
  readonly turnId: string | undefined;
}

export interface Unwrapped {
  readonly items: Item[];
  /** The events came in a list, which may run either way. */
  listed: boolean;
  /** The last session named, perhaps by a line that holds no event. */
  sessionId: string | undefined;
}

export const DELTA = 'model.message.delta';

const EVENT_TYPE = /^(turn|model|tool|thread|user|mcp|sandbox)\./;
const WRAPPER_KEYS = ['data', 'event', 'events'];
const CAMEL_CASE = /^[a-z][a-z\d]*[A-Z]/;
/** These hold a model's or a tool's own data, whose keys are not TrueForge's to spell. */
const VERBATIM_KEYS = new Set(['arguments', 'content']);
/** Deeper than any wrapping, and than any field of an event that is read. */
const MAX_DEPTH = 8;

export const textOf = (value: unknown): string | undefined =>
  typeof value === 'string' && value !== '' ? value : undefined;

/** TrueForge's SDK gives camelCase keys, where the wire has snake_case. */
function respellKeys(value: unknown, depth: number): void {
  if (typeof value !== 'object' || value === null || depth > MAX_DEPTH) return;
  const fields = value as Record<string, unknown>;
  for (const key of Object.keys(fields)) {
    if (!VERBATIM_KEYS.has(key)) respellKeys(fields[key], depth + 1);
    if (!CAMEL_CASE.test(key)) continue;
    fields[key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)] ??= fields[key];
    delete fields[key];
  }
}

/** An SSE client hands over a frame's data as text, and people save it so. */
function decoded(value: unknown, place: Place): unknown {
  if (typeof value !== 'string' || !value.startsWith('{')) return value;
  return parseJson(value) ?? refuseRemains(value, place);
}

/** Finds the events in a JSON value: itself, a list's members, or what is under `data`, `event` or `events`. */
export function unwrap(root: unknown, place: Place, sessionId: string | undefined): Unwrapped {
  const found: Unwrapped = { items: [], listed: false, sessionId };

  function visit(value: unknown, outerTurnId: string | undefined, depth: number): void {
    if (depth > MAX_DEPTH) return;
    const before = found.items.length;
    if (Array.isArray(value)) {
      for (const member of value) visit(member, outerTurnId, depth + 1);
      found.listed ||= found.items.length > before;
    } else if (isObject(value)) {
      found.sessionId = textOf(value.session_id ?? value.sessionId) ?? found.sessionId;
      const turnId = textOf(value.turn_id ?? value.turnId) ?? outerTurnId;
      for (const key of WRAPPER_KEYS) visit(decoded(value[key], place), turnId, depth + 1);
      if (found.items.length > before || !EVENT_TYPE.test(textOf(value.type) ?? '')) return;
      respellKeys(value, 0);
      found.items.push({ raw: value as RawEvent, place, sessionId: found.sessionId, turnId });
    }
  }

  visit(root, undefined, 0);
  return found;
}

/** The ids of the messages whose calls a request for approval, or for a reply, is about. */
export function sourcesOf({ tool_calls }: RawEvent): unknown[] {
  return Array.isArray(tool_calls) ? tool_calls.flatMap((call) => (isObject(call) && call.source_event_id) || []) : [];
}
