import { setTimeout as sleep } from 'node:timers/promises';
import { concat, concatMap, defer, finalize, type Observable, retry, take, takeUntil, tap } from 'rxjs';
import { GatewayDrivers } from '../../../streams/gateway-drivers.js';
import { releaseClaimsUnder } from '../../../streams/orphaned-claims.js';
import { whileLeased } from '../../../streams/while-leased.js';
import { TrueForge } from '../../adapters/trueforge/api/client.js';
import { Gateway } from '../../adapters/trueforge/gateway/gateway.js';
import { turnHandler } from '../../adapters/trueforge/gateway/turn-handler.js';
import { Upstream } from '../../adapters/trueforge/gateway/upstream.js';
import { Confirmations } from '../../adapters/trueforge/session/confirmations.js';
import type { Gatekeeper } from '../../core/gatekeeper.js';
import { Governor } from '../../core/governor.js';
import { maskText } from '../../core/input/mask.js';
import { recentVerdictsFold } from '../../core/pairing/recent-verdicts.js';
import { daemonMeter } from '../../integrations/telemetry/daemon-meter.js';
import { loggedJournal } from '../../integrations/telemetry/logged-journal.js';
import { gaugeOf } from '../../integrations/telemetry/metric.js';
import { FencedError, type Lease } from '../../journal/store/backend.js';
import { messageOf } from '../../util/errors.js';
import type { GatewaySettings } from '../settings/serve-settings.js';
import type { FeatureOf, Service } from './feature.js';
import { approvalsOf } from './holds.js';

const CAMPAIGN_MS = 250;
/** How long turns that are being streamed get to finish at shutdown. It is within the service's own limit. */
const DRAIN_MS = 4000;
const MOST_REPLICAS = 256;
const SUBJECT = 'gateway';

const STOPPED = 'The gateway stopped before the answer was complete. Open this chat again, and it will go on.';

/** Each gateway holds a numbered lease, so that the others can tell when it has died. Numbers are used again. */
async function firstFreeLease({ store, claims }: Service): Promise<Lease | undefined> {
  for (let number = 1; number <= MOST_REPLICAS; number++) {
    const lease = await store.lease((claims.ownLease = `gateway-${number}`));
    if (lease) return lease;
  }
  return undefined;
}

/** Stands in front of TrueForge, on a port that its clients use in place of the server's own. */
export const trueforgeGateway =
  (settings: GatewaySettings): FeatureOf =>
  async (service) => {
    const { store, claims, log, metrics, readiness, stopping } = service;
    const onError = (error: unknown, session_id?: string): void =>
      log.error({ event: 'problem', source: 'gateway', session_id }, maskText(messageOf(error)));
    let lease: Lease | undefined;
    let gate: Gatekeeper;
    const assertLeading = (): void => {
      if (!lease?.isHeld()) throw new FencedError();
    };

    const approvals = await approvalsOf(service);
    const meter = daemonMeter(metrics);
    const confirmations = new Confirmations();
    const trueforge = new TrueForge({ baseUrl: settings.baseUrl, beforeWrite: assertLeading });
    const drivers = new GatewayDrivers({
      ...service,
      ...settings,
      ...{ trueforge, approvals, meter, confirmations, onError },
      reader: service.journal,
      recentVerdicts: (await service.view(recentVerdictsFold)).state,
      governor: new Governor(() => gate, {
        holdTimeoutMs: service.settings.holdTimeoutMs,
        timer: () => meter.timeGate(),
      }),
    });
    const turns = turnHandler({ trueforge, drivers, approvals, journal: service.journal });
    const gateway = new Gateway({
      ...settings,
      upstream: new Upstream(settings.baseUrl),
      confirmations,
      turns,
      onError,
    });
    gaugeOf(metrics, 'gateway_open_requests', 'Requests that the gateway is serving.', () => gateway.openRequests);
    gaugeOf(metrics, 'gateway_sessions', 'Sessions whose pauses this gateway is answering.', () => drivers.count);

    async function begin(held: Lease): Promise<void> {
      const owner = claims.ownLease!;
      const journal = loggedJournal(store.fencedBy((lease = held)), log, readiness, metrics);
      await releaseClaimsUnder(owner, claims, { ...service, journal });
      drivers.begin({ owner, journal, assertLeading });
      readiness.report(SUBJECT);
    }

    async function drain(): Promise<void> {
      for (const deadline = Date.now() + DRAIN_MS; drivers.isStreaming && Date.now() < deadline;) await sleep(50);
      await drivers.end(STOPPED);
      await gateway.drain();
    }

    const term = (held: Lease): Observable<unknown> =>
      concat(
        defer(() => begin(held)).pipe(retry({ delay: CAMPAIGN_MS }), takeUntil(stopping)),
        stopping.pipe(take(1)),
        defer(drain),
      ).pipe(
        finalize(() => {
          readiness.awaiting(SUBJECT, 'The gateway holds no lease, so it starts no turn.');
          void drivers.end(STOPPED);
        }),
      );
    const onFailure = (error: unknown): void =>
      readiness.report(SUBJECT, `The gateway cannot ask for a lease. ${messageOf(error)}`);
    const campaign = { attempt: defer(() => firstFreeLease(service)), everyMs: CAMPAIGN_MS, stopping, onFailure };
    readiness.awaiting(SUBJECT, 'The gateway has not started yet.');

    return {
      listener: { ...settings.address, handle: gateway.handle },
      background: service.gatekeepers.pipe(tap((latest) => (gate = latest))),
      work: service.gatekeepers.pipe(
        take(1),
        takeUntil(stopping),
        concatMap(() => whileLeased(campaign, term)),
      ),
    };
  };
