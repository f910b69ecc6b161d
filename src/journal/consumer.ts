import { defer, ignoreElements, type Observable } from 'rxjs';
import { CURSOR, type Journal, type Snapshot } from './journal.js';

export type CursorStore = Pick<Journal, 'loadSnapshot' | 'saveSnapshot'>;

/**
 * Something that passes on what the journal gains. Its cursor moves only past what has arrived, so a crash may repeat
 * an item, and loses none.
 */
export interface Consumer<State> {
  /** Its cursor is stored under this. */
  readonly name: string;
  /** Where it begins, the first time ever. */
  start(): Snapshot<State> | Promise<Snapshot<State>>;
  /** Sends what follows `cursor`, and yields each new one. It can be stopped at any yield, also one of nothing. */
  send(cursor: Snapshot<State>): AsyncIterable<Snapshot<State> | undefined>;
}

/** The saved cursor. The first call ever saves the consumer's start. */
export async function cursorOf<State>(store: CursorStore, consumer: Consumer<State>): Promise<Snapshot<State>> {
  const saved = await store.loadSnapshot<State>(CURSOR + consumer.name);
  if (saved) return saved;
  const start = await consumer.start();
  await store.saveSnapshot(CURSOR + consumer.name, start);
  return start;
}

/** Each subscription is one round: it goes on from the saved cursor, and completes when the consumer has caught up. */
export const consume = <State>(store: CursorStore, consumer: Consumer<State>): Observable<never> =>
  defer(async function* () {
    for await (const cursor of consumer.send(await cursorOf(store, consumer))) {
      if (cursor) await store.saveSnapshot(CURSOR + consumer.name, cursor);
      yield;
    }
  }).pipe(ignoreElements());
