import {
  concat,
  defer,
  delay,
  EMPTY,
  endWith,
  ignoreElements,
  lastValueFrom,
  merge,
  type Observable,
  share,
  takeUntil,
  tap,
  NEVER,
} from 'rxjs';
import { whileLeased } from '../../streams/while-leased.js';
import { messageOf } from '../util/errors.js';
import { StoreAwayError } from '../journal/store/backend.js';
import type { Feature, Service } from './features/feature.js';

/** With the last flush, under the 10 s after which Docker kills. What is cut short is taken up at the next start. */
const DRAIN_MS = 6000;
const JOB_CAMPAIGN_MS = 1000;

type Host = Pick<Service, 'store' | 'readiness' | 'stopping'>;

/**
 * Each singleton job has a lease of its own, because the processes on a store need not have the same ones: a proxy that has
 * no webhook must not keep the daemon from sending to its own.
 */
function singletonJobOf(
  name: string,
  { singletonJob, flush }: Feature,
  drained: Observable<never>,
  host: Host,
): Observable<unknown> {
  const { store, readiness, stopping } = host;
  const ending = concat(
    drained,
    defer(async () => flush?.()),
  );
  if (!singletonJob) return ending;

  const subject = `job ${name}`;
  const attempt = defer(() => store.lease(name)).pipe(tap(() => readiness.report(subject)));
  // A store that is away is reported by whoever follows it, and need not be again for each job.
  const onFailure = (error: unknown): void =>
    readiness.report(
      subject,
      error instanceof StoreAwayError ? undefined : `Cannot ask for the lease. ${messageOf(error)}`,
    );
  return whileLeased({ attempt, everyMs: JOB_CAMPAIGN_MS, stopping, onFailure }, () =>
    concat(singletonJob.pipe(takeUntil(stopping)), ending),
  );
}

/** Runs features, by name, until `stopping`. Then it lets their work drain, and flushes. Any error rejects at once. */
export async function runFeatures(features: ReadonlyMap<string, Feature>, host: Host): Promise<void> {
  const { stopping } = host;
  const all = [...features.values()];
  const drained = merge(
    merge(NEVER, ...all.map(({ background = EMPTY }) => background)).pipe(takeUntil(stopping)),
    ...all.map(({ work = EMPTY }) => work),
  ).pipe(takeUntil(stopping.pipe(delay(DRAIN_MS))), ignoreElements(), share({ resetOnComplete: false }));
  const jobs = [...features].map(([name, feature]) => singletonJobOf(name, feature, drained, host));
  await lastValueFrom(merge(drained, ...jobs).pipe(endWith(undefined)));
}
