import { filter, map, mergeAll, type Observable } from 'rxjs';
import type { HoldDecision } from '../../journal/control-events.js';
import type { JournalEvent, Verdict } from '../../journal/events.js';
import type { Follower } from '../../journal/follower.js';
import type { Entry, Journal, JournalReader, Snapshot } from '../../journal/journal.js';
import { type Controls, controlsFold, haltOnHold, openHold } from './controls.js';

type Appending = Pick<Journal, 'appendExclusively'>;

/** A verdict that would end a hold, and the decision, if any, that was known when it was made. */
export interface HoldClosure {
  readonly verdict: Verdict;
  readonly knowing?: HoldDecision;
}

const concernsHolds = (event: JournalEvent): boolean =>
  event.event === 'verdict' ? event.hold_id !== undefined : controlsFold.events.includes(event.event);

/** Where holds and halts are changed. Each change is decided under the journal's lock, so the first one wins. */
export class ApprovalService {
  /** Each hold, decision, settlement and halt, from any process, once `controls` includes it. */
  readonly news: Observable<JournalEvent>;

  private constructor(
    private readonly journal: Appending,
    private readonly view: Snapshot<Controls>,
    private readonly follower: Follower,
    private readonly lastCommit: { seq: number },
  ) {
    this.news = follower.batches.pipe(
      mergeAll(),
      map(({ event }) => event),
      filter(concernsHolds),
    );
  }

  static following(
    journal: Appending,
    view: Snapshot<Controls>,
    follower: Follower,
    ownCommits: Observable<readonly Entry[]>,
  ): ApprovalService {
    const lastCommit = { seq: 0 };
    ownCommits.subscribe((entries) => (lastCommit.seq = entries.at(-1)?.seq ?? lastCommit.seq));
    return new ApprovalService(journal, view, follower, lastCommit);
  }

  /** The same approvals, writing through another journal, such as one that is fenced by a lease. */
  through(journal: Appending): ApprovalService {
    return new ApprovalService(journal, this.view, this.follower, this.lastCommit);
  }

  /** It may lag behind other processes by a moment. */
  get controls(): Controls {
    return this.view.state;
  }

  /** Appends what `decide` makes of the controls as they stand in the journal, and resolves with that. */
  async transact<Event extends JournalEvent>(
    decide: (controls: Controls, now: number) => readonly Event[],
  ): Promise<readonly Event[]> {
    let events: readonly Event[] = [];
    await this.journal.appendExclusively(async (reader) => (events = decide(await this.latest(reader), Date.now())));
    return events;
  }

  /** The controls as `reader` has them. The view is copied only if it lags, or ending many holds would take quadratic time. */
  async latest(reader: JournalReader): Promise<Controls> {
    const news: Entry[] = [];
    for await (const entry of reader.read({ afterSeq: this.view.seq, events: controlsFold.events })) {
      if (concernsHolds(entry.event)) news.push(entry);
    }
    // It may have moved on during the read.
    const { seq, state } = this.view;
    const missed = news.filter((entry) => entry.seq > seq);
    if (missed.length === 0) return state;
    const latest = { ...state, holds: { ...state.holds }, repeatable: { ...state.repeatable } };
    for (const entry of missed) controlsFold.evolve(latest, entry);
    return latest;
  }

  /** Records the event that a command gives, unless it is declined. */
  async run<Command, Event extends JournalEvent>(
    handle: (controls: Controls, command: Command, now: number) => Event,
    command: Command,
  ): Promise<Event> {
    const [event] = await this.transact((controls, now) => [handle(controls, command, now)]);
    return event!;
  }

  /** Records all of the endings, or none if someone else was first with a decision, a halt or an ending. */
  async end(endings: readonly HoldClosure[]): Promise<boolean> {
    const stands = (controls: Controls, { verdict, knowing }: HoldClosure): boolean => {
      const hold = openHold(controls, verdict.hold_id);
      const isHalted = verdict.decision === 'allow' && haltOnHold(controls, verdict) !== undefined;
      return hold !== undefined && !hold.decision === !knowing && !isHalted;
    };
    const recorded = await this.transact((controls) =>
      endings.every((ending) => stands(controls, ending)) ? endings.map(({ verdict }) => verdict) : [],
    );
    return recorded.length > 0;
  }

  /** Resolves once every view of the journal includes all that was recorded before the call. */
  catchUp(): Promise<void> {
    return this.follower.catchUp();
  }

  /**
   * Resolves once `controls` includes all that any process recorded before this one's last commit. Ask after a verdict
   * is on disk, and no earlier halt can be missed. It reads nothing unless another process has written.
   */
  async awaitOwnWrites(): Promise<void> {
    if (this.follower.seq < this.lastCommit.seq) await this.catchUp();
  }
}
