// What erasing does to the state of a view that was carried over an archive. That has no arguments, but in the events
// which it keeps whole. As in events, text goes unless it is known that it must stay, so a new view gives nothing away.
import { isObject } from '../../policy/call.js';
import { ERASED, isFixed, PERSONS } from './fields.js';

export interface StateErasing {
  readonly redact: (text: string) => string;
  readonly eraseEvent: (event: object) => object;
  /** The session that loses all its details. */
  readonly session: string | undefined;
  readonly keepsIds: boolean;
}

/** Rules about order, and pins, go by the names of tools. */
const STAYING = ['tool', 'server', 'step', 'steps', 'input_hash'];
/** These are names even if they are only digits. */
const NAMES = ['member', 'user', 'groups', 'name', 'agent', 'model', 'session_id', 'refusal'];
/** A sum, a date or a hash, in which a match is by chance. */
const FIGURE = /^([\d.-]+|[\da-f]{16,})$/;
/** The keys under which views keep an account, a model or a call. A member's has its workspace too, which must stay. */
const NAMED_KEY = /^((?:member|key|model|id)\W)([^]*?)( of workspace \S+)?$/;
/** A key that is made of names and ids. Any other is a field of the view, a hash or a date. */
const COMPOUND_KEY = /^[:[]|\//;

function remainsOfText(text: string, field: string, { redact, keepsIds }: StateErasing): string {
  if (isFixed(field) || STAYING.includes(field)) return text;
  const isName = NAMES.includes(field) || (!keepsIds && (field === 'key' || !FIGURE.test(text)));
  return isName ? redact(text) : text;
}

function remainsOfKey(key: string, item: unknown, { redact, keepsIds }: StateErasing): string {
  if (keepsIds || (isObject(item) && 'pinned_at' in item)) return key;
  const [, kind, name, workspace = ''] = NAMED_KEY.exec(key) ?? [];
  if (name !== undefined) return kind + redact(name) + workspace;
  return COMPOUND_KEY.test(key) ? redact(key) : key;
}

export function remainsOfState(state: unknown, erasing: StateErasing, field = ''): unknown {
  if (typeof state === 'string') return remainsOfText(state, field, erasing);
  if (Array.isArray(state)) return state.map((item) => remainsOfState(item, erasing, field));
  if (!isObject(state)) return state;
  if (typeof state.event === 'string' && typeof state.at === 'string') return erasing.eraseEvent(state);
  const isOfSession = erasing.session !== undefined && state.session_id === erasing.session;
  return Object.fromEntries(
    Object.entries(state).map(([key, item]) => [
      remainsOfKey(key, item, erasing),
      isOfSession && PERSONS.has(key) && typeof item === 'string' ? ERASED : remainsOfState(item, erasing, key),
    ]),
  );
}
