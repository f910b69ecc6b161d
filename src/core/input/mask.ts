import { isCardNumber } from '../../scanning/secrets/check-digits.js';
import { MAX_DEPTH, MAX_JSON_BYTES } from './limits.js';
import { CREDENTIAL, maskText, maskValue, PII } from '../../scanning/secrets/mask-text.js';
import { isPlain, isTextual } from './read.js';
import { SECRET_FLAG, SECRET_KEY } from '../../scanning/secrets/secret-patterns.js';
import { ExactNumber } from '../../util/json.js';

export { maskText };

const CUT = '[CUT]';
export const UNREADABLE = '[UNREADABLE]';

/** A cut can leave too little of a secret to recognise, so this much more goes with it. */
const CUT_MARGIN = 256;

/** The first `length` UTF-16 units, without splitting a character. */
export const cutText = (text: string, length: number): string =>
  text.length <= length ? text : text.slice(0, length).replace(/[\ud800-\udbff]$/, '');

const maskCookies = (text: string): string => maskText(`cookie:${text}`).slice('cookie:'.length);

type Mask = (text: string) => string;

/** One walk over an input, which copies it as plain JSON. It has room for any input that the gate would judge. */
class MaskedCopy {
  changed = false;
  private room = MAX_JSON_BYTES;
  private readonly ancestors: object[] = [];

  of(value: unknown, mask: Mask): unknown {
    this.room -= 1;
    if (typeof value === 'string') return this.text(value, mask);
    if (typeof value === 'number') return this.number(value, mask);
    if (typeof value === 'boolean' || value === null || value === undefined) return value;
    if (typeof value !== 'object') return this.instead(UNREADABLE);
    const isCut = this.ancestors.length === MAX_DEPTH || this.ancestors.includes(value);

    this.ancestors.push(value);
    try {
      if (value instanceof ExactNumber) return this.number(value, mask);
      if (isCut) return this.instead(CUT);
      if (Array.isArray(value)) return this.list(value, mask);
      if (isPlain(value)) return this.record(value as Record<string, unknown>, mask);
      return isTextual(value) ? this.of(value.toJSON(), mask) : this.instead(UNREADABLE);
    } catch {
      return this.instead(UNREADABLE);
    } finally {
      this.ancestors.pop();
    }
  }

  private instead(placeholder: string): string {
    this.changed = true;
    return placeholder;
  }

  private text(text: string, mask: Mask): string {
    const room = Math.max(0, this.room);
    this.room -= text.length;
    if (text.length > room) {
      const start = mask(text.slice(0, room));
      return this.instead(cutText(start, Math.max(0, start.length - CUT_MARGIN)) + CUT);
    }
    const masked = mask(text);
    return masked === text ? text : this.instead(masked);
  }

  private number(value: number | ExactNumber, mask: Mask): number | ExactNumber | string {
    const size = Number(value);
    if (!Number.isFinite(size)) return this.instead(UNREADABLE);
    if (value instanceof ExactNumber && (this.room -= value.digits.length - 1) < 0) return this.instead(CUT);
    if (mask === maskValue) return this.instead(CREDENTIAL);
    return size > 1e13 && /^\d{14,19}$/.test(String(value)) && isCardNumber(String(value)) ? this.instead(PII) : value;
  }

  private list(items: unknown[], mask: Mask): unknown[] {
    const copy: unknown[] = [];
    let previous: unknown;
    for (const item of items) {
      if (this.room <= 0) return [...copy, this.instead(CUT)];
      const afterFlag = typeof previous === 'string' && SECRET_FLAG.test(previous);
      copy.push(this.of(item, afterFlag && typeof item === 'string' && !item.startsWith('-') ? maskValue : mask));
      previous = item;
    }
    return copy;
  }

  private record(fields: Record<string, unknown>, mask: Mask): Record<string, unknown> {
    const copy: Record<string, unknown> = {};
    let count = 0;
    for (const key of Object.keys(fields)) {
      if (this.room <= 0) return { ...copy, [CUT]: this.instead(CUT) };
      count += 1;
      const masked = this.text(key, maskText);
      // Two secrets used as keys get the same placeholder, and neither field may be lost.
      const name = Object.hasOwn(copy, masked) ? `${masked}#${count}` : masked;
      const value = this.of(fields[key], maskFor(key, fields) ?? mask);
      if (name !== '__proto__') copy[name] = value;
      else Object.defineProperty(copy, name, { value, enumerable: true, writable: true, configurable: true });
    }
    return copy;
  }
}

/** A field is named by its key, or by its neighbour in the common `{ name, value }` pair. */
function maskFor(key: string, fields: Record<string, unknown>): Mask | undefined {
  const name = key === 'value' ? (fields.name ?? fields.key) : key;
  if (typeof name !== 'string') return undefined;
  if (SECRET_KEY.test(name)) return maskValue;
  return /cookies?$/i.test(name) ? maskCookies : undefined;
}

/**
 * A copy of any input that is safe to keep and to show: plain JSON with no secrets, cut to the gate's limits.
 * `masked` says whether it differs from the original. It never throws.
 */
export function maskInput(input: unknown): { input: unknown; masked: boolean } {
  const copy = new MaskedCopy();
  return { input: copy.of(input, maskText) ?? null, masked: copy.changed };
}
