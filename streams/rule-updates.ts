import { isDeepStrictEqual } from 'node:util';
import { defer, distinctUntilChanged, type Observable, tap } from 'rxjs';
import type { GateProblem } from '../src/core/gatekeeper.js';
import type { ControlPlane } from '../src/integrations/intutic/client.js';
import { hasStatus } from '../src/integrations/intutic/failure.js';
import type { RemoteRules } from '../src/integrations/intutic/wire.js';
import type { OnReach } from '../src/journal/activity-events.js';
import { messageOf } from '../src/util/errors.js';
import { backgroundJob } from './background-job.js';

export interface RuleUpdateOptions {
  readonly controlPlane: ControlPlane;
  /** How often the rules are fetched. */
  readonly refreshMs?: number;
  readonly onProblem: (problem: GateProblem) => void;
  /** Hears of every fetch that succeeds, also one that changes nothing. */
  readonly onFetched?: () => void;
  readonly onReach?: OnReach;
}

/**
 * The control plane's rules: the first set that loads, then each one that differs. A failed fetch emits nothing,
 * so the last good set stays in force. It never ends, even after a fatal problem, since a key can be mended.
 */
export function ruleUpdates(options: RuleUpdateOptions): Observable<RemoteRules> {
  const { controlPlane, refreshMs = 30_000, onProblem, onFetched, onReach } = options;
  return defer(() => {
    let loaded = false;
    return backgroundJob(() => controlPlane.rules(), {
      everyMs: refreshMs,
      afterFailure: { baseMs: 250, capMs: Math.min(refreshMs, 10_000) },
      waitMs: () => controlPlane.rateLimit.waitMs('rules', Date.now()),
      onFailure: (error) => {
        if (loaded && hasStatus(error, 429)) return;
        onReach?.('control plane', messageOf(error));
        const effect = loaded ? 'The rules last fetched stay in force.' : 'No call is judged until its rules load.';
        const fatal = !loaded && hasStatus(error, 401, 403);
        onProblem({ source: 'control plane', message: `${messageOf(error)} ${effect}`, ...(fatal && { fatal }) });
      },
    }).pipe(
      tap(() => {
        loaded = true;
        onFetched?.();
        onReach?.('control plane');
      }),
      distinctUntilChanged<RemoteRules>(isDeepStrictEqual),
    );
  });
}
