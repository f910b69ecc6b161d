import { setImmediate as nextTick } from 'node:timers/promises';
import { defer, ignoreElements, type Observable } from 'rxjs';
import type { Backoff } from '../operators/retry-with-backoff.js';
import { messageOf } from '../src/util/errors.js';
import { CURSOR, type Journal } from '../src/journal/journal.js';
import type { Feed, Position } from '../src/integrations/webhook/feeds.js';
import type { Notice } from '../src/integrations/webhook/notice.js';
import { NotDelivered } from '../src/integrations/webhook/post.js';
import { backgroundJob } from './background-job.js';

/** These find fault with one message, which must not hold up the rest for ever. Any other failure is retried until it ends. */
const BAD_MESSAGE = new Set([400, 413, 422]);
const TRIES_OF_A_BAD_MESSAGE = 8;

export const OUTCOMES = ['delivered', 'failed', 'given_up'] as const;

export interface Announcing {
  readonly journal: Pick<Journal, 'head' | 'loadSnapshot' | 'saveSnapshot'>;
  readonly post: (notice: Notice) => Promise<void>;
  readonly onOutcome: (outcome: (typeof OUTCOMES)[number]) => void;
  readonly onProblem: (message: string) => void;
  readonly everyMs?: number;
  readonly afterFailure?: Backoff;
}

const cursorName = (feed: Feed): string => `${CURSOR}webhook-${feed.name}`;

const save = (feed: Feed, { journal }: Announcing, state: Position): Promise<void> =>
  journal.saveSnapshot(cursorName(feed), { seq: 0, state });

/** Where a feed stands. The first call ever fixes its start at the journal's end. */
export async function positionOf(feed: Feed, options: Announcing): Promise<Position> {
  const saved = await options.journal.loadSnapshot<Position>(cursorName(feed));
  if (saved) return saved.state;
  const start = { startSeq: (await options.journal.head())?.seq ?? 0, cursor: 0 };
  await save(feed, options, start);
  return start;
}

/**
 * Sends a feed's notices in order, until unsubscribed. The position moves only past those that have arrived, so a
 * crash may repeat one, under the same id, and loses none.
 */
export function announce(feed: Feed, options: Announcing): Observable<never> {
  const { post, onOutcome, onProblem, everyMs = 500, afterFailure = { baseMs: 1000, capMs: 60_000 } } = options;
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

  /** It yields between notices, which is where unsubscribing stops it. */
  async function* round(): AsyncGenerator<void> {
    waitMs = 0;
    const start = await positionOf(feed, options);
    let passed: number | undefined;
    for await (const { cursor, notice } of feed.after(start)) {
      yield;
      passed = notice ? undefined : cursor;
      if (notice) await deliver(notice).then(() => save(feed, options, { ...start, cursor }));
      else await nextTick();
    }
    if (passed !== undefined) await save(feed, options, { ...start, cursor: passed });
  }

  return backgroundJob(defer(round), {
    everyMs,
    afterFailure,
    waitMs: () => waitMs,
    onFailure: (error) => onProblem(`News of ${feed.name} is waiting to be sent. ${messageOf(error)}`),
  }).pipe(ignoreElements());
}
