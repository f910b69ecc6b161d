import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { BehaviorSubject, defer, filter, firstValueFrom, map, of, Subject, tap, timeout } from 'rxjs';
import { refresh } from '../../../operators/refresh.js';
import { Admin } from '../../tools/doctor/admin.js';
import { audit } from '../../tools/doctor/audit.js';
import type { Coverage } from '../../tools/doctor/coverage.js';
import { gatewayInUseSince } from '../../tools/doctor/gateway-use.js';
import { coverageMetrics } from '../../tools/doctor/metrics.js';
import { surveyor } from '../../tools/doctor/survey.js';
import { auditSettings } from '../settings/audit-settings.js';
import { MAX_MS, integerVariable } from '../settings/environment.js';
import type { RunSettings } from '../settings/run-settings.js';
import type { FeatureOf } from './feature.js';

/** The first audit leaves start-up to the pauses that have been waiting, and a reader brings on one a minute at most. */
const MINUTE_MS = 60_000;
/** How long a reader waits for an audit that is under way, before it gets the one before. */
const PATIENCE_MS = 2000;
/** An audit's further reads come one a second. This many do for a server whose sessions need no reading one by one. */
const QUICK_READS = 20;
const PENDING: Coverage = { checked_at: null, ok: false, agents: [], gaps: [] };

const faultsIn = ({ gaps }: Coverage): Coverage['gaps'] => gaps.filter(({ severity }) => severity !== 'note');

/** `doctor`'s audit, repeated. It only reads, over connections of its own, and has no say in readiness. */
export const coverage =
  (settings: RunSettings): FeatureOf =>
  ({ metrics, log, journal }) => {
    const everyMs = integerVariable('BRIDGE_AUDIT_INTERVAL_MS', 10 * MINUTE_MS, 1, MAX_MS);
    const soonMs = Math.min(everyMs, MINUTE_MS);
    let reads = 0;
    const pace = async (): Promise<unknown> => ++reads > QUICK_READS && sleep(1000, undefined, { ref: false });
    const usesGateway = async (): Promise<boolean> => (await gatewayInUseSince(journal)) !== undefined;
    const takeSurvey = surveyor(new Admin(settings.trueforge, pace), { ...auditSettings(settings), usesGateway });
    const measure = coverageMetrics(metrics);
    const demand = new Subject<void>();
    const state = new BehaviorSubject({ latest: PENDING, auditing: false });

    function publish(latest: Coverage): void {
      const faults = faultsIn(latest);
      if (!isDeepStrictEqual(faults, faultsIn(state.value.latest))) {
        const blind = faults.filter(({ severity }) => severity === 'blind').length;
        const counts = { event: 'coverage', blind, unchecked: faults.length - blind };
        if (latest.ok) log.info(counts, 'The audit finds no blind spot.');
        else log.warn(counts, 'Some calls may run unseen. "trueforge-bridge doctor" lists them.');
      }
      measure(latest);
      state.next({ latest, auditing: false });
    }

    const auditing = defer(() => {
      state.next({ ...state.value, auditing: true });
      reads = 0;
      return takeSurvey();
    }).pipe(map(audit), tap(publish));

    return {
      background: demand.pipe(refresh(auditing, { firstMs: soonMs, everyMs, restMs: soonMs })),
      api: (api) =>
        void api.get('/coverage', async (): Promise<Coverage> => {
          demand.next();
          const settled = state.pipe(
            filter((now) => !now.auditing),
            timeout({ first: PATIENCE_MS, with: () => of(state.value) }),
          );
          return (await firstValueFrom(settled)).latest;
        }),
    };
  };
