import type { IncomingHttpHeaders } from 'node:http';

/** The part of the limit that each kind of request leaves unspent, for the kinds that come after it here. */
const LEAVES = { gate: 0.05, reviews: 0.02, events: 0.01, rules: 0 };
export type Lane = keyof typeof LEAVES;

/** Intutic counts by the minute, so a later reset is a clock that disagrees with ours. */
const WINDOW_MS = 60_000;
const LONGEST_RETRY_AFTER_MS = 600_000;
const SHORTEST_WAIT_MS = 1000;
const RECHECK_MS = 50;

function numberIn(header: string | string[] | undefined): number | undefined {
  const value = Number.parseFloat(String(header));
  return value >= 0 ? value : undefined;
}

/** `X-RateLimit-Reset` is seconds from now on some servers, and an epoch time on others. */
function msUntilReset(reset: number, now: number): number {
  if (reset < 1e9) return reset * 1000;
  return (reset < 1e12 ? reset * 1000 : reset) - now;
}

/** `Retry-After` is seconds or a date. */
function msUntilRetry(header: string | undefined, now: number): number | undefined {
  const seconds = numberIn(header);
  return seconds === undefined ? Date.parse(header ?? '') - now || undefined : seconds * 1000;
}

export type Settle = (answer: { statusCode: number; headers: IncomingHttpHeaders } | undefined, now: number) => void;

/** What the control plane's answers have said of its rate limit. Until they say something, nothing waits. */
export class RateLimit {
  private window?: { limit: number; remaining: number; resetAt: number };
  private closedUntil = 0;
  private inFlight = 0;
  private sent = 0;
  private newestHeard = 0;

  /** Zero if a request may go now, or else how long to wait before asking again. */
  waitMs(lane: Lane, now: number): number {
    if (now < this.closedUntil) return this.closedUntil - now;
    if (!this.window) return 0;
    const { limit, resetAt } = this.window;
    const reserved = Math.min(limit - 1, Math.ceil(limit * LEAVES[lane]));
    const spendable = (now < resetAt ? this.window.remaining : limit) - reserved;
    if (spendable <= 0) return resetAt - now;
    return spendable > this.inFlight ? 0 : RECHECK_MS;
  }

  /** Counts a request as under way. Call the result with its answer if it had one. Only the first call counts. */
  begin(): Settle {
    const ticket = ++this.sent;
    this.inFlight += 1;
    let isSettled = false;
    return (answer, now) => {
      if (isSettled) return;
      isSettled = true;
      this.inFlight -= 1;
      if (!answer) return;
      const { headers } = answer;
      const reset = numberIn(headers['x-ratelimit-reset']);
      const resetMs = reset === undefined ? undefined : Math.min(WINDOW_MS, msUntilReset(reset, now));
      if (answer.statusCode === 429) {
        const waitMs = Math.max(SHORTEST_WAIT_MS, msUntilRetry(headers['retry-after'], now) ?? resetMs ?? 0);
        this.closedUntil = Math.max(this.closedUntil, now + Math.min(LONGEST_RETRY_AFTER_MS, waitMs));
      }

      const remaining = numberIn(headers['x-ratelimit-remaining']);
      // A slow answer to an old request tells of a budget that has since been spent.
      if (remaining === undefined || ticket < this.newestHeard) return;
      this.newestHeard = ticket;
      const limit = numberIn(headers['x-ratelimit-limit']) || Math.max(remaining + 1, this.window?.limit ?? 0);
      this.window = { limit, remaining, resetAt: now + (resetMs ?? SHORTEST_WAIT_MS) };
    };
  }
}
