import { LRUCache } from 'lru-cache';
import { type Item, type RawEvent, textOf } from './unwrap.js';

export interface Turn {
  readonly sessionId: string;
  readonly turnId: string;
}

const REMEMBERED = 20_000;
const UNKNOWN_TURN = 'unknown';

/** Works out each event's session and turn. On the wire no event names its session, and only the first its turn. */
export class Sessions {
  readonly #turns = new LRUCache<string, Turn & { file: string }>({ max: REMEMBERED });
  readonly #latestTurns = new LRUCache<string, Turn>({ max: REMEMBERED });
  readonly #sessionsInFile = new Map<string, number>();
  #current: Turn | undefined;
  #file: string | undefined;
  /** The first event of the last file. */
  #opening: RawEvent | undefined;

  turnOf(item: Item): Turn {
    const { file } = item.place;
    const sessionId = item.sessionId ?? this.#inferSession(item) ?? this.#nameAfter(file);
    if (file !== this.#file) this.#opening = item.raw;
    this.#file = file;
    let turn = this.#current?.sessionId === sessionId ? this.#current : this.#latestTurns.get(sessionId);
    if (!turn || (item.turnId !== undefined && item.turnId !== turn.turnId)) {
      turn = { sessionId, turnId: item.turnId ?? UNKNOWN_TURN };
      this.#latestTurns.set(sessionId, turn);
      this.#turns.set(turn.turnId, { ...turn, file });
    }
    return (this.#current = turn);
  }

  #inferSession({ raw, turnId, place }: Item): string | undefined {
    if (turnId === undefined) {
      // Files written by hand share ids, and in one session the calls of the second would pass for repeats.
      const startsAgain = place.file !== this.#file && raw.type === 'model.message' && raw.id === this.#opening?.id;
      return startsAgain ? undefined : this.#current?.sessionId;
    }
    const seen = this.#turns.get(turnId);
    const sessionSoFar = place.file === this.#file ? this.#current?.sessionId : undefined;
    if (raw.type !== 'turn.created') return seen?.sessionId ?? sessionSoFar;
    // A stream that reconnected starts its turn again.
    if (seen?.file === place.file) return seen.sessionId;
    const previous = textOf(raw.previous_turn_id);
    if (previous !== undefined) return this.#turns.get(previous)?.sessionId ?? sessionSoFar;
    return raw.previous_turn_id === null ? undefined : sessionSoFar;
  }

  /** Several sessions in one file are `name`, `name#2` and so on. */
  #nameAfter(file: string): string {
    const count = (this.#sessionsInFile.get(file) ?? 0) + 1;
    this.#sessionsInFile.set(file, count);
    return count === 1 ? file : `${file}#${count}`;
  }
}
