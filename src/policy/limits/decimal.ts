import { splitNumber } from 'lossless-json';

const PLACES = 18;
const ONE = 10n ** BigInt(PLACES);

/** An amount in units of 10⁻¹⁸, so that 0.1 and 0.2 add up to 0.3. */
export type Decimal = bigint;

/** Reads a number that is not negative, as JavaScript prints it. What is finer than a unit is rounded up. */
export function decimalOf(text: string): Decimal {
  const [mantissa = '', exponent = 0] = text.split('e');
  const [whole = '', fraction = ''] = mantissa.split('.');
  const digits = BigInt(whole + fraction);
  const shift = PLACES + Number(exponent) - fraction.length;
  const scale = 10n ** BigInt(Math.abs(shift));
  return shift >= 0 ? digits * scale : (digits + scale - 1n) / scale;
}

/** More than any finite double has before its point, with all the places of a unit. */
const MOST_DIGITS = 400;

/** Reads a JSON number of any length, in bounded time. Undefined if it is negative. */
export function decimalOfJson(text: string): Decimal | undefined {
  const { sign, digits, exponent } = splitNumber(text);
  const kept = digits.length > MOST_DIGITS ? `${digits.slice(0, MOST_DIGITS)}1` : digits;
  return sign === '-' ? undefined : decimalOf(`0.${kept}e${Math.max(exponent + 1, -PLACES)}`);
}

export function decimalText(amount: Decimal): string {
  const fraction = (amount % ONE).toString().padStart(PLACES, '0').replace(/0+$/, '');
  return `${amount / ONE}${fraction && `.${fraction}`}`;
}
