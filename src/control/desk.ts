import { filter, map, mergeAll, type Observable } from 'rxjs';
import type { HoldDecision } from '../journal/control-events.js';
import type { JournalEvent, Verdict } from '../journal/events.js';
import { advance } from '../journal/fold.js';
import type { Follower } from '../journal/follower.js';
import type { Entry, Journal, Snapshot } from '../journal/journal.js';
import { type Controls, controlsFold, haltOnHold, openHold } from './controls.js';

/** A verdict that would end a hold, and the decision, if any, that was known when it was made. */
export interface Ending {
  readonly verdict: Verdict;
  readonly knowing?: HoldDecision;
}

/** Where holds and halts are changed. Each change is decided under the journal's lock, so the first one wins. */
export class Desk {
  constructor(
    private readonly journal: Pick<Journal, 'appendExclusively'>,
    private readonly view: Snapshot<Controls>,
  ) {}

  /** It may lag behind other processes by a moment. */
  get controls(): Controls {
    return this.view.state;
  }

  /** Appends what `decide` makes of the controls as they stand in the journal, and resolves with that. */
  async transact<Event extends JournalEvent>(
    decide: (controls: Controls, now: number) => readonly Event[],
  ): Promise<readonly Event[]> {
    let events: readonly Event[] = [];
    await this.journal.appendExclusively(async (reader) => {
      const { seq, state } = this.view;
      const latest = await advance(reader, controlsFold, { seq, state: { ...state, holds: { ...state.holds } } });
      return (events = decide(latest.state, Date.now()));
    });
    return events;
  }

  /** Records all of the endings, or none if someone else was first with a decision, a halt or an ending. */
  async end(endings: readonly Ending[]): Promise<boolean> {
    const stands = (controls: Controls, { verdict, knowing }: Ending): boolean => {
      const hold = openHold(controls, verdict.hold_id);
      const isHalted = verdict.decision === 'allow' && haltOnHold(controls, verdict) !== undefined;
      return hold !== undefined && !hold.decision === !knowing && !isHalted;
    };
    const recorded = await this.transact((controls) =>
      endings.every((ending) => stands(controls, ending)) ? endings.map(({ verdict }) => verdict) : [],
    );
    return recorded.length > 0;
  }
}

const concernsHolds = (event: JournalEvent): boolean =>
  event.event === 'verdict' ? event.hold_id !== undefined : controlsFold.events.includes(event.event);

/** The desk of a process that follows the journal. */
export class LiveDesk extends Desk {
  /** Each hold, decision, settlement and halt, from any process, once `controls` includes it. */
  readonly news: Observable<JournalEvent>;
  #ownSeq = 0;

  constructor(
    journal: Pick<Journal, 'appendExclusively'>,
    view: Snapshot<Controls>,
    private readonly follower: Follower,
    ownCommits: Observable<readonly Entry[]>,
  ) {
    super(journal, view);
    ownCommits.subscribe((entries) => (this.#ownSeq = entries.at(-1)?.seq ?? this.#ownSeq));
    this.news = follower.batches.pipe(
      mergeAll(),
      map(({ event }) => event),
      filter(concernsHolds),
    );
  }

  /** Resolves once every view of the journal includes all that was recorded before the call. */
  catchUp(): Promise<void> {
    return this.follower.catchUp();
  }

  /**
   * Resolves once `controls` includes all that any process recorded before this one's last commit. Ask after a verdict
   * is on disk, and no earlier halt can be missed. It reads nothing unless another process has written.
   */
  async level(): Promise<void> {
    if (this.follower.seq < this.#ownSeq) await this.catchUp();
  }
}
