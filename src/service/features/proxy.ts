import { Gauge } from 'prom-client';
import { concatMap, merge, take, tap } from 'rxjs';
import { apiKeyIn } from '../../adapters/models/headers.js';
import { ModelProxy } from '../../adapters/models/proxy.js';
import { PROXIED_PATHS } from '../../adapters/models/routes.js';
import { describeUpstreams } from '../../adapters/models/upstreams.js';
import type { Gatekeeper } from '../../core/gatekeeper.js';
import { maskText } from '../../core/input/mask.js';
import { about } from '../../integrations/telemetry/metric.js';
import type { Entry } from '../../journal/journal.js';
import { messageOf } from '../../util/errors.js';
import type { ProxySettings } from '../settings/proxy-settings.js';
import type { FeatureOf } from './feature.js';
import { approvalsOf } from './holds.js';
import { proxyGuards } from './proxy-guards.js';

/** Within the service's own limit, so that the requests that are cut short still get their traces. */
const DRAIN_MS = 5000;
/** The newest verdicts, whose call ids must not be given out again after a restart. */
const RECALLED = 500;

export const modelProxy =
  (settings: ProxySettings): FeatureOf =>
  async (service) => {
    const { journal, follower, gatekeepers, readiness, log, metrics, stopping } = service;
    const [guards, approvals] = await Promise.all([proxyGuards(service), approvalsOf(service)]);
    let gate: Gatekeeper | undefined;
    const proxy = new ModelProxy({
      ...settings,
      ...guards,
      holdTimeoutMs: service.settings.holdTimeoutMs,
      hashKey: service.hashKey,
      limits: service.limits,
      journal,
      follower,
      approvals,
      stopping,
      gate: () => gate,
      onReach: readiness.onReach,
      onError: (error) => log.error({ event: 'problem', source: 'proxy' }, maskText(messageOf(error))),
    });
    const open: Gauge = new Gauge({
      ...about(metrics, 'proxy_open_requests', 'Requests that the model proxy is serving.'),
      collect: () => open.set(proxy.openRequests),
    });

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
        app.get('/upstreams', ({ headers }) => describeUpstreams(settings.upstreams, guards.access, apiKeyIn(headers)));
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
