import { combineLatest, concatMap, defer, filter, map, merge, type Observable, startWith, switchMap, tap } from 'rxjs';
import { lasting } from '../../../operators/lasting.js';
import { retryWithBackoff } from '../../../operators/retry-with-backoff.js';
import { whileLeased } from '../../../streams/while-leased.js';
import { iso } from '../../core/records.js';
import { findRuleSets, recordRuleSet, ruleSetsFold } from '../../core/rule-sets.js';
import { gaugeOf } from '../../integrations/telemetry/metric.js';
import { ApiError } from '../api/api-error.js';
import type { FeatureOf, Service } from './feature.js';

const BACKOFF = { baseMs: 500, capMs: 5000 };
const CAMPAIGN_MS = 1000;
/** Long enough for a new ConfigMap, or the control plane's rules, to reach every replica. */
const ROLLOUT_MS = 120_000;
const DIFFERENT =
  'This replica has other rules than the one that recorded its rules in the journal. Compare their rule files.';

const persisting = (write: () => Promise<void>): Observable<void> => defer(write).pipe(retryWithBackoff(BACKOFF));

/** Journals the text of each rule set that the process goes by. */
export async function recordingRuleSets({ journal, gatekeepers, view }: Service): Promise<Observable<void>> {
  const recorded = await view(ruleSetsFold);
  return gatekeepers.pipe(concatMap((gate) => persisting(() => recordRuleSet(journal, recorded, gate))));
}

/**
 * Puts each rule set on the record. Of the replicas that run one command, one holds a lease and journals which set is in
 * force, and each of the others raises an alert for as long as its own is another.
 */
export const ruleSets: FeatureOf = async (service) => {
  const { journal, store, follower, gatekeepers, readiness, metrics, log, stopping } = service;
  const { role } = service.settings;
  const view = await service.view(ruleSetsFold);
  const recording = await recordingRuleSets(service);

  async function announce(policy_hash: string): Promise<void> {
    await follower.catchUp();
    if (view.state.inForce[role] === policy_hash) return;
    await journal.append([{ event: 'rules_changed', at: iso(Date.now()), role, policy_hash }]);
  }
  const campaign = { attempt: defer(() => store.lease(`rules-of-${role}`)), everyMs: CAMPAIGN_MS, stopping };
  // A store that is away is reported by whoever follows it.
  const announcing = whileLeased({ ...campaign, onFailure: () => undefined }, () =>
    gatekeepers.pipe(switchMap(({ policyHash }) => persisting(() => announce(policyHash)))),
  );

  let differs = false;
  gaugeOf(metrics, 'rules_differ', "1 while this replica's rules are not those in force.", () => Number(differs));
  const changes = follower.batches.pipe(filter((all) => all.some(({ event }) => event.event === 'rules_changed')));
  const comparing = combineLatest([gatekeepers, changes.pipe(startWith([]))]).pipe(
    map(([{ policyHash }]) => (differs = (view.state.inForce[role] ?? policyHash) !== policyHash)),
    lasting(ROLLOUT_MS),
    tap((hasLasted) => {
      if (hasLasted) log.error({ event: 'rules_differ' }, DIFFERENT);
      readiness.onReach('Agreement on the rules', hasLasted ? DIFFERENT : undefined);
    }),
  );

  return {
    background: merge(recording, announcing, comparing),
    api: (api) =>
      void api.get<{ Params: { hash: string } }>('/rules/:hash', async ({ params: { hash } }) => {
        await follower.catchUp();
        const [found] = Object.hasOwn(view.state.recorded, hash) ? await findRuleSets(journal, view.state, hash) : [];
        if (!found) throw new ApiError(404, 'not_found', 'The store has no rule set with that hash.');
        return found;
      }),
  };
};
