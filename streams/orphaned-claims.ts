import { exhaustMap, interval, type Observable } from 'rxjs';
import { type Claims, releaseOf } from '../src/adapters/trueforge/session/claims.js';
import type { Follower } from '../src/journal/follower.js';
import type { Journal } from '../src/journal/journal.js';
import type { Store } from '../src/journal/store/open.js';

const SWEEP_MS = 250;

/** Call it while holding `lease`: its last holder can then add no claim, and all those that it made are dead. */
export async function releaseClaimsUnder(
  lease: string,
  claims: Claims,
  { journal, follower }: { journal: Journal; follower: Follower },
): Promise<void> {
  await follower.catchUp();
  await journal.append(claims.all.filter(({ owner }) => owner === lease).map((claim) => releaseOf(claim)));
}

/** Frees the sessions of gateways that have died, which shows in their leases being free. */
export function releaseOrphanedClaims(
  claims: Claims,
  host: { store: Store; journal: Journal; follower: Follower },
): Observable<unknown> {
  async function sweep(): Promise<void> {
    for (const owner of new Set(claims.all.map((claim) => claim.owner))) {
      const lease = owner === claims.ownLease ? undefined : await host.store.lease(owner);
      if (lease) await releaseClaimsUnder(owner, claims, host).finally(() => lease.release());
    }
  }
  // A store that is away is reported by whoever follows it.
  return interval(SWEEP_MS).pipe(exhaustMap(() => sweep().catch(() => undefined)));
}
