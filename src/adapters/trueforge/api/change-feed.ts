import { LRUCache } from 'lru-cache';
import type { SessionSummary, TrueForge } from './client.js';

/** Rows are stamped when their transaction starts, so one may appear behind newer ones for about this long. */
const OVERLAP_MS = 2000;
const MOST_REMEMBERED = 500_000;
const REST_MS = { shortest: 25, longest: 100 };
/** A server counts as in use for this long after a change. */
const IN_USE_MS = 60_000;
/** So that polling takes about a tenth of a busy server's time, or ours. */
const REST_PER_POLL = 10;

/** Reads the sessions list, which is ordered by `updated_at`, as a feed of changes. */
export class ChangeFeed {
  /** A session that is forgotten is only reported once more. */
  readonly #stamps = new LRUCache<string, number>({ maxSize: MOST_REMEMBERED, sizeCalculation: () => 1 });
  /** The newest stamp as of the last poll. */
  #newest: number | undefined;
  /** The newest stamps as of the last two long polls. A long poll goes back to the older, and so finds late rows. */
  #marks: number[] = [];
  #longPollAt = 0;
  #polledAt = 0;
  #changedAt = -Infinity;

  constructor(private readonly trueforge: Pick<TrueForge, 'sessions'>) {}

  /** What changed since the last poll. The first poll reads one page, as all before it is the sweep's work. */
  async poll(now: number): Promise<SessionSummary[]> {
    this.#polledAt = now;
    const isLong = now >= this.#longPollAt;
    const floor = (isLong ? this.#marks[0] : this.#newest) ?? Infinity;
    const rows: SessionSummary[] = [];
    let pageToken: string | undefined;
    do {
      const { items, next } = await this.trueforge.sessions(pageToken);
      rows.push(...items);
      const last = items.at(-1);
      // Sessions can share a stamp, so one that equals the floor ends the poll only if it is no news.
      const reachedFloor = !last || last.updatedAt < floor || (last.updatedAt === floor && !this.#isNews(last));
      pageToken = reachedFloor ? undefined : next;
    } while (pageToken !== undefined);

    // Nothing is remembered until every page is in, or a failed poll would lose changes.
    const changes = this.#remember(rows);
    if (changes.length > 0 && this.#newest !== undefined) this.#changedAt = now;
    this.#newest = rows[0]?.updatedAt ?? -Infinity;
    if (isLong) {
      this.#marks = [...this.#marks, this.#newest].slice(-2);
      this.#longPollAt = now + OVERLAP_MS;
    }
    return changes;
  }

  /** How long to wait, now that a poll has ended. A server that is in use and quick to answer is polled sooner. */
  restMs(now: number): number {
    if (now - this.#changedAt > IN_USE_MS) return REST_MS.longest;
    return Math.min(REST_MS.longest, Math.max(REST_MS.shortest, REST_PER_POLL * (now - this.#polledAt)));
  }

  /** The rows of a sweep that no poll has reported, or will. */
  missedOf(rows: readonly SessionSummary[]): SessionSummary[] {
    const [polledFrom = -Infinity] = this.#marks;
    return this.#remember(rows.filter(({ updatedAt }) => updatedAt <= polledFrom));
  }

  /** Notes these rows, and gives back those that are news. */
  #remember(rows: readonly SessionSummary[]): SessionSummary[] {
    return rows.filter((row) => this.#isNews(row) && this.#stamps.set(row.id, row.updatedAt));
  }

  #isNews({ id, updatedAt }: SessionSummary): boolean {
    return this.#stamps.get(id) !== updatedAt;
  }
}
