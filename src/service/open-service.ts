import type { Logger } from 'pino';
import { Registry } from 'prom-client';
import { fromEvent, merge, NEVER, type Observable, shareReplay, Subject, take, tap } from 'rxjs';
import { gatekeepers } from '../../streams/gatekeepers.js';
import { localRules } from '../../streams/local-rules.js';
import { releaseOrphanedClaims } from '../../streams/orphaned-claims.js';
import { watchStore } from '../../streams/store-watch.js';
import { Claims, claimsFold } from '../adapters/trueforge/session/claims.js';
import type { Gatekeeper, GateProblem } from '../core/gatekeeper.js';
import { controlsFold } from '../core/holds/controls.js';
import { hashKeyOf } from '../core/input/hash.js';
import { keyringFold } from '../core/keys/keyring.js';
import { JournalLimits } from '../core/limits/limits.js';
import { loggedJournal } from '../integrations/telemetry/logged-journal.js';
import { Readiness } from '../integrations/telemetry/readiness.js';
import { stdoutLog } from '../integrations/telemetry/stdout-log.js';
import { Follower } from '../journal/follower.js';
import { Views } from '../journal/views.js';
import { loadSopsOrThrow, type LocalRules } from '../policy/sop-folder.js';
import { UserError } from '../util/errors.js';
import { AnalysisThread } from './analysis/analysis-thread.js';
import type { Service } from './features/feature.js';
import { Checkpoints } from './integrity/checkpoints.js';
import { openStore } from './integrity/open-store.js';
import { refuseVanishedRules } from './integrity/vanished-rules.js';
import { Leadership } from './leadership.js';
import { checkpointFiles } from './settings/checkpoint-files.js';
import type { ServiceSettings } from './settings/run-settings.js';
import { serviceSigningKey } from './settings/signing-key.js';
import { serviceToken } from './settings/token.js';

export interface OpenService {
  readonly service: Service;
  /** Keeps the rules and views fresh. It errors with whatever must end the process. */
  readonly upkeep: Observable<unknown>;
  readonly saveViews: () => Promise<void>;
}

interface ProcessOptions {
  readonly log?: Logger;
  /** Stops the process, as a signal does. */
  readonly done?: Observable<unknown>;
}

function stopSignals(readiness: Readiness, log: Logger, done: Observable<unknown>): Observable<unknown> {
  const stopping = merge(done, fromEvent(process, 'SIGTERM'), fromEvent(process, 'SIGINT')).pipe(shareReplay(1));
  stopping.pipe(take(1)).subscribe(() => {
    readiness.awaiting('daemon', 'The bridge is shutting down.');
    log.info({ event: 'stopping' }, 'Finishing the work in flight.');
  });
  return stopping;
}

function reportRules({ ruleCount, byHookGate }: Gatekeeper, readiness: Readiness, log: Logger): void {
  log.info({ event: 'rules_loaded', rules: ruleCount }, `${ruleCount} rules loaded.`);
  const governsNothing = ruleCount === 0 && !byHookGate;
  readiness.report(
    'rules',
    governsNothing ? 'There are no rules and no hook gate, so every call would be allowed.' : undefined,
  );
}

function reportFolder({ vanished }: LocalRules, readiness: Readiness): void {
  readiness.report('rules folder', vanished);
  readiness.onReach('its rules', vanished);
}

/** Makes what the features of a process share. The caller closes `service.store`. */
export async function openService(
  settings: ServiceSettings,
  sopsDir: string | undefined,
  { log = stdoutLog(), done = NEVER }: ProcessOptions = {},
): Promise<OpenService> {
  const local = loadSopsOrThrow(sopsDir);
  const rules = localRules(sopsDir, local).pipe(shareReplay(1));
  const metrics = new Registry();
  const readiness = new Readiness(log);
  const stopping = stopSignals(readiness, log, done);
  const fatal = new Subject<never>();
  const onProblem = ({ source, message, fatal: isFatal }: GateProblem): void =>
    isFatal ? fatal.error(new UserError(message)) : log.error({ event: 'problem', source }, message);
  const { onReach } = readiness;
  const analysisThread = new AnalysisThread((message) =>
    log.error({ event: 'problem', source: 'large calls' }, message),
  );
  const gates = gatekeepers({ ...settings, localRules: rules, onProblem, onReach, analysisThread }).pipe(
    shareReplay(1),
  );
  readiness.awaiting('rules', 'The rules have not loaded yet.');

  const store = await openStore(settings.store, { create: true });
  try {
    const head = await store.head();
    const follower = new Follower(store, head?.seq ?? 0, head?.hash);
    store.commits.subscribe((entries) => follower.offer(entries));
    store.continuity.see(head);
    follower.batches.subscribe((entries) => store.continuity.see(entries.at(-1)));
    const views = new Views(store, follower);
    const common = { store, follower, readiness, log, metrics, stopping };
    const leadership = new Leadership({
      ...common,
      logged: (journal, own) => loggedJournal(journal, log, own, metrics),
    });
    if ('trueforge' in settings) await leadership.enterElection();
    await refuseVanishedRules(store, views, { dir: sopsDir, local, role: settings.role });

    const journal = loggedJournal(store, log, readiness, metrics);
    const hashKey = hashKeyOf(serviceToken());
    const limits = new JournalLimits(views.of, hashKey);
    const service: Service = {
      ...common,
      settings,
      journal,
      checkpoints: new Checkpoints({
        store,
        files: checkpointFiles(),
        signer: serviceSigningKey(),
        view: views.of,
        catchUp: () => follower.catchUp(),
      }),
      view: views.of,
      controls: (await views.of(controlsFold)).state,
      keyring: (await views.of(keyringFold)).state,
      claims: new Claims(await views.of(claimsFold), follower),
      hashKey,
      limits,
      localRules: rules,
      gatekeepers: gates,
      onProblem,
      isLeading: leadership.isLeading,
      whileLeading: leadership.whileLeading,
    };
    const reported = gates.pipe(
      tap((gate) => reportRules(gate, readiness, log)),
      // Ahead of the first call that needs them, which tries again if this fails.
      tap(({ claimsOf }) => claimsOf && void limits.load().catch(() => undefined)),
    );
    const upkeep = merge(
      fatal,
      reported,
      rules.pipe(tap((reloaded) => reportFolder(reloaded, readiness))),
      releaseOrphanedClaims(service.claims, service),
      watchStore({ ...common, views }),
    );
    return { service, upkeep, saveViews: () => views.saveChanged() };
  } catch (error) {
    await store.close();
    throw error;
  }
}
