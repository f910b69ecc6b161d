import { setFlagsFromString } from 'node:v8';
import { Registry } from 'prom-client';
import {
  delay,
  EMPTY,
  exhaustMap,
  fromEvent,
  interval,
  lastValueFrom,
  merge,
  shareReplay,
  Subject,
  take,
  takeUntil,
} from 'rxjs';
import { gatekeepers } from '../../streams/gatekeepers.js';
import { localRules } from '../../streams/local-rules.js';
import { controlsFold } from '../control/controls.js';
import { UserError } from '../errors.js';
import type { Problem } from '../gate/gatekeeper.js';
import { type Fold, followFold } from '../journal/fold.js';
import { Follower } from '../journal/follower.js';
import type { Snapshot } from '../journal/journal.js';
import { openJournal } from '../journal/store/open.js';
import { keyringFold } from '../keys/keyring.js';
import { loadSopsOrThrow } from '../policy/sop-folder.js';
import { createApp, listen } from '../server/app.js';
import { requireCaller } from '../server/auth.js';
import { loggedJournal } from '../server/logged-journal.js';
import { Readiness } from '../server/readiness.js';
import { stdoutLog } from '../server/stdout-log.js';
import { COMMON_FEATURES } from './features/common.js';
import type { Feature, FeatureOf, Service } from './features/feature.js';
import type { ServiceSettings } from './run-settings.js';
import { sopsDir } from './sops-option.js';
import { serviceToken } from './token.js';

/** With the last flush, under the 10 s after which Docker kills. What is cut short is taken up at the next start. */
const DRAIN_MS = 6000;
const POLL_MS = 20;
const SAVE_EVERY_MS = 10_000;

/** Runs a process's own features beside the common ones, until it is told to stop. */
export async function serve(
  settings: ServiceSettings,
  sops: string | undefined,
  own: readonly FeatureOf[],
): Promise<never> {
  // Left alone, V8 lets a busy daemon's heap grow to four times what is alive.
  setFlagsFromString('--heap-growing-percent=100');
  const dir = sopsDir(sops);
  const rules = localRules(dir, loadSopsOrThrow(dir)).pipe(shareReplay(1));

  const log = stdoutLog();
  const readiness = new Readiness(log);
  const stopping = merge(fromEvent(process, 'SIGTERM'), fromEvent(process, 'SIGINT')).pipe(shareReplay(1));
  stopping.pipe(take(1)).subscribe(() => {
    readiness.awaiting('daemon', 'The daemon is shutting down.');
    log.info({ event: 'stopping' }, 'Finishing the work in flight.');
  });
  readiness.awaiting('rules', 'The rules have not loaded yet.');
  const fatal = new Subject<never>();
  const onProblem = ({ source, message, fatal: isFatal }: Problem): void =>
    isFatal ? fatal.error(new UserError(message)) : log.error({ event: 'problem', source }, message);

  const store = await openJournal(settings.store, { create: true });
  const app = createApp(() => readiness.problems());
  try {
    const follower = new Follower(store, (await store.head())?.seq ?? 0);
    store.commits.subscribe((entries) => follower.offer(entries));
    const views = new Map<string, Promise<Snapshot<unknown>>>();
    const view = <State>(fold: Fold<State>): Promise<Snapshot<State>> => {
      if (!views.has(fold.name)) views.set(fold.name, followFold(store, follower, fold));
      return views.get(fold.name) as Promise<Snapshot<State>>;
    };
    const saveViews = (): Promise<unknown> =>
      Promise.allSettled([...views].map(async ([name, loaded]) => store.saveSnapshot(name, await loaded)));

    const service: Service = {
      settings,
      journal: loggedJournal(store, log, readiness),
      store,
      follower,
      view,
      controls: (await view(controlsFold)).state,
      keyring: (await view(keyringFold)).state,
      localRules: rules,
      gatekeepers: gatekeepers({ ...settings, localRules: rules, onProblem }).pipe(shareReplay(1)),
      metrics: new Registry(),
      readiness,
      log,
      onProblem,
      stopping,
    };
    const features: Feature[] = [];
    for (const featureOf of [...COMMON_FEATURES, ...own]) features.push(await featureOf(service));

    for (const { open } of features) if (open) await app.register(async (scope) => open(scope));
    await app.register(
      async (api) => {
        requireCaller(api, serviceToken(), service.keyring);
        for (const feature of features) await feature.api?.(api);
      },
      { prefix: '/api' },
    );
    const port = await listen(app, settings);
    const mode = settings.controlPlane ? 'control plane' : 'local';
    log.info({ event: 'listening', host: settings.host, port, mode, sops: dir ?? null }, 'Started.');

    const alongside = merge(
      fatal,
      interval(POLL_MS).pipe(exhaustMap(() => follower.catchUp().catch(() => undefined))),
      interval(SAVE_EVERY_MS).pipe(exhaustMap(saveViews)),
      ...features.flatMap(({ background = EMPTY, errand = EMPTY }) => [background, errand]),
    ).pipe(takeUntil(stopping));
    const running = merge(alongside, ...features.map(({ work = EMPTY }) => work));
    await lastValueFrom(running.pipe(takeUntil(stopping.pipe(delay(DRAIN_MS)))), { defaultValue: undefined });
    await Promise.all([saveViews(), ...features.map(async ({ flush }) => flush?.())]);
  } finally {
    await app.close();
    await store.close();
  }
  log.info({ event: 'stopped' }, 'Stopped.');
  // A request that outlived the drain must not hold the process.
  process.exit(0);
}
