import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { ClientSession } from '../client-session.js';
import type { GovernedServer } from '../server.js';

const MOST_SESSIONS = 10_000;

/** The sessions of the 2025 revisions, by the ids that the gateway gave them. Clients seldom end one, so they expire. */
export class Sessions {
  readonly #sessions: LRUCache<string, ClientSession>;

  constructor(idleMs: number) {
    this.#sessions = new LRUCache({
      max: MOST_SESSIONS,
      ttl: idleMs,
      updateAgeOnGet: true,
      disposeAfter: (session) => session.close(),
    });
  }

  get size(): number {
    return this.#sessions.size;
  }

  add(session: ClientSession): string {
    const id = randomUUID();
    this.#sessions.set(id, session);
    session.onLost = () => this.end(id);
    return id;
  }

  /** A session is only for the key that began it. */
  find(id: string, server: GovernedServer, owner: string): ClientSession | undefined {
    const session = this.#sessions.get(id);
    return session?.server === server && session.owner === owner ? session : undefined;
  }

  end(id: string): void {
    this.#sessions.delete(id);
  }

  endIdle(): void {
    this.#sessions.purgeStale();
  }

  endAllOf(server: GovernedServer): void {
    for (const [id, session] of [...this.#sessions.entries()]) if (session.server === server) this.end(id);
  }
}
