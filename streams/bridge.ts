import { LRUCache } from 'lru-cache';
import { concatMap, defer, EMPTY, filter, map, merge, mergeMap, type Observable, takeUntil, tap } from 'rxjs';
import { limitConcurrency } from '../operators/limit-concurrency.js';
import { perKey } from '../operators/per-key.js';
import { retryWithBackoff } from '../operators/retry-with-backoff.js';
import { callerOf } from '../src/adapters/trueforge/session/batch.js';
import { Confirmations } from '../src/adapters/trueforge/session/confirmations.js';
import type { Caller } from '../src/core/call.js';
import type { Gatekeeper } from '../src/core/gatekeeper.js';
import { Governor } from '../src/core/governor.js';
import type { Journal } from '../src/journal/journal.js';
import { type FeedOptions, sessionFeed } from './session-feed.js';
import { type Idle, type SessionOptions, watchSession } from './session.js';
import { wakeUps } from './wake-ups.js';

/** Few enough that, however many sessions are busy, a pause is answered while the read that found it is fresh. */
const CONCURRENT_PASSES = 40;
const SLOW_PASS_MS = 200;
/** Idle sessions are remembered up to about this many calls in all, counting each session as 20 more. */
const IDLE_MEMORY = 50_000;
/** Allows for TrueForge's clock, and for sessions that were in hand when the daemon stopped. */
const CATCH_UP_MARGIN_MS = 60_000;

/** What the sessions need, less what the bridge makes for them. */
export interface BridgeOptions
  extends
    Omit<SessionOptions, 'governor' | 'startedAt' | 'limitPasses' | 'watched' | 'idle' | 'confirmations'>,
    Pick<FeedOptions, 'sessionIds' | 'tokenRenews'> {
  readonly gatekeepers: Observable<Gatekeeper>;
  readonly holdTimeoutMs: number;
}

/**
 * Up to when TrueForge's sessions are known to be in the journal. Commands and proxies append while no daemon runs, so
 * only what a daemon alone writes counts, and failing that, the journal's beginning.
 */
async function journalledUntil(journal: Journal): Promise<number> {
  const { entries } = await journal.page({ events: ['intent', 'observed', 'usage'] }, { limit: 1 });
  const [archive] = entries.length > 0 ? [] : (await journal.page({ events: ['archive'] }, { limit: 1 })).entries;
  if (archive?.event.event === 'archive')
    return Math.min(Date.parse(archive.event.before), Date.parse(archive.event.at)) - CATCH_UP_MARGIN_MS;
  const [mark] = entries.length > 0 ? entries : (await journal.page({}, { beforeSeq: 2, limit: 1 })).entries;
  return mark ? Date.parse(mark.event.at) - CATCH_UP_MARGIN_MS : Infinity;
}

function governSessions(gate: () => Gatekeeper, options: BridgeOptions): Observable<never> {
  const { journal, approvals, sessionIds, log, stopping } = options;
  const watched = new Map<string, Caller>();
  const idle = new LRUCache<string, Idle>({
    maxSize: IDLE_MEMORY,
    sizeCalculation: ({ memory: { log } }) =>
      20 + Object.keys(log.state.reported).length + Object.keys(log.state.attempts).length,
  });
  const limitPasses = limitConcurrency(CONCURRENT_PASSES, SLOW_PASS_MS);
  const governor = new Governor(gate, { holdTimeoutMs: options.holdTimeoutMs, timer: () => options.meter.timeGate() });
  const sessionOptions = {
    ...options,
    governor,
    startedAt: Date.now(),
    limitPasses,
    watched,
    idle,
    confirmations: new Confirmations(),
  };

  const warn = (message: string): void => log.warn({ event: 'session_problem' }, message);
  const changed = defer(() => journalledUntil(journal)).pipe(
    retryWithBackoff({ baseMs: 100, capMs: 2000 }),
    concatMap((until) => sessionFeed({ ...options, journalledUntil: until, warn })),
    map((summary) => callerOf('watcher', summary)),
  );
  const withCalls = (): Caller[] => [
    ...watched.values(),
    ...[...idle.values()].filter(({ memory }) => memory.remote.transcript.pause()).map(({ caller }) => caller),
  ];
  const woken = wakeUps(approvals, options.claims, withCalls).pipe(
    filter(({ sessionId }) => sessionIds?.includes(sessionId) ?? true),
  );

  return merge(changed, woken).pipe(
    takeUntil(stopping),
    perKey(
      ({ sessionId }) => sessionId,
      (changes, sessionId) => watchSession(sessionId, changes, sessionOptions),
    ),
  );
}

/**
 * The assembled bridge. It starts on sessions once the first rules have loaded, and completes when `stopping` has
 * emitted and the work in flight is done.
 */
export function bridge(options: BridgeOptions): Observable<never> {
  const { gatekeepers, readiness, stopping } = options;
  readiness.awaiting('trueforge', 'TrueForge has not been reached yet.');

  let current: Gatekeeper;
  return gatekeepers.pipe(
    takeUntil(stopping),
    tap((gate) => (current = gate)),
    mergeMap((_gate, index) => (index === 0 ? governSessions(() => current, options) : EMPTY)),
  );
}
