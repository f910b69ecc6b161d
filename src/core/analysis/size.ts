import { ExactNumber } from '../../util/json.js';
import type { Target } from '../call.js';
import { isPlain } from '../input/read.js';

/** The slowest calls to judge take about a millisecond for each thousand characters. */
const MOST_INLINE = 16_384;
/** What any call costs, in those characters. */
const EACH_CALL = 128;
/** Far past what is judged, and well within what the stack can walk. */
const DEEPEST = 1000;

/** About how long a value is as JSON. NaN if JSON would change it. */
function sizeOf(value: unknown, depth = 0): number {
  if (typeof value === 'string') return value.length + 2;
  if (typeof value === 'number') return Number.isFinite(value) ? 4 : NaN;
  if (typeof value === 'boolean' || value === null) return 4;
  if (value instanceof ExactNumber) return value.digits.length;
  if (typeof value !== 'object' || depth === DEEPEST) return NaN;
  let size = 2;
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length && size > 0; at++) size += sizeOf(value[at], depth + 1);
  } else if (isPlain(value)) {
    for (const key in value) {
      size += key.length + sizeOf((value as Record<string, unknown>)[key], depth + 1);
      if (!(size > 0)) break;
    }
  } else return NaN;
  return size;
}

/** Whether another thread would see the very same arguments. */
export const isPortable = ({ input }: Target): boolean => sizeOf(input) > 0;

/** Whether judging these calls in one go could keep others waiting. */
export function areLarge(calls: readonly Target[]): boolean {
  let size = 0;
  return calls.some(({ input }) => (size += EACH_CALL + (sizeOf(input) || 0)) > MOST_INLINE);
}
