import { setTimeout as sleep } from 'node:timers/promises';

/** Enough for a server whose sessions need no reading one by one. */
const AT_ONCE = 20;
const THEN_EVERY_MS = 1000;

/** Keeps a background audit light. Its reads come one at a time, so a wait before each is a rate. */
export class ReadBudget {
  #left = AT_ONCE;

  renew(): void {
    this.#left = AT_ONCE;
  }

  async spend(): Promise<void> {
    if (this.#left-- <= 0) await sleep(THEN_EVERY_MS, undefined, { ref: false });
  }
}
