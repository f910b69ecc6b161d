import type { Page, StoredEvent, TrueForge } from './client.js';
import { failureOf, isNotFound } from './http.js';
import { Transcript } from './transcript.js';

/** Enough for a turn that answers one pause and makes the next. The pages after it are as long as the server likes. */
const FIRST_PAGE = 8;

export interface Reading {
  /** Stored events that no earlier reading gave, oldest first. */
  readonly events: readonly StoredEvent[];
  /** They start from the session's beginning, and replace all earlier readings: it was forked, or deleted. */
  readonly afresh: boolean;
  /** When the newest of them were still the newest. */
  readonly readAt: number;
}

/**
 * Events sort by an id that they get before they are stored, so one may turn up in the middle of the list.
 * That cannot happen behind an event at which every thread had stopped.
 */
const isStandstill = ({ event }: StoredEvent): boolean =>
  event.type === 'turn.done' || (event.type === 'turn.update' && event.state?.status === 'paused');

// An upgrade rewrites a stored turn.done as a turn.update, so the type is part of the key.
const keyOf = ({ turnId, event }: StoredEvent): string =>
  `${turnId}/${event.type}/${event.id ?? JSON.stringify(event)}`;

/** Reads a session's stored events, each once, going back only as far as the last standstill. */
export class SessionReader {
  transcript = new Transcript();
  #standstill: string | undefined;
  #sinceStandstill = new Set<string>();
  #lastTurnId: string | undefined;

  constructor(
    private readonly trueforge: Pick<TrueForge, 'events'>,
    private readonly sessionId: string,
  ) {}

  /** Looks without moving on: the same events come again until they are passed to `accept`. */
  async look(): Promise<Reading> {
    const found = new Map<string, StoredEvent>();
    let readAt: number | undefined;
    let anchored = false;
    for await (const page of this.#pages()) {
      readAt ??= Date.now();
      for (const item of page.items) {
        const key = keyOf(item);
        anchored = key === this.#standstill;
        if (anchored) break;
        // Offsets shift as events are stored, so a page may repeat the end of the one before.
        if (!found.has(key)) found.set(key, item);
      }
      if (anchored) break;
    }

    const all = [...found].reverse();
    const sameBranch = this.#lastTurnId === undefined || all.some(([, item]) => item.turnId === this.#lastTurnId);
    const afresh = this.#standstill === undefined ? !sameBranch : !anchored;
    const unseen = afresh ? all : all.filter(([key]) => !this.#sinceStandstill.has(key));
    return { events: unseen.map(([, item]) => item), afresh, readAt: readAt ?? Date.now() };
  }

  accept({ events, afresh }: Reading): void {
    if (afresh) this.forget();
    for (const item of events) {
      this.#lastTurnId = item.turnId;
      if (isStandstill(item)) {
        this.#standstill = keyOf(item);
        this.#sinceStandstill.clear();
      } else {
        this.#sinceStandstill.add(keyOf(item));
      }
    }
  }

  /** Makes the next reading start from the session's beginning. */
  forget(): void {
    this.transcript = new Transcript();
    this.#standstill = this.#lastTurnId = undefined;
    this.#sinceStandstill = new Set();
  }

  /** Ends early at a deleted session, and at an event too large to read: calls that lie beyond it are then denied. */
  async *#pages(): AsyncGenerator<Page<StoredEvent>> {
    let limit: number | undefined = this.#lastTurnId === undefined ? undefined : FIRST_PAGE;
    let pageToken: string | undefined;
    for (;;) {
      let page: Page<StoredEvent>;
      try {
        page = await this.trueforge.events(this.sessionId, { limit, pageToken });
      } catch (error) {
        if (isNotFound(error) && pageToken === undefined) return;
        if (!failureOf(error).tooLarge) throw error;
        if (limit === 1) return;
        limit = 1;
        continue;
      }
      yield page;
      if (page.next === undefined) return;
      pageToken = page.next;
      if (limit !== 1) limit = undefined;
    }
  }
}
