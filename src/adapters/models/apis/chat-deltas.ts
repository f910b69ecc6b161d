import { isObject } from '../../../policy/call.js';
import { type Json, objectOf, objectsOf, textOf } from '../json.js';

/** Fields that are sent whole, though perhaps many times. */
const NOT_PIECES = new Set(['role', 'id', 'type', 'name']);

/** Adds a delta to what has come so far: text and lists grow, and anything else is replaced. */
export function accumulate(whole: Json, delta: Json): void {
  for (const [key, piece] of Object.entries(delta)) {
    if (piece === null || key === '__proto__') continue;
    const soFar = whole[key];
    if (NOT_PIECES.has(key)) whole[key] = piece || soFar;
    else if (typeof piece === 'string' && typeof soFar === 'string') whole[key] = soFar + piece;
    else if (Array.isArray(piece) && Array.isArray(soFar)) for (const item of piece) soFar.push(item);
    else if (isObject(piece) && isObject(soFar)) accumulate(soFar, piece);
    else whole[key] = piece;
  }
}

/** The tool calls of one streamed message. */
export class CallDeltas {
  readonly calls: Json[] = [];
  /** False if clients could put these deltas together in different ways, so that they must be sent whole calls. */
  isRegular = true;
  readonly #byIndex = new Map<unknown, Json>();

  add(deltas: unknown): void {
    for (const { index, ...delta } of objectsOf(deltas)) {
      const known = this.#byIndex.get(index);
      const id = textOf(delta.id);
      const name = textOf(objectOf(delta.function ?? delta.custom).name);
      // Some compatible servers give every call the same index, or none.
      const isAnother = name !== undefined && (id === undefined ? index === undefined : id !== known?.id);
      if (known && !isAnother) {
        this.isRegular &&= name === undefined && id === undefined;
        accumulate(known, delta);
      } else {
        this.isRegular &&= index === this.calls.length && name !== undefined;
        this.#byIndex.set(index, delta);
        this.calls.push(delta);
      }
    }
  }
}
