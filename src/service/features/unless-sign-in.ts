import { concatMap, defer, EMPTY, filter, repeat, take, takeUntil, tap } from 'rxjs';
import { retryWithBackoff } from '../../../operators/retry-with-backoff.js';
import { type Connection, Http, isRefusal } from '../../adapters/trueforge/api/http.js';
import { messageOf } from '../../util/errors.js';
import type { FeatureOf } from './feature.js';

const ASK_AGAIN_MS = 5000;
const SUBJECT = 'sign-in';

export const WATCHER_OFF =
  'TrueForge requires sign-in and the bridge has no token for it, so the watcher is off. ' +
  'Turns that go round the gateway, such as scheduled ones, get no answers.';

/**
 * Keeps the watcher back for as long as TrueForge asks for a token that the bridge does not have. Meanwhile the process
 * is ready whenever TrueForge answers, since the gateway uses each caller's own token.
 */
export const unlessSignIn =
  (connection: Connection, watcherOf: FeatureOf): FeatureOf =>
  async (service) => {
    const watcher = await watcherOf(service);
    if (connection.apiKey !== undefined) return watcher;

    const { readiness, log, stopping } = service;
    const http = new Http(connection);
    let isOff = false;

    const needsSignIn = (): Promise<boolean> =>
      http.getJson('/auth/me').then(
        () => false,
        (error: Error) => isRefusal(error, 401) || Promise.reject(error),
      );

    function noteAnswer(signIn: boolean): void {
      if (signIn && !isOff) log.warn({ event: 'watcher_off' }, WATCHER_OFF);
      isOff = signIn;
      // A watcher that is off never stands for the lease, which readiness would otherwise wait for.
      if (signIn) readiness.report('lease');
      readiness.report(SUBJECT);
      readiness.onReach('TrueForge');
    }

    function noteFailure(error: unknown): void {
      readiness.report(SUBJECT, messageOf(error));
      readiness.onReach('TrueForge', messageOf(error));
    }

    return {
      ...watcher,
      work: defer(needsSignIn).pipe(
        tap({ next: noteAnswer, error: noteFailure }),
        retryWithBackoff({ baseMs: 100, capMs: 2000 }),
        repeat({ delay: ASK_AGAIN_MS }),
        filter((signIn) => !signIn),
        take(1),
        takeUntil(stopping),
        concatMap(() => watcher.work ?? EMPTY),
      ),
    };
  };
