import { BehaviorSubject } from 'rxjs';
import type { ListedHold } from '../../core/holds/controls.js';
import type { Halt } from '../../journal/control-events.js';
import type { Verdict } from '../../journal/events.js';
import { type Inbox, INBOX_SIZE } from '../../service/api/replies.js';
import { get } from './api.js';

/** Past this, a silent bridge is taken to be down, and the page says that it may be out of date. */
const PATIENCE_MS = 10_000;

const SILENT_MS = 3000;

/** True from when the bridge is slow to answer until it does. A frozen one closes no connection, so nothing fails. */
export const isSilent = new BehaviorSubject(false);

export type Hold = ListedHold & { readonly hold_id: string };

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
    const watch = setTimeout(() => isSilent.next(true), SILENT_MS);
    const query = { after: Math.max(0, ...known.keys()), id };
    const { total, oldest, named, halts } = await get<Inbox>('inbox', query, PATIENCE_MS).finally(() =>
      clearTimeout(watch),
    );
    isSilent.next(false);
    const verdicts = new Map(oldest.map(({ seq, verdict }) => [seq, verdict ?? known.get(seq)]));
    // One is missing if the bridge has come back on another journal. The next read then starts afresh.
    latest = [...verdicts.values()].every(Boolean) ? verdicts : new Map<number, Verdict>();
    const holds = oldest.map(({ seq, approvals }) => verdicts.get(seq) && { ...verdicts.get(seq), approvals });
    return { total, holds: [...holds, named].filter(Boolean) as Hold[], askedFor: id, halts };
  };
}

/** Rows are only ever added, and at the end, so that none moves under the pointer. */
export function withArrivals(rows: readonly Hold[], holds: readonly Hold[]): readonly Hold[] {
  return [...new Map([...rows, ...holds].map((hold) => [hold.hold_id, hold])).values()].slice(0, INBOX_SIZE);
}
