import type { Halt } from '../../journal/control-events.js';
import type { Verdict } from '../../journal/events.js';
import type { List } from '../../server/input.js';
import { get } from './api.js';

/** The inbox takes in no more than this many. The rest follow as these are cleared. */
const MAX_ROWS = 200;

export type Hold = Verdict & { readonly hold_id: string };

export interface Waiting {
  /** Oldest first. */
  readonly holds: readonly Hold[];
  readonly halts: readonly Halt[];
}

async function allHolds(): Promise<Hold[]> {
  const holds: Hold[] = [];
  let before: number | undefined;
  do {
    const page: List<Hold> = await get('holds', { limit: 1000, before });
    holds.push(...page.data);
    before = page.next;
  } while (before);
  return holds.sort((a, b) => a.at.localeCompare(b.at));
}

export async function loadWaiting(): Promise<Waiting> {
  const [holds, halts] = await Promise.all([allHolds(), get<List<Halt>>('halts')]);
  return { holds, halts: halts.data };
}

/** Rows are only ever added, and at the end, so that none moves under the pointer. */
export function withArrivals(rows: readonly Hold[], holds: readonly Hold[]): readonly Hold[] {
  const listed = new Set(rows.map(({ hold_id }) => hold_id));
  return [...rows, ...holds.filter(({ hold_id }) => !listed.has(hold_id))].slice(0, MAX_ROWS);
}
