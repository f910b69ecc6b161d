import { concatMap, defer, map, type Observable } from 'rxjs';
import { outages, type Reach } from '../operators/outages.js';
import { retryWithBackoff } from '../operators/retry-with-backoff.js';
import type { Findings } from '../src/insights/findings/store/findings.js';
import { maskText } from '../src/core/input/mask.js';
import type { Outage } from '../src/journal/activity-events.js';
import type { Journal } from '../src/journal/journal.js';

const GRACE_MS = 3000;

/** Journals each outage and its end. One of the store itself is journalled when the store is back. */
export function recordOutages(reaches: Observable<Reach>, journal: Journal, findings: Findings): Observable<unknown> {
  const known = new Set<string>();

  /** A first success ends something only if an earlier process left it open. */
  async function isNews({ dependency, over }: Outage): Promise<boolean> {
    if (!over || known.has(dependency)) return true;
    for await (const { subject } of findings.incidents({ type: 'SYSTEM_ANOMALY', status: 'OPEN' })) {
      if (subject === dependency) return true;
    }
    return false;
  }

  async function record(outage: Outage): Promise<void> {
    if (await isNews(outage)) await journal.append([outage]);
    known.add(outage.dependency);
  }

  return reaches.pipe(
    outages(GRACE_MS),
    map(({ dependency, problem }): Outage => ({
      event: 'outage',
      at: new Date().toISOString(),
      dependency,
      over: problem === undefined,
      message: problem && maskText(problem),
    })),
    concatMap((outage) => defer(() => record(outage)).pipe(retryWithBackoff({ baseMs: 500, capMs: 5000 }))),
  );
}
