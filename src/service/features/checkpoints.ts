import { concatMap, exhaustMap, interval, merge, takeUntil, tap, timer } from 'rxjs';
import { gaugeOf } from '../../integrations/telemetry/metric.js';
import type { JournalEvent } from '../../journal/events.js';
import { JournalLostError, lossesFold, THE_BRIDGE } from '../../journal/loss.js';
import { CheckpointFileError } from '../../journal/signing/checkpoint-file.js';
import type { Checkpoint } from '../../journal/signing/events.js';
import { messageOf } from '../../util/errors.js';
import { newDamage } from '../integrity/check-chain.js';
import { scan } from '../integrity/scan.js';
import { onStoreLost } from '../integrity/store-lost.js';
import type { FeatureOf, Service } from './feature.js';

const FILE_MS = 1000;
/** Rarer than the file's, or a quiet journal would hold a checkpoint for every call. */
const ENTRY_MS = 60_000;
/** A journal up to this long is checked whole before the first call. That takes some tens of milliseconds. */
const SHORT_JOURNAL = 1000;
const SCAN_MS = 24 * 3_600_000;

const SIGNED_AT_ONCE = new Set<JournalEvent['event']>([
  'halt',
  'unhalt',
  'key_created',
  'key_revoked',
  'loss_found',
  'loss_accepted',
]);

/** Fails readiness, and raises an incident, for as long as the journal has a loss. */
function reportLosses({ store, follower, controls, readiness, metrics, log }: Service): void {
  const problem = (): string | undefined => controls.loss?.reason;
  const report = (): void => {
    readiness.report('loss', problem());
    readiness.onReach('all of its journal', problem());
  };
  report();
  store.continuity.lost.subscribe(({ message }) => {
    // It cannot be journalled from here, and this view will never be saved or moved on again.
    controls.loss = { event: 'halt', at: new Date().toISOString(), by: THE_BRIDGE, reason: message };
    report();
  });
  follower.batches.subscribe((entries) => {
    for (const { event } of entries) {
      if (event.event === 'checkpoint' || event.event === 'signing_key') log.info(event);
      if (!lossesFold.events.includes(event.event)) continue;
      log[event.event === 'loss_found' ? 'error' : 'warn'](event);
      report();
    }
  });
  gaugeOf(metrics, 'journal_lost', '1 while the journal has a loss that nobody has accepted.', () =>
    Number(problem() !== undefined),
  );
}

/** Every process signs the head, keeps its own checkpoint file, and looks for losses. */
export const checkpoints: FeatureOf = async (service) => {
  const { store, follower, checkpoints, view, readiness, log } = service;
  // From here on its views need no store, which may be lost.
  await view(lossesFold);
  await checkpoints.check();
  const damage = follower.seq <= SHORT_JOURNAL ? await newDamage(store) : undefined;
  if (damage) await checkpoints.record(damage);
  await follower.catchUp();
  reportLosses(service);

  /** Never rejects. A store that fails is reported by whoever follows it, and the next round tries again. */
  const reported = (round: Promise<Checkpoint | undefined>): Promise<void> =>
    round.then(
      (checkpoint) => {
        if (checkpoint) log.info(checkpoint);
        readiness.report('checkpoint');
      },
      (error: unknown) => {
        if (error instanceof JournalLostError) store.continuity.lose(error);
        if (error instanceof CheckpointFileError) readiness.report('checkpoint', error.message);
      },
    );

  let unsigned: number | undefined;
  let signing = Promise.resolve();
  const sign = (): Promise<void> => (unsigned === undefined ? signing : reported(checkpoints.sign(unsigned)));
  let urgentSeq = 0;
  follower.batches.subscribe((entries) => {
    const { seq, event } = entries.at(-1)!;
    unsigned = event.event === 'checkpoint' ? undefined : seq;
  });
  // The follower may still be reading other processes' entries when this one's commit is confirmed.
  merge(store.commits, follower.batches).subscribe((entries) => {
    const urgent = entries.findLast(({ event }) => SIGNED_AT_ONCE.has(event.event));
    if (urgent && urgent.seq > urgentSeq) signing = reported(checkpoints.sign((urgentSeq = urgent.seq)));
  });

  const { lost } = store.continuity;
  const rounds = merge(
    interval(FILE_MS).pipe(exhaustMap(() => reported(checkpoints.keep()))),
    interval(ENTRY_MS).pipe(exhaustMap(sign)),
  );
  return {
    // A halt is confirmed only once it would be missed.
    api: (api) => void api.addHook('onSend', async ({ method }) => void (method === 'GET' || (await signing))),
    background: merge(rounds.pipe(takeUntil(lost)), lost.pipe(concatMap((error) => onStoreLost(service, error)))),
    // If another replica signed last, this one's file is still behind.
    flush: () => sign().then(() => reported(checkpoints.keep())),
  };
};

/** One process checks the whole chain each day, and after its start if the journal is too long to check before. */
export const chainScan: FeatureOf = ({ follower, checkpoints, log }) => {
  const failed = (why: unknown): void =>
    log.error({ event: 'problem', source: 'chain scan' }, `The journal could not be checked. ${messageOf(why)}`);
  return {
    singletonJob: timer(follower.seq > SHORT_JOURNAL ? 0 : SCAN_MS, SCAN_MS).pipe(
      exhaustMap(() => scan),
      tap(({ failure }) => failure && failed(failure)),
      concatMap(async ({ damage }) => damage && checkpoints.record(damage).catch(failed)),
    ),
  };
};
