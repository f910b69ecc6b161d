import { concatMap, merge, take, tap } from 'rxjs';
import { Access } from '../../adapters/models/access.js';
import { apiKeyIn } from '../../adapters/models/headers.js';
import { ownershipFold } from '../../adapters/models/passthrough/owners.js';
import { ModelProxy } from '../../adapters/models/proxy.js';
import { PROXIED_PATHS } from '../../adapters/models/routes.js';
import { describeUpstreams } from '../../adapters/models/upstreams.js';
import type { Gatekeeper } from '../../core/gatekeeper.js';
import { maskText } from '../../core/input/mask.js';
import { Budgets } from '../../insights/spend/budgets.js';
import { ledgerFold } from '../../insights/spend/ledger.js';
import { Meter } from '../../insights/spend/meter.js';
import { Prices, pricesFold } from '../../insights/spend/prices.js';
import { gaugeOf } from '../../integrations/telemetry/metric.js';
import type { Entry } from '../../journal/journal.js';
import { messageOf } from '../../util/errors.js';
import { ownWorkspace } from '../settings/environment.js';
import { providerKeys, type ProxySettings } from '../settings/proxy-settings.js';
import { customFilters } from './custom-filters.js';
import type { FeatureOf } from './feature.js';
import { approvalsOf } from './holds.js';

/** Within the service's own limit, so that the requests that are cut short still get their traces. */
const DRAIN_MS = 5000;
/** The newest verdicts, whose call ids must not be given out again after a restart. */
const RECALLED = 500;

export const modelProxy =
  (settings: ProxySettings): FeatureOf =>
  async (service) => {
    const { journal, follower, view, keyring, gatekeepers, readiness, log, metrics, stopping } = service;
    const admission = { host: service.settings.host, workspace: ownWorkspace(), providerKeys: providerKeys() };
    const access = new Access(admission, keyring, () => follower.catchUp());
    const prices = Prices.load((await view(pricesFold)).state);
    const budgets = new Budgets((await view(ledgerFold)).state, journal, follower);
    let gate: Gatekeeper | undefined;
    const proxy = new ModelProxy({
      ...settings,
      access,
      budgets,
      meter: (request) => new Meter(request, prices, budgets),
      ownership: settings.sharesFiles ? undefined : (await view(ownershipFold)).state,
      filters: customFilters(service),
      holdTimeoutMs: service.settings.holdTimeoutMs,
      hashKey: service.hashKey,
      limits: service.limits,
      journal,
      follower,
      approvals: await approvalsOf(service),
      stopping,
      gate: () => gate,
      onReach: readiness.onReach,
      onError: (error) => log.error({ event: 'problem', source: 'proxy' }, maskText(messageOf(error))),
    });
    gaugeOf(metrics, 'proxy_open_requests', 'Requests that the model proxy is serving.', () => proxy.openRequests);

    const noteIds = (entries: readonly Entry[]): void => {
      for (const { event } of entries) {
        if (event.event === 'verdict' && event.source === 'proxy') proxy.callIds.markUsed(event.tool_call_id);
      }
    };
    noteIds((await journal.page({ events: ['verdict'] }, { limit: RECALLED })).entries);
    await journal.append([{ event: 'proxy_started', at: new Date().toISOString() }]);

    return {
      open(app) {
        app.get('/health', () => ({ status: 'ok' }));
        app.get('/upstreams', ({ headers }) => describeUpstreams(settings.upstreams, access, apiKeyIn(headers)));
        for (const url of PROXIED_PATHS) {
          app.all(url, {
            // Taken over before Fastify reads the body, as the bytes themselves are passed on.
            onRequest: (request, reply) => proxy.serve(request.raw, reply.hijack().raw),
            handler: () => undefined,
          });
        }
      },
      background: merge(gatekeepers.pipe(tap((latest) => (gate = latest))), follower.batches.pipe(tap(noteIds))),
      work: stopping.pipe(
        take(1),
        concatMap(() => proxy.drain(DRAIN_MS)),
      ),
    };
  };
