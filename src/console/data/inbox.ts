import type { Halt } from '../../journal/control-events.js';
import type { Verdict } from '../../journal/events.js';
import { type Inbox, INBOX_SIZE } from '../../service/api/replies.js';
import { get } from './api.js';

/** Past this, a silent bridge is taken to be down, and the page says that it may be out of date. */
const PATIENCE_MS = 10_000;

export type Hold = Verdict & { readonly hold_id: string };

export interface Waiting {
  readonly total: number;
  /** The oldest, and then the one that was asked for if it is further back. */
  readonly holds: readonly Hold[];
  readonly askedFor?: string;
  readonly halts: readonly Halt[];
}

/** Makes a reader of the inbox, which is sent each hold's verdict only once. */
export function inboxReader(): (id?: string) => Promise<Waiting> {
  let latest = new Map<number, Verdict | undefined>();
  return async (id) => {
    const known = latest;
    const { total, oldest, named, halts } = await get<Inbox>(
      'inbox',
      { after: Math.max(0, ...known.keys()), id },
      PATIENCE_MS,
    );
    const verdicts = new Map(oldest.map(({ seq, verdict }) => [seq, verdict ?? known.get(seq)]));
    // One is missing if the bridge has come back on another journal. The next read then starts afresh.
    latest = [...verdicts.values()].every(Boolean) ? verdicts : new Map<number, Verdict>();
    return { total, holds: [...verdicts.values(), named].filter(Boolean) as Hold[], askedFor: id, halts };
  };
}

/** Rows are only ever added, and at the end, so that none moves under the pointer. */
export function withArrivals(rows: readonly Hold[], holds: readonly Hold[]): readonly Hold[] {
  return [...new Map([...rows, ...holds].map((hold) => [hold.hold_id, hold])).values()].slice(0, INBOX_SIZE);
}
