import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { concatMap, connect, defer, ignoreElements, merge, type Observable, take, takeUntil, tap } from 'rxjs';
import { limitConcurrency } from '../operators/limit-concurrency.js';
import { perKey } from '../operators/per-key.js';
import type { Gatekeeper } from '../src/gate/gatekeeper.js';
import type { Journal } from '../src/journal/journal.js';
import type { Readiness } from '../src/server/readiness.js';
import type { TrueForge } from '../src/trueforge/client.js';
import type { SessionMemory } from './look.js';
import { sessionFeed } from './session-feed.js';
import { watchSession } from './session.js';

/** Few enough that, however many sessions are busy, a pause is answered while the read that found it is fresh. */
const CONCURRENT_LOOKS = 40;
const SLOW_LOOK_MS = 200;
/** Idle sessions are remembered up to about this many calls in all, counting each session as 20 more. */
const IDLE_MEMORY = 50_000;
/** Allows for TrueForge's clock, and for sessions that were in hand when the daemon stopped. */
const CATCH_UP_MARGIN_MS = 60_000;

export interface BridgeOptions {
  readonly trueforge: TrueForge;
  readonly gatekeepers: Observable<Gatekeeper>;
  readonly journal: Journal;
  readonly readiness: Readiness;
  readonly log: Logger;
  /** Emits when the daemon starts to shut down, and to anyone who subscribes after that. */
  readonly stopping: Observable<unknown>;
  readonly sessionIds?: readonly string[];
  readonly tokenRenews: boolean;
  readonly settleMs: number;
  readonly holdTimeoutMs: number;
}

function governSessions(gate: () => Gatekeeper, options: BridgeOptions): Observable<never> {
  const { journal, log, stopping } = options;
  const sessionOptions = {
    ...options,
    gate,
    startedAt: Date.now(),
    limitLooks: limitConcurrency(CONCURRENT_LOOKS, SLOW_LOOK_MS),
    idle: new LRUCache<string, SessionMemory>({
      maxSize: IDLE_MEMORY,
      sizeCalculation: ({ ledger: { state } }) =>
        20 + Object.keys(state.reported).length + Object.keys(state.attempts).length,
    }),
  };
  return defer(() => journal.head()).pipe(
    concatMap((head) =>
      sessionFeed({
        ...options,
        journalledUntil: head ? Date.parse(head.event.at) - CATCH_UP_MARGIN_MS : Infinity,
        warn: (message) => log.warn({ event: 'session_problem' }, message),
      }),
    ),
    takeUntil(stopping),
    perKey(
      ({ id }) => id,
      (changes, sessionId) => watchSession(sessionId, changes, sessionOptions),
    ),
  );
}

/**
 * The assembled bridge. It starts on sessions once the first rules have loaded, and completes when `stopping` has
 * emitted and the work in flight is done.
 */
export function bridge(options: BridgeOptions): Observable<never> {
  const { gatekeepers, readiness, log, stopping } = options;
  readiness.awaiting('rules', 'The rules have not loaded yet.');
  readiness.awaiting('trueforge', 'TrueForge has not been reached yet.');

  let current: Gatekeeper;
  return gatekeepers.pipe(
    takeUntil(stopping),
    tap((gate) => {
      current = gate;
      log.info({ event: 'rules_loaded', rules: gate.ruleCount }, `${gate.ruleCount} rules loaded.`);
      const governsNothing = gate.ruleCount === 0 && !gate.byHookGate;
      readiness.report(
        'rules',
        governsNothing ? 'There are no rules and no hook gate, so every call would be allowed.' : undefined,
      );
    }),
    connect((gates) =>
      merge(
        gates.pipe(ignoreElements()),
        gates.pipe(
          take(1),
          concatMap(() => governSessions(() => current, options)),
        ),
      ),
    ),
  );
}
