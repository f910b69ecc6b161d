import { setImmediate as nextTick } from 'node:timers/promises';
import type { Observable } from 'rxjs';
import type { Backoff } from '../operators/retry-with-backoff.js';
import type { Feed, Position } from '../src/integrations/webhook/feeds.js';
import type { Notice } from '../src/integrations/webhook/notice.js';
import { NotDelivered } from '../src/integrations/webhook/post.js';
import { consume, type Consumer, cursorOf, type CursorStore } from '../src/journal/consumer.js';
import type { JournalReader } from '../src/journal/journal.js';
import { messageOf } from '../src/util/errors.js';
import { backgroundJob } from './background-job.js';

/** These find fault with one message, which must not hold up the rest for ever. Any other failure is retried until it ends. */
const BAD_MESSAGE = new Set([400, 413, 422]);
const TRIES_OF_A_BAD_MESSAGE = 8;

export const OUTCOMES = ['delivered', 'failed', 'given_up'] as const;

export interface Announcing {
  readonly journal: CursorStore & Pick<JournalReader, 'head'>;
  readonly post: (notice: Notice) => Promise<void>;
  readonly onOutcome: (outcome: (typeof OUTCOMES)[number]) => void;
  readonly onProblem: (message: string) => void;
  readonly everyMs?: number;
  readonly afterFailure?: Backoff;
}

/** Sends a feed's notices in order. One that is repeated after a crash has the same id. */
function consumerOf(feed: Feed, options: Announcing): Consumer<Position> & { readonly waitMs: () => number } {
  const { journal, post, onOutcome, onProblem } = options;
  let refusals = 0;
  let waitMs = 0;

  async function deliver(notice: Notice): Promise<void> {
    try {
      await post(notice);
      onOutcome('delivered');
    } catch (error) {
      onOutcome('failed');
      if (!(error instanceof NotDelivered)) throw error;
      waitMs = error.retryAfterMs;
      if (!BAD_MESSAGE.has(error.status ?? 0) || ++refusals < TRIES_OF_A_BAD_MESSAGE) throw error;
      onOutcome('given_up');
      onProblem(`${notice.id} was given up after ${refusals} tries. ${error.message}`);
    }
    refusals = 0;
  }

  return {
    name: `webhook-${feed.name}`,
    waitMs: () => waitMs,
    start: async () => ({ seq: 0, state: { startSeq: (await journal.head())?.seq ?? 0, cursor: 0 } }),
    async *send({ state }) {
      waitMs = 0;
      let passed: number | undefined;
      for await (const { cursor, notice } of feed.after(state)) {
        yield undefined;
        passed = notice ? undefined : cursor;
        await (notice ? deliver(notice) : nextTick());
        if (notice) yield { seq: 0, state: { ...state, cursor } };
      }
      if (passed !== undefined) yield { seq: 0, state: { ...state, cursor: passed } };
    },
  };
}

/** Fixes where a feed that has never been announced begins: at the journal's end. */
export const startFeed = (feed: Feed, options: Announcing): Promise<unknown> =>
  cursorOf(options.journal, consumerOf(feed, options));

/** Announces a feed until unsubscribed. */
export function announce(feed: Feed, options: Announcing): Observable<never> {
  const { journal, onProblem, everyMs = 500, afterFailure = { baseMs: 1000, capMs: 60_000 } } = options;
  const consumer = consumerOf(feed, options);
  return backgroundJob(() => consume(journal, consumer), {
    everyMs,
    afterFailure,
    waitMs: consumer.waitMs,
    onFailure: (error) => onProblem(`News of ${feed.name} is waiting to be sent. ${messageOf(error)}`),
  });
}
