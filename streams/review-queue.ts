import { concatMap, defer, EMPTY, ignoreElements, type Observable, tap } from 'rxjs';
import type { GateProblem } from '../src/core/gatekeeper.js';
import type { ApprovalService } from '../src/core/holds/approval-service.js';
import { decideHold, Declined } from '../src/core/holds/commands.js';
import { undecidedHolds } from '../src/core/holds/controls.js';
import type { ControlPlane } from '../src/integrations/intutic/client.js';
import { holdRecordOf, MAX_BATCH_HOLDS, queueIdOf, type Review } from '../src/integrations/intutic/review.js';
import type { Verdict } from '../src/journal/events.js';
import { messageOf } from '../src/util/errors.js';
import { backgroundJob } from './background-job.js';

/** One request a round, however many holds there are, takes at most a fifth of Intutic's limit. */
const ROUND_MS = 1000;
/** The queue does not say who decided, so the reason names the entry under which Intutic has that. */
const REVIEWER = { name: "Intutic's review queue", via: 'review_queue' } as const;

interface Tracked {
  readonly hold: Verdict;
  /** Nobody knows what filing a hold twice does, so one that may have been filed is asked for first. */
  filed: 'no' | 'maybe' | 'yes';
  askedAt: number;
}

export interface ReviewOptions {
  readonly approvals: ApprovalService;
  readonly controlPlane: ControlPlane;
  readonly onProblem: (problem: GateProblem) => void;
  readonly hashKey?: Buffer;
  readonly everyMs?: number;
}

class ReviewQueue {
  #tracked = new Map<number, Tracked>();
  #justFiled = false;
  #reported: string | undefined;
  readonly #startedAt = Date.now();

  constructor(private readonly options: ReviewOptions) {}

  /** Files the new holds, or else asks about the one that has gone longest unasked. */
  round(): Observable<unknown> {
    const holds = this.#track();
    const unfiled = holds.filter(({ filed }) => filed === 'no').slice(0, MAX_BATCH_HOLDS);
    const [next] = holds.filter(({ filed }) => filed !== 'no').sort((a, b) => a.askedAt - b.askedAt);
    // The two take turns, so that a steady flow of new holds cannot keep decisions from being heard.
    const mayFile = unfiled.length > 0 && !(this.#justFiled && next);
    this.#justFiled = mayFile;
    if (mayFile) return this.#file(unfiled);
    return next ? this.#ask(next) : EMPTY;
  }

  /** A 404 to a question is a round that worked, so a failure to file would otherwise look new each time. */
  report(error: unknown): void {
    const message = `The review queue is out of reach. ${messageOf(error)}`;
    if (message !== this.#reported) this.options.onProblem({ source: 'control plane', message });
    this.#reported = message;
  }

  #track(): Tracked[] {
    const known = this.#tracked;
    const newly = (hold: Verdict): Tracked => ({
      hold,
      filed: Date.parse(hold.at) > this.#startedAt ? 'no' : 'maybe',
      askedAt: Date.parse(hold.at),
    });
    // The queue does not say who approved, so its word cannot meet a quorum.
    const open = undecidedHolds(this.options.approvals.controls, Date.now()).filter(({ verdict }) => !verdict.quorums);
    this.#tracked = new Map(open.map(({ seq, verdict }) => [seq, known.get(seq) ?? newly(verdict)]));
    return [...this.#tracked.values()];
  }

  #file(batch: readonly Tracked[]): Observable<unknown> {
    const { controlPlane, onProblem } = this.options;
    for (const tracked of batch) tracked.filed = 'maybe';
    return controlPlane.fileHolds(batch.map(({ hold }) => holdRecordOf(hold, this.options.hashKey))).pipe(
      tap(({ dropped }) => {
        this.#reported = undefined;
        for (const tracked of batch) tracked.filed = 'yes';
        if (dropped === 0) return;
        const message = `Intutic's review queue dropped ${dropped} of ${batch.length} holds. Settle them with "holds".`;
        onProblem({ source: 'control plane', message });
      }),
    );
  }

  #ask(tracked: Tracked): Observable<unknown> {
    tracked.askedAt = Date.now();
    return this.options.controlPlane.review(queueIdOf(tracked.hold)).pipe(
      concatMap(async (review) => {
        if (tracked.filed === 'maybe') tracked.filed = review.status === 'unknown hold' ? 'no' : 'yes';
        if (review.status === 'APPROVED' || review.status === 'REJECTED') await this.#carryOut(tracked.hold, review);
      }),
    );
  }

  async #carryOut(hold: Verdict, { status, entryId = queueIdOf(hold) }: Review): Promise<void> {
    const command = { id: hold.hold_id ?? '', approved: status === 'APPROVED', reason: `entry ${entryId}` };
    try {
      await this.options.approvals.run(decideHold, { ...command, by: REVIEWER });
    } catch (error) {
      if (!(error instanceof Declined)) throw error;
    }
  }
}

/** Puts each hold in Intutic's review queue, and records what is decided there, until unsubscribed. */
export function reviewQueue(options: ReviewOptions): Observable<never> {
  const { controlPlane, everyMs = ROUND_MS } = options;
  return defer(() => {
    const queue = new ReviewQueue(options);
    return backgroundJob(() => queue.round(), {
      everyMs,
      afterFailure: { baseMs: 2 * everyMs, capMs: 15 * everyMs },
      waitMs: () => controlPlane.rateLimit.waitMs('reviews', Date.now()),
      onFailure: (error) => queue.report(error),
    });
  }).pipe(ignoreElements());
}
