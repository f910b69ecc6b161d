import {
  catchError,
  concatMap,
  defer,
  EMPTY,
  filter,
  from,
  merge,
  mergeAll,
  mergeMap,
  type Observable,
  of,
  repeat,
  tap,
  throwError,
  timer,
  toArray,
} from 'rxjs';
import { retryWithBackoff } from '../operators/retry-with-backoff.js';
import { ChangeFeed } from '../src/adapters/trueforge/api/change-feed.js';
import type { SessionSummary, TrueForge } from '../src/adapters/trueforge/api/client.js';
import { failureOf, isRefusal } from '../src/adapters/trueforge/api/http.js';
import { Transcript } from '../src/adapters/trueforge/transcript/transcript.js';
import type { Readiness } from '../src/integrations/telemetry/readiness.js';
import { messageOf, UserError } from '../src/util/errors.js';

/** The whole list is read this often, in case a change was stamped far in the past, as by a clock set back. */
const SWEEP_MS = 5 * 60 * 1000;
/** Low, so that a sweep of many sessions does not hold up live ones. */
const SWEEP_CONCURRENCY = 8;
const TOLERATED_MINUTES = 5;
const BACKOFF = { baseMs: 100, capMs: 2000 };

export interface FeedOptions {
  readonly trueforge: TrueForge;
  readonly readiness: Readiness;
  /** Watch only these. */
  readonly sessionIds?: readonly string[];
  /** A finished session with events after this time may have things to journal. */
  readonly journalledUntil: number;
  /** A token that is rejected from the start is an error, unless a fresh one may yet appear. */
  readonly tokenRenews: boolean;
  readonly warn: (message: string) => void;
}

/** Keeps the sessions that have something going on, at the price of one event each. If in doubt, it keeps them. */
function withWork(
  sessions: readonly SessionSummary[],
  { trueforge, journalledUntil }: FeedOptions,
): Observable<SessionSummary> {
  const hasWork = async ({ id }: SessionSummary): Promise<boolean> => {
    const [newest] = (await trueforge.events(id, { limit: 1 })).items;
    if (!newest) return false;
    const transcript = new Transcript();
    transcript.apply(newest);
    return (
      transcript.turn.status !== 'over' ||
      !!transcript.turn.unknownShape ||
      trueforge.localTime(transcript.lastEventAt) > journalledUntil
    );
  };
  return from(sessions).pipe(
    mergeMap(async (session) => ((await hasWork(session).catch(() => true)) ? [session] : []), SWEEP_CONCURRENCY),
    mergeAll(),
  );
}

function sweepAll(feed: ChangeFeed, options: FeedOptions): Observable<SessionSummary> {
  return defer(() => {
    let pageToken: string | undefined;
    return defer(() => options.trueforge.sessions(pageToken)).pipe(
      retryWithBackoff(BACKOFF),
      concatMap(({ items, next }) => {
        pageToken = next;
        return withWork(feed.missedOf(items), options);
      }),
      repeat({ delay: () => (pageToken === undefined ? EMPTY : of(0)) }),
    );
  });
}

function sweepNamed(
  sessionIds: readonly string[],
  { trueforge, readiness, warn }: FeedOptions,
): Observable<SessionSummary> {
  const read = (id: string): Observable<SessionSummary> =>
    defer(() => trueforge.session(id)).pipe(
      retryWithBackoff({ ...BACKOFF, when: (error) => !isRefusal(error, 403, 404) }),
      catchError((error: unknown) => {
        warn(`Session ${id} of TRUEFORGE_SESSION_IDS cannot be watched. ${messageOf(error)}`);
        return EMPTY;
      }),
    );
  return from(sessionIds).pipe(
    mergeMap(read, SWEEP_CONCURRENCY),
    toArray(),
    tap((found) =>
      readiness.report('sessions', found.length > 0 ? undefined : 'No session of TRUEFORGE_SESSION_IDS can be read.'),
    ),
    mergeAll(),
  );
}

/** Ages are told by the server's clock. But this machine's still times holds, limits and conditions on `now`. */
function clockProblem(trueforge: TrueForge): string | undefined {
  const minutes = Math.round(trueforge.localTime(0) / 60_000);
  if (Math.abs(minutes) < TOLERATED_MINUTES) return undefined;
  return `This machine's clock is ${Math.abs(minutes)} minutes ${minutes > 0 ? 'ahead of' : 'behind'} TrueForge's. Set both right.`;
}

function polls(
  feed: ChangeFeed,
  { trueforge, readiness, tokenRenews, warn }: FeedOptions,
): Observable<SessionSummary[]> {
  let [everAnswered, wasClockWrong] = [false, false];
  return defer(() => feed.poll(Date.now())).pipe(
    tap(() => {
      everAnswered = true;
      readiness.report('trueforge');
      readiness.onReach('TrueForge');
      const problem = clockProblem(trueforge);
      if (problem && !wasClockWrong) warn(problem);
      wasClockWrong = problem !== undefined;
    }),
    catchError((error: unknown) => {
      const isFatal = failureOf(error).status === 401 && !everAnswered && !tokenRenews;
      if (!isFatal) readiness.report('trueforge', messageOf(error));
      readiness.onReach('TrueForge', messageOf(error));
      return throwError(() => (isFatal ? new UserError(`${messageOf(error)}.`) : error));
    }),
    repeat({ delay: () => timer(feed.restMs(Date.now())) }),
    retryWithBackoff({ ...BACKOFF, when: (error) => !(error instanceof UserError) }),
  );
}

/**
 * Emits a session whenever it may need reconciling: when the sessions list shows that it changed, and at start-up if it was
 * left running or paused. An idle session costs no request of its own. A server that is down is waited for.
 */
export function sessionFeed(options: FeedOptions): Observable<SessionSummary> {
  const { trueforge, readiness, sessionIds } = options;
  const watched = sessionIds && new Set(sessionIds);
  const feed = new ChangeFeed(trueforge);
  const sweep = sessionIds ? sweepNamed(sessionIds, options) : sweepAll(feed, options);
  if (sessionIds) readiness.awaiting('sessions', 'The sessions of TRUEFORGE_SESSION_IDS have not been read yet.');

  return polls(feed, options).pipe(
    // The first poll fixes where the feed starts, so nothing can fall between it and the sweep.
    mergeMap((changes, index) => (index === 0 ? merge(changes, sweep.pipe(repeat({ delay: SWEEP_MS }))) : changes)),
    filter(({ id }) => watched?.has(id) ?? true),
  );
}
