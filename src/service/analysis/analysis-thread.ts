import { Worker } from 'node:worker_threads';
import { Mutex } from 'async-mutex';
import { firstValueFrom, fromEvent, map, merge, timeout } from 'rxjs';
import { failedAnalysis } from '../../core/analysis/analyse.js';
import type { Gatekeeper } from '../../core/gatekeeper.js';
import type { RuleSources } from '../../policy/compile.js';
import type { Policy } from '../../policy/policy.js';
import { toPortable } from '../../policy/portable.js';
import { messageOf } from '../../util/errors.js';
import { giveWay } from '../../util/slices.js';
import { type Job, packCall, type Reply, unpackAnalysis } from './messages.js';

const MAX_HEAP_MB = 512;
/** The rules' own time limits end any call long before this. */
const DEADLINE_MS = 60_000;

interface Running {
  readonly worker: Worker;
  /** The rules that it was last sent. */
  policy?: Policy;
}

const startWorker = (): Worker =>
  new Worker(new URL('./worker.js', import.meta.url), { resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB } });

function fail(cause: unknown): never {
  throw cause instanceof Error ? cause : new Error(`it ended with code ${String(cause)}`);
}

/**
 * The thread that analyses large calls. It starts with the first of them, and takes one at a time, so that its death
 * denies only the call that it was reading.
 */
export class AnalysisThread {
  readonly #turns = new Mutex();
  #running: Running | undefined;

  constructor(
    private readonly onFailure: (message: string) => void,
    private readonly start = startWorker,
  ) {}

  /** `policy` was compiled from `sources`. */
  analyserOf(policy: Policy, sources: RuleSources): Gatekeeper['analyse'] {
    return (call, context) =>
      this.#turns.runExclusive(async () => {
        try {
          await giveWay();
          const running = (this.#running ??= this.#started());
          const rules = running.policy === policy ? undefined : toPortable(sources);
          running.policy = policy;
          const reply = await this.#ask(running.worker, { rules, call: packCall(call), context });
          if (reply.policyHash !== policy.hash) throw new Error('it compiled other rules than those in force');
          return unpackAnalysis(reply, call);
        } catch (error) {
          void this.#running?.worker.terminate();
          this.#running = undefined;
          this.onFailure(`The thread that judges large calls failed, and will be started again: ${messageOf(error)}`);
          return failedAnalysis(policy, call, context, messageOf(error));
        }
      });
  }

  #started(): Running {
    const worker = this.start();
    const forget = (): void => {
      if (this.#running?.worker === worker) this.#running = undefined;
    };
    worker.on('error', forget).on('exit', forget).unref();
    return { worker };
  }

  #ask(worker: Worker, job: Job): Promise<Reply> {
    worker.postMessage(job);
    const death = merge(fromEvent(worker, 'error'), fromEvent(worker, 'exit')).pipe(map(fail));
    const reply = fromEvent(worker, 'message', (message: Reply) => message);
    return firstValueFrom(merge(reply, death).pipe(timeout(DEADLINE_MS)));
  }
}
