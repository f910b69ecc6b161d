// A batch of rows is bounded by their number, which says nothing of their size. So a query leaves large records out,
// and they are fetched a few at a time.
import { type RawBuilder, sql } from 'kysely';
import { RECORD, type StoredEntry } from './stored.js';

const SMALL_BYTES = sql.lit(4096);
const PART_BYTES = 2 ** 20;

/** Empty for a large row. Neither database reads a value to tell its length. */
export const SMALL_RECORD: RawBuilder<unknown> = sql`case when octet_length(body) > ${SMALL_BYTES} then '' else ${RECORD} end`;
export const LARGE_BYTES = sql<
  number | null
>`case when octet_length(body) > ${SMALL_BYTES} then octet_length(body) end`;

export interface Sized extends StoredEntry {
  readonly large: number | null;
}

/** Splits rows so that each part's large records take about a megabyte. There is always one part. */
export function partsOf<Row extends Sized>(rows: readonly Row[]): Row[][] {
  const parts: Row[][] = [[]];
  let bytes = 0;
  for (const row of rows) {
    if (bytes >= PART_BYTES) {
      parts.push([]);
      bytes = 0;
    }
    parts.at(-1)!.push(row);
    bytes += row.large ?? 0;
  }
  return parts;
}

/** Puts each large row's whole self in its place. One that has been archived meanwhile is left out. */
export async function withLargeRows<Row extends StoredEntry>(
  part: (Row & Sized)[],
  fetch: (seqs: number[]) => Promise<Row[]>,
): Promise<Row[]> {
  const seqs = part.filter(({ large }) => large !== null).map(({ seq }) => seq);
  if (seqs.length === 0) return part;
  const whole = new Map((await fetch(seqs)).map((row) => [row.seq, row]));
  return part.flatMap((row) => (row.large === null ? row : (whole.get(row.seq) ?? [])));
}
