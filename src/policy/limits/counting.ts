import { spanMs } from '../../util/span.js';
import { type Expression, firstLine, readExpression } from '../conditions/expression.js';
import type { Budget } from '../patterns/budget.js';
import type { Facts } from '../rules/facts.js';

const LONGEST_WINDOW = '366d';

export interface Window {
  readonly text: string;
  readonly ms: number;
}

/** What a file's `per` and `window` say. */
export interface Counting {
  /** Absent means the session. */
  readonly per?: Expression | undefined;
  readonly window?: Window | undefined;
  /** One of the two is written, and cannot be read. */
  readonly isBroken: boolean;
}

export function readWindow(text: string): Window {
  const ms = spanMs(text);
  if (!ms) throw new Error(`"${text}" is not a length of time, such as 90s, 15m, 24h, 7d or 4w.`);
  if (ms > spanMs(LONGEST_WINDOW)!) throw new Error(`"${text}" is longer than ${LONGEST_WINDOW}.`);
  return { text, ms };
}

/** The expression of `per: all`. */
export const ALL = '"all"';

export function readPer(source: string): Expression | undefined {
  if (source === 'session') return undefined;
  let per: Expression;
  try {
    per = readExpression(source === 'all' ? ALL : source);
  } catch (cause) {
    throw new Error(`"${source}" is not session, all or a CEL expression: ${firstLine(cause)}`, { cause });
  }
  if (!/^(?:dyn|string|u?int|double|bool|list)\b/.test(per.type) || /map|google|Effects/.test(per.type))
    throw new Error(`"${source}" gives a ${per.type}, and not text, a number or a list of those.`);
  return per;
}

/** A model could get a fresh count by writing `"42"` for `42`, or `Ann` for `ann`, so those are one value. */
function normalized(value: unknown): string | null {
  if (value === null) return null;
  if (typeof value === 'string') return value.normalize('NFKC').trim().toLowerCase();
  if (typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean') return String(value);
  throw new Error('it is not text, a number or a list of those');
}

/** What a call is counted under. Throws if that cannot be told. */
export function perValue(per: Expression, facts: Facts, budget: Budget): string {
  // Calls whose user is not known share one count.
  const value = per.valueFor(facts, budget, { unknownUser: null });
  return JSON.stringify([value].flat(Infinity).map(normalized));
}
