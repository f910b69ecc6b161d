import { catchError, defer, EMPTY, ignoreElements, type Observable, of, repeat, tap, throwError } from 'rxjs';
import type { GateProblem } from '../../core/gatekeeper.js';
import { messageOf } from '../../util/errors.js';
import type { ControlPlane } from './client.js';
import { hasStatus } from './failure.js';
import { firstBatch, type HookEvent, MAX_BATCH_EVENTS } from './hook-event.js';

/** Statuses that blame the batch, so that sending it again could never help. */
const REFUSED_FOR_GOOD = [400, 413, 422];

/** Hook events on their way to the control plane. An event leaves only once it has arrived, or never can. */
export class Outbox {
  private pending: HookEvent[] = [];
  private batchSize = MAX_BATCH_EVENTS;

  constructor(
    private readonly controlPlane: ControlPlane,
    private readonly onProblem: (problem: GateProblem) => void,
  ) {}

  get size(): number {
    return this.pending.length;
  }

  add(events: readonly HookEvent[]): void {
    this.pending.push(...events);
  }

  /** Sends batches until none is left or the rate limit says to stop. After an error, the rest are still here. */
  send(): Observable<never> {
    return defer(() => (this.maySend() ? this.sendBatch() : EMPTY)).pipe(
      repeat({ delay: () => (this.maySend() ? of(0) : EMPTY) }),
      ignoreElements(),
    );
  }

  private maySend(): boolean {
    return this.size > 0 && this.controlPlane.rateLimit.waitMs('events', Date.now()) === 0;
  }

  private sendBatch(): Observable<unknown> {
    const batch = firstBatch(this.pending.slice(0, this.batchSize));
    return this.controlPlane.sendEvents(batch).pipe(
      tap(({ rejected }) => {
        this.remove(batch);
        this.batchSize = Math.min(MAX_BATCH_EVENTS, this.batchSize * 2);
        if (rejected > 0) this.report(`Intutic dropped ${rejected} of ${batch.length} hook events as malformed.`);
      }),
      catchError((error: unknown) => {
        if (hasStatus(error, 429)) return EMPTY;
        if (!hasStatus(error, ...REFUSED_FOR_GOOD)) return throwError(() => error);
        // Halving leaves the event at fault standing alone, and only that one is given up.
        this.batchSize = Math.ceil(batch.length / 2);
        if (batch.length === 1) {
          this.remove(batch);
          this.report(`Hook event ${batch[0]?.eventId} was refused and will not be sent again. ${messageOf(error)}`);
        }
        return EMPTY;
      }),
    );
  }

  /** By identity, since a flush may send the same batch while a background send is under way. */
  private remove(batch: readonly HookEvent[]): void {
    const done = new Set(batch);
    this.pending = this.pending.filter((event) => !done.has(event));
  }

  private report(message: string): void {
    this.onProblem({ source: 'control plane', message });
  }
}
