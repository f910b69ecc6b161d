import type { LogCount } from '../../service/api/replies.js';
import { get, type Query } from './api.js';

/** Counting stops going back at this many. */
const ENOUGH = 10_000;

export interface Tally {
  readonly total: number;
  /** There are more, further back. */
  readonly isPartial: boolean;
}

/** Makes a function that counts a search's matches. Each time after the first, it reads only what is new. */
export function counter(query: Query): (wanted: () => boolean) => Promise<Tally> {
  let known = { total: 0, isPartial: false, seq: 0 };
  return async (wanted) => {
    const asked = { ...query, after: known.seq };
    let stretch = await get<LogCount>('log/count', asked);
    const { seq } = stretch;
    let added = stretch.count;
    while (stretch.next && added < ENOUGH && wanted()) {
      stretch = await get<LogCount>('log/count', { ...asked, before: stretch.next });
      added += stretch.count;
    }
    return (known = { total: known.total + added, isPartial: known.isPartial || Boolean(stretch.next), seq });
  };
}
