import {
  concatMap,
  defaultIfEmpty,
  defer,
  EMPTY,
  filter,
  map,
  type Observable,
  of,
  takeUntil,
  tap,
  throwIfEmpty,
  timeout,
} from 'rxjs';
import type { ToolCall } from '../../../core/call.js';
import type { SessionState } from '../../../core/sessions/session-state.js';
import type { TrueForge } from '../api/client.js';
import type { RawFrame } from '../api/frames.js';
import { type Reading, SessionReader } from '../api/session-reader.js';
import { Forks } from '../contracts/forks.js';
import { contractOf } from '../contracts/index.js';
import type { Transcript } from '../transcript/transcript.js';
import type { Pause, SessionUpdate, StoredCall } from '../transcript/updates.js';
import { type AnswerBatch, outcomeOf, type Timing } from './delivery.js';
import { SILENCE_MS } from './pace.js';

/** How long a busy session's answers may go without a check for second answers. */
const FORK_CHECK_MS = 5000;

export interface RemoteOptions {
  readonly trueforge: TrueForge;
  /** Throws if this process may no longer answer. */
  readonly assertLeading: () => void;
  /** Emits when the process starts to shut down, and to anyone who subscribes after that. */
  readonly stopping: Observable<unknown>;
  readonly startedAt: number;
  readonly settleMs: number;
}

/** One session on the TrueForge server: what has been read of it, and the way to answer it. */
export class RemoteSession {
  /** When a read last found new events. */
  newsAt = Date.now();
  readonly forks: Forks;
  #reader: SessionReader;
  #readAt = 0;
  #doubtSince = Date.now();
  /** Since when a second answer could have come that nobody has looked for. */
  #uncheckedSince: number | undefined = Date.now();

  constructor(
    readonly id: string,
    protected readonly options: RemoteOptions,
  ) {
    this.#reader = new SessionReader(options.trueforge, id);
    this.forks = new Forks(options.trueforge, id);
  }

  get transcript(): Transcript {
    return this.#reader.transcript;
  }

  get timing(): Timing {
    const { startedAt, settleMs } = this.options;
    return { readAt: this.#readAt, doubtSince: this.#doubtSince, startedAt, settleMs };
  }

  /** Makes the next read start from the session's beginning. */
  forget(): void {
    this.#reader = new SessionReader(this.options.trueforge, this.id);
  }

  /** The same events come again until their reading is passed to `accept`. */
  read(): Observable<Reading> {
    return defer(() => this.#reader.read());
  }

  accept(reading: Reading): void {
    this.#reader.accept(reading);
    this.#readAt = reading.readAt;
    if (reading.events.length > 0) this.newsAt = reading.readAt;
    if (reading.afresh) this.#uncheckedSince ??= reading.readAt;
  }

  assertLeading(): void {
    this.options.assertLeading();
  }

  /** Emits once the answer is accepted, with the turn that it started, if any. Completes once it is worth reading again. */
  send(pause: Pause<ToolCall>, { items }: AnswerBatch): Observable<string | undefined> {
    const { trueforge } = this.options;
    this.#uncheckedSince ??= Date.now();
    return defer(() => contractOf(pause).send(trueforge, this.id, pause.turnId, items)).pipe(
      concatMap((frames) => (frames ? this.turnStartedBy(pause, frames) : of(undefined))),
      tap({ error: (error: unknown) => outcomeOf(error) ?? (this.#doubtSince = Date.now()) }),
    );
  }

  /** Emits the id of the turn that an answer has started, and completes with that turn. */
  protected turnStartedBy(_pause: Pause<ToolCall>, frames: Observable<RawFrame>): Observable<string | undefined> {
    return frames.pipe(
      timeout({ each: SILENCE_MS, with: () => EMPTY }),
      // A proxy's sign-in page comes with a 200 too.
      throwIfEmpty(() => new Error('The reply showed no new turn.')),
      takeUntil(this.options.stopping),
      filter((_frame, index) => index === 0),
      map(({ event }) => event.turn_id),
      defaultIfEmpty(undefined),
    );
  }

  /** What second answers have done. It costs a request, so a session that `isBusy` is checked only now and then. */
  async secondAnswers(state: SessionState, isBusy: boolean): Promise<SessionUpdate<StoredCall>[]> {
    const since = this.#uncheckedSince;
    const isDue = since !== undefined && (!isBusy || Date.now() - since > FORK_CHECK_MS);
    if (!(isDue || this.forks.isFollowing) || this.transcript.turn.id === '') return [];
    const updates = await this.forks.read(state);
    this.#uncheckedSince = undefined;
    return updates;
  }
}
