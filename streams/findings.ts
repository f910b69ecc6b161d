import { defer, type Observable } from 'rxjs';
import type { Incident } from '../src/insights/findings/incident.js';
import type { Findings } from '../src/insights/findings/store/findings.js';
import { FindingsWriter, Overtaken } from '../src/insights/findings/store/writer.js';
import type { Follower } from '../src/journal/follower.js';
import type { Entry, Journal } from '../src/journal/journal.js';
import { backgroundJob } from './background-job.js';

const STEP_MS = 250;
/** Unless there is an incident to show, saving can wait: what a crash loses is derived again. */
const SAVE_EVERY_MS = 3000;
const CLOCK_EVERY_MS = 60_000;
/** Past this many, as during a rebuild, new entries are read back later. */
const MOST_BUFFERED = 10_000;

export interface FindingsJobOptions {
  readonly journal: Journal;
  readonly follower: Follower;
  readonly findings: Findings;
  readonly onIncident: (incident: Incident) => void;
  readonly onFailure: (error: unknown) => void;
}

/** Keeps the findings up to date with the journal, a few times a second and never between a verdict and its answer. */
export class FindingsJob {
  #writer: FindingsWriter | undefined;
  #buffered: Entry[] = [];
  #isBusy = false;
  /** The number of the last incident that has been announced. */
  #announced: number | undefined;
  #savedAt = 0;
  #clockAt = 0;

  constructor(private readonly options: FindingsJobOptions) {
    options.follower.batches.subscribe((entries) => {
      if (this.#writer && this.#buffered.length < MOST_BUFFERED)
        for (const entry of entries) this.#buffered.push(entry);
    });
  }

  run(): Observable<unknown> {
    return defer(() => {
      // Another process may have done the work since the last run.
      this.#writer = this.#announced = undefined;
      return backgroundJob(() => this.#step(false), {
        everyMs: STEP_MS,
        afterFailure: { baseMs: 500, capMs: 10_000 },
        onFailure: this.options.onFailure,
      });
    });
  }

  /** Saves the last entries' findings, but does not wait for a rebuild. */
  async flush(): Promise<void> {
    if (this.#writer) await this.#step(true).catch(this.options.onFailure);
  }

  async #step(isLast: boolean): Promise<void> {
    if (this.#isBusy) return;
    this.#isBusy = true;
    try {
      await this.#derive(isLast);
    } catch (error) {
      this.#writer = undefined;
      if (!(error instanceof Overtaken)) throw error;
    } finally {
      this.#isBusy = false;
    }
  }

  async #derive(isLast: boolean): Promise<void> {
    const { journal, follower, findings, onIncident } = this.options;
    const writer = (this.#writer ??= await FindingsWriter.load(journal, findings.db));
    const after = (this.#announced ??= writer.saved.incidents);
    await writer.advance(follower.seq, this.#buffered.splice(0));

    const now = Date.now();
    if (isLast || writer.hasNews || now - this.#savedAt >= SAVE_EVERY_MS) {
      await writer.save();
      this.#savedAt = now;
    }
    for await (const incident of writer.saved.incidents > after ? findings.incidents({ after }) : []) {
      this.#announced = incident.number;
      onIncident(incident);
    }
    if (!isLast && now - this.#clockAt >= CLOCK_EVERY_MS && writer.hasIdleSession(now)) {
      this.#clockAt = now;
      await journal.append([{ event: 'clock', at: new Date(now).toISOString() }]);
    }
  }
}
