import { types } from 'node:util';
import { messageOf } from '../../util/errors.js';
import { isObject, type ToolInput } from '../../policy/call.js';
import { MAX_COMMAND_BYTES, MAX_DEPTH, MAX_JSON_BYTES } from './limits.js';
import { ExactNumber, stringifyJson } from '../../util/json.js';

/** Why an input cannot be put to the rules. */
export class InputFault extends Error {
  constructor(
    readonly code: 'UNREADABLE_CALL' | 'COMMAND_TOO_LARGE',
    message: string,
  ) {
    super(message);
  }
}

export const unreadable = (cause: string): InputFault =>
  new InputFault('UNREADABLE_CALL', `The call could not be read: ${cause}`);

const tooLarge = (cause: string): InputFault =>
  new InputFault('COMMAND_TOO_LARGE', `The call is too large to judge: ${cause}. Split it into smaller calls.`);

const tooMuchJson = (): InputFault => tooLarge(`its arguments are over ${MAX_JSON_BYTES / 2 ** 20} MiB of JSON`);

const hidden = (what: string): InputFault =>
  unreadable(`its arguments hold ${what}, which JSON would hide from rules.`);

/** A UTF-16 unit takes at most three bytes, so short text needs no counting. */
const exceeds = (text: string, bytes: number): boolean => text.length * 3 > bytes && Buffer.byteLength(text) > bytes;

/** Asks for no particular `Object.prototype`, since input may come from another realm. */
export function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Schemas often coerce text to these two, and their JSON says all that they hold. */
export const isTextual = (value: object): value is Date | URL =>
  (types.isDate(value) || value instanceof URL) && Object.keys(value).length === 0;

/**
 * Throws unless JSON would show all of `value`, and returns what is left of `room`. It charges less than the JSON
 * will take, and is only there to stop a huge input before it is serialised.
 */
function inspect(value: unknown, room: number, ancestors: object[]): number {
  if (room < 0) throw tooMuchJson();
  if (typeof value === 'string') return room - value.length - 1;
  if (value instanceof ExactNumber) return inspect(Number(value), room - value.digits.length + 1, ancestors);
  if (typeof value === 'number' && !Number.isFinite(value)) throw hidden(`the number ${value}`);
  if (typeof value === 'bigint' || typeof value === 'function' || typeof value === 'symbol') {
    throw hidden(`a ${typeof value}`);
  }
  if (typeof value !== 'object' || value === null) return room - 1;

  if (ancestors.includes(value)) throw unreadable('its arguments refer to themselves.');
  if (ancestors.length === MAX_DEPTH) throw tooLarge(`its arguments nest more than ${MAX_DEPTH} levels deep`);
  const isList = Array.isArray(value);
  if (!isList && !isPlain(value)) {
    if (ancestors.length > 0 && isTextual(value)) return room - 1;
    throw hidden(`an instance of ${value.constructor.name || 'a class'}`);
  }
  if (typeof (value as ToolInput).toJSON === 'function') throw hidden('a toJSON method');

  ancestors.push(value);
  if (isList) {
    for (const item of value) room = inspect(item, room, ancestors);
  } else {
    const keys = Object.keys(value);
    if (Object.getOwnPropertyNames(value).length > keys.length) throw hidden('a property that is not enumerable');
    for (const key of keys) room = inspect((value as ToolInput)[key], room - key.length, ancestors);
  }
  ancestors.pop();
  return room - 1;
}

function checkCommands({ command, cmd, script }: ToolInput): void {
  for (const line of [command, cmd, script]) {
    const text = Array.isArray(line) ? line.filter((word) => typeof word === 'string').join(' ') : line;
    if (typeof text === 'string' && exceeds(text, MAX_COMMAND_BYTES)) {
      throw tooLarge(`its command is over ${MAX_COMMAND_BYTES / 1024} KiB`);
    }
  }
}

function kindOf(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  return Array.isArray(value) ? 'an array' : `a ${value instanceof ExactNumber ? 'number' : typeof value}`;
}

/** The input with the JSON that rules see, or the reason why there is none to trust. */
export function readInput(input: unknown): { input: ToolInput; json: string } | InputFault {
  try {
    if (!isObject(input)) return unreadable(`its arguments must be a JSON object, not ${kindOf(input)}.`);
    if (inspect(input, MAX_JSON_BYTES, []) < 0) return tooMuchJson();
    const json = stringifyJson(input);
    if (exceeds(json, MAX_COMMAND_BYTES)) checkCommands(input);
    return exceeds(json, MAX_JSON_BYTES) ? tooMuchJson() : { input, json };
  } catch (error) {
    return error instanceof InputFault ? error : unreadable(`reading its arguments threw (${messageOf(error)}).`);
  }
}
