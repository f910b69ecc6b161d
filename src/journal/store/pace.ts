import { setTimeout as sleep } from 'node:timers/promises';

/** Longer than a SQLite writer sleeps between two tries at the lock. */
const GAP_MS = 6;

/** Runs one short step of a long job that takes the write lock, and then lets whoever waits for it go first. */
export async function leaveRoom<T>(step: () => Promise<T>): Promise<T> {
  const result = await step();
  await sleep(GAP_MS);
  return result;
}
