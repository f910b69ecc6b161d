import { LRUCache } from 'lru-cache';
import { Subject } from 'rxjs';
import { iso } from '../../../core/records.js';
import { type JournalEvent, sessionOf } from '../../../journal/events.js';
import type { Fold } from '../../../journal/fold.js';
import type { Follower } from '../../../journal/follower.js';
import type { Claim, Release } from '../../../journal/gateway-events.js';
import type { Journal, Precondition, Snapshot } from '../../../journal/journal.js';

/** How many sessions' last claims are remembered. A session that is forgotten is taken to have been claimed since. */
const REMEMBERED = 50_000;

export interface ClaimsState {
  /** By session. */
  readonly held: Record<string, Claim>;
  /** When a gateway last passed on a change to some agent's MCP servers. */
  specWrittenAt: number;
}

/** The newest claim on a session is the one that counts. */
export const claimsFold: Fold<ClaimsState> = {
  name: 'claims/1',
  events: ['claim', 'release', 'spec_write'],
  initial: () => ({ held: {}, specWrittenAt: 0 }),
  evolve(state, { event }) {
    if (event.event === 'spec_write') state.specWrittenAt = Date.parse(event.at);
    else if (event.event === 'claim') state.held[event.session_id] = event;
    else if (event.event === 'release' && state.held[event.session_id]?.claim_id === event.claim_id) {
      delete state.held[event.session_id];
    }
  },
};

export const releaseOf = (
  { session_id, claim_id, agent, member }: Claim,
  end: Pick<Release, 'turn_id' | 'finished'> = {},
): Release => ({
  event: 'release',
  at: iso(Date.now()),
  session_id,
  claim_id,
  agent,
  member,
  ...end,
});

/** Who may answer each session's pauses: the gateway that has claimed it, and otherwise the watcher. */
export class Claims {
  /** Each claim and release, from any process, once this includes it. */
  readonly news = new Subject<Claim | Release>();
  /** The lease under which this process's own gateway claims sessions. */
  ownLease: string | undefined;
  #forgottenSeq: number;
  readonly #last = new LRUCache<string, { seq: number; turnId?: string }>({
    max: REMEMBERED,
    dispose: ({ seq }, _id, reason) => reason === 'evict' && (this.#forgottenSeq = Math.max(this.#forgottenSeq, seq)),
  });

  constructor(
    private readonly view: Snapshot<ClaimsState>,
    follower: Follower,
  ) {
    this.#forgottenSeq = view.seq;
    follower.batches.subscribe((entries) => {
      for (const { seq, event } of entries) {
        if (event.event !== 'claim' && event.event !== 'release') continue;
        this.#last.set(event.session_id, { seq, turnId: event.event === 'release' ? event.turn_id : undefined });
        this.news.next(event);
      }
    });
  }

  get seq(): number {
    return this.view.seq;
  }

  get all(): Claim[] {
    return Object.values(this.view.state.held);
  }

  get specWrittenAt(): number {
    return this.view.state.specWrittenAt;
  }

  on(sessionId: string): Claim | undefined {
    return Object.hasOwn(this.view.state.held, sessionId) ? this.view.state.held[sessionId] : undefined;
  }

  /** Whether no gateway has had the session since that entry, so that what was known of it then still holds. */
  isUntouchedSince(sessionId: string, seq: number): boolean {
    return !this.on(sessionId) && (this.#last.peek(sessionId)?.seq ?? this.#forgottenSeq) <= seq;
  }

  /** The turn at which a gateway left the session with nothing to do, if it did. */
  leftAt(sessionId: string): string | undefined {
    return this.#last.peek(sessionId)?.turnId;
  }

  /** Holds for as long as `claimId` is the session's claim. With none, it holds until a gateway claims the session. */
  precondition(sessionId: string, claimId?: string): Precondition {
    const since = this.seq;
    const takesOver = (event: JournalEvent): boolean =>
      sessionOf(event) === sessionId && !(event.event === 'claim' && event.claim_id === claimId);
    return {
      events: ['claim', 'release'],
      seq: () => this.seq,
      holds: (unseen) =>
        (claimId ? this.on(sessionId)?.claim_id === claimId : this.isUntouchedSince(sessionId, since)) &&
        !unseen.some(takesOver),
    };
  }

  /** The journal as one owner of a session writes to it. What TrueForge replied to an answer is recorded even by a former one. */
  journalFor(journal: Journal, sessionId: string, claimId?: string): Journal {
    const precondition = this.precondition(sessionId, claimId);
    return {
      ...journal,
      append: (events) => journal.append(events, events[0]?.event === 'delivery' ? undefined : precondition),
      appendExclusively: (decide) => journal.appendExclusively(decide, precondition),
    };
  }
}
