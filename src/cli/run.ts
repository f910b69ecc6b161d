import { setFlagsFromString } from 'node:v8';
import { Command } from 'commander';
import type { Logger } from 'pino';
import {
  delay,
  EMPTY,
  fromEvent,
  lastValueFrom,
  merge,
  type Observable,
  shareReplay,
  Subject,
  take,
  takeUntil,
} from 'rxjs';
import { bridge } from '../../streams/bridge.js';
import { gatekeepers } from '../../streams/gatekeepers.js';
import { flushHookEvents, reportHookEvents } from '../../streams/hook-events.js';
import { localRules } from '../../streams/local-rules.js';
import { UserError } from '../errors.js';
import type { Problem } from '../gate/gatekeeper.js';
import type { Journal } from '../journal/journal.js';
import { acquireLease } from '../journal/store/lease.js';
import { openJournal } from '../journal/store/open.js';
import { type LocalRules, loadSopsOrThrow } from '../policy/sop-folder.js';
import { startHealthServer } from '../server/health.js';
import { loggedJournal } from '../server/logged-journal.js';
import { Readiness } from '../server/readiness.js';
import { stdoutLog } from '../server/stdout-log.js';
import { TrueForge } from '../trueforge/client.js';
import { type RunSettings, runSettings } from './run-settings.js';
import { sopsDir, sopsOption } from './sops-option.js';

/** With the last flush, under the 10 s after which Docker kills. What is cut short is taken up at the next start. */
const DRAIN_MS = 6000;

interface Daemon {
  readonly settings: RunSettings;
  readonly rules: Observable<LocalRules>;
  readonly journal: Journal;
  readonly readiness: Readiness;
  readonly log: Logger;
  readonly stopping: Observable<unknown>;
}

/** Resolves once the daemon has been told to stop, and has finished and flushed what it could. */
async function govern({ settings, rules, ...daemon }: Daemon): Promise<void> {
  const { journal, log, stopping } = daemon;
  const { controlPlane } = settings;
  const fatal = new Subject<never>();
  const onProblem = ({ source, message, fatal: isFatal }: Problem): void =>
    isFatal ? fatal.error(new UserError(message)) : log.error({ event: 'problem', source }, message);
  const reporting = controlPlane && { journal, controlPlane, onProblem };

  const governing = bridge({
    ...settings,
    ...daemon,
    trueforge: new TrueForge(settings.trueforge),
    tokenRenews: settings.trueforge.apiKeyFile !== undefined,
    gatekeepers: gatekeepers({ ...settings, localRules: rules, onProblem }),
  });
  const alongside = merge(fatal, reporting ? reportHookEvents(reporting) : EMPTY).pipe(takeUntil(stopping));
  await lastValueFrom(merge(alongside, governing).pipe(takeUntil(stopping.pipe(delay(DRAIN_MS)))), {
    defaultValue: undefined,
  });
  if (reporting) await flushHookEvents(reporting);
}

async function run({ local = false, sops }: { local?: boolean; sops?: string }): Promise<void> {
  // Left alone, V8 lets a busy daemon's heap grow to four times what is alive.
  setFlagsFromString('--heap-growing-percent=100');
  const settings = runSettings(local);
  const dir = sopsDir(sops);
  const rules = localRules(dir, loadSopsOrThrow(dir));

  const log = stdoutLog();
  const readiness = new Readiness(log);
  const stopping = merge(fromEvent(process, 'SIGTERM'), fromEvent(process, 'SIGINT')).pipe(shareReplay(1));
  stopping.pipe(take(1)).subscribe(() => {
    readiness.awaiting('daemon', 'The daemon is shutting down.');
    log.info({ event: 'stopping' }, 'Finishing the work in flight.');
  });

  readiness.awaiting('rules', 'The rules have not loaded yet.');
  const lease = acquireLease(settings.store);
  const store = await openJournal(settings.store, { create: true });
  const server = await startHealthServer({ ...settings, problems: () => readiness.problems() });
  const mode = local ? 'local' : 'control plane';
  log.info({ event: 'listening', host: settings.host, port: server.port, mode, sops: dir ?? null }, 'Started.');
  try {
    await govern({ settings, rules, journal: loggedJournal(store, log, readiness), readiness, log, stopping });
  } finally {
    await server.close();
    await store.close();
    lease.release();
  }
  log.info({ event: 'stopped' }, 'Stopped.');
  // A request that outlived the drain must not hold the process.
  process.exit(0);
}

export const command = new Command('run')
  .description('Run the daemon: judge and answer every approval pause on a TrueForge server')
  .option('--local', 'use no control plane, only local rules and the baseline')
  .addOption(sopsOption())
  .action(run);
