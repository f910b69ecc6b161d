import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Job, Outcome, Sandbox } from './worker.js';

const MAX_THREADS = 8;
const MAX_HEAP_MB = 128;
/** A job that has waited this long is probably behind a filter that will not end, and gets a new thread. */
const PATIENCE_MS = 25;
const MAX_WAIT_MS = 5000;

/** The threads that filters run on, one job at a time each, so that a slow filter holds up only its own request. */
export class Pool {
  readonly #idle: Worker[] = [];
  readonly #waiting = new Set<(worker: Worker) => void>();
  #threads = 0;

  constructor(private readonly sandbox: Sandbox) {}

  /** Has a thread ready for the first job. */
  warmUp(): void {
    if (this.#threads === 0) this.#start();
  }

  /** Rejects if no thread comes free in time, or if the thread dies. */
  async run(job: Job): Promise<Outcome> {
    const worker = this.#idle.pop() ?? (await this.#nextFree());
    worker.postMessage(job);
    const [outcome] = (await once(worker, 'message')) as [Outcome];
    this.#release(worker);
    return outcome;
  }

  #nextFree(): Promise<Worker> {
    return new Promise((resolve, reject) => {
      const timers = [
        setTimeout(() => this.#start(), PATIENCE_MS),
        setTimeout(() => {
          this.#waiting.delete(take);
          reject(new Error(`every thread for filters was busy for ${MAX_WAIT_MS} ms`));
        }, MAX_WAIT_MS),
      ];
      const take = (worker: Worker): void => {
        timers.forEach(clearTimeout);
        resolve(worker);
      };
      this.#waiting.add(take);
    });
  }

  #release(worker: Worker): void {
    const [next] = this.#waiting;
    if (next && this.#waiting.delete(next)) next(worker);
    else this.#idle.push(worker);
  }

  #start(): void {
    if (this.#threads >= MAX_THREADS) return;
    const worker = new Worker(new URL('./worker.js', import.meta.url), {
      workerData: this.sandbox,
      resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
    });
    this.#threads++;
    worker.once('error', () => {
      this.#threads--;
      if (this.#idle.includes(worker)) this.#idle.splice(this.#idle.indexOf(worker), 1);
    });
    worker.unref();
    this.#release(worker);
  }
}
