import { z } from 'zod';
import { ApiError } from './api-error.js';

const MAX_PAGE_SIZE = 1000;

/** A list, newest first. It may be short, or even empty, and still have a `next`. */
export interface List<Item> {
  readonly data: readonly Item[];
  /** The `before` of the next page. Absent at the end. */
  readonly next?: number;
}

/** Checks a request's query, params or body, and refuses it with 400 and the cause. No body counts as `{}`. */
export function parse<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const result = schema.safeParse(input ?? {});
  if (result.success) return result.data;
  const causes = result.error.issues.map(({ path, message }) => [...path.slice(0, 1), message].join(': '));
  throw new ApiError(400, 'bad_request', `${causes.join('. ')}.`);
}

/** A name or an id. No store can look for a NUL. */
export const text = z
  .string()
  .min(1)
  .max(2000)
  .regex(/^[^\0]*$/, 'It holds a NUL character');

export const wholeNumber = (min: number, max: number): z.ZodType<number, string> =>
  z
    .string()
    .refine(
      (digits) => /^\d+$/.test(digits) && Number(digits) >= min && Number(digits) <= max,
      `Give a whole number from ${min} to ${max}`,
    )
    .transform(Number)
    .meta({ type: 'integer', minimum: min, maximum: max });

/** The number of a journal entry. */
export const seq = wholeNumber(0, 2 ** 31 - 1);

export const time = z.iso
  .datetime({ offset: true, error: 'Give an ISO time with a zone, such as 2026-11-14T09:00:00Z' })
  .transform((iso) => new Date(iso));

/** To spread into a query's schema. Make that a `z.strictObject`, so that a misspelt filter is not ignored. */
export const paging = { before: seq.optional(), limit: wholeNumber(1, MAX_PAGE_SIZE).default(100) };

export const period = { since: time.optional(), until: time.optional() };

export const traceQuery = z.strictObject({ ...paging, ...period, session: text.optional(), q: text.optional() });

/** One page of a list that is held in memory, in any order. */
export function pageOf<Item>(
  items: readonly Item[],
  seqOf: (item: Item) => number,
  { before = Infinity, limit }: { before?: number; limit: number },
): List<Item> {
  const older = items.filter((item) => seqOf(item) < before).sort((a, b) => seqOf(b) - seqOf(a));
  return { data: older.slice(0, limit), next: older.length > limit ? seqOf(older[limit - 1]!) : undefined };
}

/** The period of a query that has nothing else. It ends now, and is `defaultMs` long, unless the query says otherwise. */
export function periodIn(query: unknown, defaultMs: number): { since: Date; until: Date } {
  return periodOf(parse(z.strictObject(period), query), defaultMs);
}

export function periodOf(given: { since?: Date; until?: Date }, defaultMs: number): { since: Date; until: Date } {
  const { until = new Date(), since = new Date(until.getTime() - defaultMs) } = given;
  if (since > until) throw new ApiError(400, 'bad_request', 'since: It is later than the end of the period.');
  return { since, until };
}
