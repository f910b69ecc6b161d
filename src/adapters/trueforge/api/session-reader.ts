import { Transcript } from '../transcript/transcript.js';
import type { Page, StoredEvent, TrueForge } from './client.js';
import { failureOf, isRefusal } from './http.js';

/** Enough for a turn that answers one pause and makes the next. */
const EXPECTED_NEWS = 8;

/** The newest stretch of a session's events. */
interface Window {
  /** The event that the next read goes back to. With none, it goes back to the session's start. */
  readonly anchor?: string;
  /** The events after the anchor. */
  readonly keys: ReadonlySet<string>;
}

export interface Reading {
  /** Stored events that no earlier reading gave, oldest first. */
  readonly events: readonly StoredEvent[];
  /** They start from the session's beginning, and replace all earlier readings: it was forked, or deleted. */
  readonly afresh: boolean;
  /** When the read began. Its reply may have been long on the way, so it proves nothing about any later time. */
  readonly readAt: number;
  readonly window: Window;
}

// An upgrade rewrites a stored turn.done as a turn.update, so the type is part of the key.
const storedEventKey = ({ turnId, event }: StoredEvent): string =>
  `${turnId}/${event.type}/${event.id ?? JSON.stringify(event)}`;

/**
 * Events sort by an id that they get before they are stored, so one may turn up in the middle of the list. It cannot
 * turn up behind a turn's end. Nor can it behind the last pause but one, as a pause stops every thread and only an
 * answer that was on its way can still be stored behind it.
 */
function windowOf(newestFirst: ReadonlyMap<string, StoredEvent>, oldAnchor: string | undefined): Window {
  const keys = new Set<string>();
  let pauses = 0;
  for (const [key, { event }] of newestFirst) {
    if (event.type === 'turn.update' && event.state?.status === 'paused') pauses++;
    if (event.type === 'turn.done' || pauses === 2) return { anchor: key, keys };
    keys.add(key);
  }
  return { anchor: oldAnchor, keys };
}

/** Reads a session's stored events, each once, going back no further than it must. */
export class SessionReader {
  transcript = new Transcript();
  #window: Window | undefined;

  constructor(
    private readonly trueforge: Pick<TrueForge, 'events'>,
    private readonly sessionId: string,
    /** The turn whose branch is read. By default, the newest. */
    private readonly lastTurnId?: string,
  ) {}

  /** Reads without moving on: the same events come again until their reading is passed to `accept`. */
  async read(): Promise<Reading> {
    const { anchor, keys: seen = new Set<string>() } = this.#window ?? {};
    const found = new Map<string, StoredEvent>();
    const readAt = Date.now();
    let anchored = false;
    for await (const page of this.#pages(this.#window && seen.size + EXPECTED_NEWS)) {
      for (const item of page.items) {
        const key = storedEventKey(item);
        anchored = key === anchor;
        if (anchored) break;
        // Offsets shift as events are stored, so a page may repeat the end of the one before.
        if (!found.has(key)) found.set(key, item);
      }
      if (anchored) break;
    }

    const afresh = (anchor !== undefined && !anchored) || [...seen].some((key) => !found.has(key));
    // Going back to the anchor gave only the end of another branch.
    if (afresh && anchored) return { ...(await new SessionReader(this.trueforge, this.sessionId).read()), afresh };
    const events: StoredEvent[] = [];
    found.forEach((item, key) => (afresh || !seen.has(key)) && events.push(item));
    const window = windowOf(found, anchored ? anchor : undefined);
    return { events: events.reverse(), afresh, readAt, window };
  }

  accept({ afresh, window }: Reading): void {
    if (afresh) this.transcript = new Transcript();
    this.#window = window;
  }

  /** Ends early at a deleted session, and at an event too large to read: calls that lie beyond it are then denied. */
  async *#pages(limit: number | undefined): AsyncGenerator<Page<StoredEvent>> {
    let pageToken: string | undefined;
    for (;;) {
      let page: Page<StoredEvent>;
      try {
        page = await this.trueforge.events(this.sessionId, { limit, pageToken, lastTurnId: this.lastTurnId });
      } catch (error) {
        if (isRefusal(error, 404) && pageToken === undefined) return;
        if (!failureOf(error).tooLarge) throw error;
        if (limit === 1) return;
        limit = 1;
        continue;
      }
      yield page;
      if (page.next === undefined) return;
      pageToken = page.next;
      // Later pages are as long as the server likes.
      if (limit !== 1) limit = undefined;
    }
  }
}

export async function readTranscript(trueforge: Pick<TrueForge, 'events'>, sessionId: string): Promise<Transcript> {
  const transcript = new Transcript();
  for (const event of (await new SessionReader(trueforge, sessionId).read()).events) transcript.apply(event);
  return transcript;
}
