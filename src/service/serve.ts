import type { Server } from 'node:http';
import { setFlagsFromString } from 'node:v8';
import type { FastifyInstance } from 'fastify';
import { createApp, listen, listenPlainly, portOf } from './api/app.js';
import { requireCaller } from './api/auth.js';
import { serveOpenApi } from './api/openapi/route.js';
import { COMMON_FEATURES } from './features/common.js';
import type { Feature, FeatureOf, Service } from './features/feature.js';
import { runFeatures } from './lifecycle.js';
import { urlOf } from './settings/local-address.js';
import type { ServiceSettings } from './settings/run-settings.js';
import { openService } from './open-service.js';
import { serviceToken } from './settings/token.js';

async function addRoutes(app: FastifyInstance, features: readonly Feature[], { keyring }: Service): Promise<void> {
  serveOpenApi(app);
  for (const { open } of features) if (open) await app.register(async (scope) => open(scope));
  await app.register(
    async (api) => {
      requireCaller(api, serviceToken(), keyring, features.find(({ identify }) => identify)?.identify);
      for (const feature of features) await feature.api?.(api);
    },
    { prefix: '/api' },
  );
}

/** Runs a process's own features beside the common ones, until it is told to stop. */
export async function serve(
  settings: ServiceSettings,
  sopsDir: string | undefined,
  own: Readonly<Record<string, FeatureOf>>,
): Promise<never> {
  // Left alone, V8 lets a busy daemon's heap grow to four times what is alive.
  setFlagsFromString('--heap-growing-percent=100');
  const { service, upkeep, saveViews } = await openService(settings, sopsDir);
  const { store, readiness, log } = service;
  const app = createApp(() => readiness.problems());
  const servers: Server[] = [];
  try {
    const features = new Map<string, Feature>([['upkeep', { background: upkeep }]]);
    for (const [name, featureOf] of Object.entries({ ...COMMON_FEATURES, ...own })) {
      features.set(name, await featureOf(service));
    }

    await addRoutes(app, [...features.values()], service);
    const ports: Record<string, number> = { port: await listen(app, settings) };
    for (const [name, { listener }] of features) {
      if (!listener) continue;
      const server = await listenPlainly(listener.handle, { ...listener, host: settings.host });
      servers.push(server);
      ports[`${name}_port`] = portOf(server);
    }
    const mode = settings.controlPlane ? 'control plane' : 'local';
    const started = `Started. The console is at ${urlOf(settings.host, ports.port!)}`;
    log.info({ event: 'listening', host: settings.host, ...ports, mode, sops: sopsDir ?? null }, started);

    await runFeatures(features, service);
    await saveViews();
  } finally {
    for (const server of servers) server.close().closeAllConnections();
    await app.close();
    await store.close();
  }
  log.info({ event: 'stopped' }, 'Stopped.');
  // A request that outlived the drain must not hold the process.
  process.exit(0);
}
