import { compareNumber, splitNumber } from 'lossless-json';
import { ExactNumber } from '../../util/json.js';
import { isObject, type ToolInput } from '../call.js';

/** The double beside `value`, on the side that `direction` names. */
function neighbour(value: number, direction: number): number {
  if (value === 0) return direction * Number.MIN_VALUE;
  const bits = new BigInt64Array(Float64Array.of(value).buffer);
  bits[0]! += BigInt(direction * Math.sign(value));
  return new Float64Array(bits.buffer)[0]!;
}

function converted(value: unknown, fraction: (digits: string) => number): unknown {
  if (value instanceof ExactNumber) {
    if (!value.isWhole) return fraction(value.digits);
    const { sign, digits, exponent } = splitNumber(value.digits);
    return BigInt(sign + digits.padEnd(exponent + 1, '0'));
  }
  if (Array.isArray(value)) return value.map((item) => converted(item, fraction));
  if (!isObject(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, converted(item, fraction)]));
}

/**
 * An input as CEL can take it. A long whole number is an `int`, with every digit. A long fraction is one number to a tool
 * that rounds it and another to a tool that does not, so there is then a second reading, just beside the rounded one.
 */
export function readingsOf(input: ToolInput): ToolInput[] {
  let hasLongFraction = false;
  const rounded = converted(input, (digits) => ((hasLongFraction = true), Number(digits))) as ToolInput;
  const unrounded = (digits: string): number =>
    neighbour(Number(digits), compareNumber(digits, String(Number(digits))));
  return hasLongFraction ? [rounded, converted(input, unrounded) as ToolInput] : [rounded];
}
