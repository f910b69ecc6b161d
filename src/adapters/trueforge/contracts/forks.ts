import type { SessionState } from '../../../core/sessions/session-state.js';
import type { TrueForge } from '../api/client.js';
import { SessionReader } from '../api/session-reader.js';
import { Transcript } from '../transcript/transcript.js';
import type { SessionUpdate, StoredCall } from '../transcript/updates.js';
import { isSameTurnTarget } from './same-turn.js';

/** A second answer's turn that has not ended by then was left running by a crash. */
const FOLLOWED_MS = 15 * 60_000;

/**
 * Finds the `new-turn` pauses that were answered twice. Each answer starts a turn, and a session's events show only the
 * newest, so the other runs its tools out of sight.
 */
export class Forks {
  /** Of the last page of turns, which is the only one that can grow. */
  pageToken: string | undefined;
  /** The turns that answer each pause, oldest first. */
  readonly #answers = new Map<string, Set<string>>();
  readonly #finished = new Set<string>();
  #foundAt: number | undefined;

  constructor(
    private readonly trueforge: Pick<TrueForge, 'turns' | 'events'>,
    private readonly sessionId: string,
  ) {}

  /** Whether a second answer's turn may have more to tell. */
  get isFollowing(): boolean {
    return this.#foundAt !== undefined && Date.now() - this.#foundAt < FOLLOWED_MS;
  }

  /** The second answers to the pauses that the bridge has answered, and the results of what they ran. */
  async read({ attempts }: SessionState): Promise<SessionUpdate<StoredCall>[]> {
    if (Object.keys(attempts).every(isSameTurnTarget)) return [];
    await this.#listTurns();
    const updates: SessionUpdate<StoredCall>[] = [];
    let isRunning = false;
    for (const [previousTurnId, turnIds] of this.#answers) {
      if (turnIds.size < 2 || !attempts[previousTurnId]) continue;
      // If the reply was lost, any may be the bridge's. The newest is in plain sight, so the others are the ones to read.
      const ours = attempts[previousTurnId].nextTurnId ?? [...turnIds].at(-1);
      for (const turnId of turnIds) {
        if (turnId === ours || this.#finished.has(turnId)) continue;
        updates.push({ kind: 'resumed', turnId, previousTurnId, besides: ours }, ...(await this.#resultsOf(turnId)));
        isRunning ||= !this.#finished.has(turnId);
      }
    }
    this.#foundAt = isRunning ? (this.#foundAt ?? Date.now()) : undefined;
    return updates;
  }

  async #listTurns(): Promise<void> {
    for (;;) {
      const { items, next } = await this.trueforge.turns(this.sessionId, this.pageToken);
      for (const { id, answers } of items) {
        if (answers) this.#answers.set(answers, (this.#answers.get(answers) ?? new Set<string>()).add(id));
      }
      if (next === undefined) return;
      this.pageToken = next;
    }
  }

  async #resultsOf(turnId: string): Promise<SessionUpdate<StoredCall>[]> {
    const transcript = new Transcript();
    const { events } = await new SessionReader(this.trueforge, this.sessionId, turnId).read();
    const results = events.flatMap((event) =>
      transcript.apply(event).flatMap((update) => (update.kind === 'result' && event.turnId === turnId ? update : [])),
    );
    if (transcript.turn.status !== 'running') this.#finished.add(turnId);
    // The calls of earlier turns are those of the pause, which the bridge's own answer has run as well.
    return results.map((result) => (result.call.turnId === turnId ? result : { ...result, repeatedIn: turnId }));
  }
}
