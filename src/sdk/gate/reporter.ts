import { randomUUID } from 'node:crypto';
import type { Subscription } from 'rxjs';
import { keepSending, sendNow } from '../../../streams/hook-events.js';
import type { GateProblem } from '../../core/gatekeeper.js';
import type { ControlPlane } from '../../integrations/intutic/client.js';
import { hookEventsOf, type ReportedVerdict } from '../../integrations/intutic/hook-event.js';
import { Outbox } from '../../integrations/intutic/outbox.js';

export const MAX_QUEUED_EVENTS = 5000;

/** Reporters with an event that no flush has tried yet. One listener serves them all. */
const unflushed = new Set<Reporter>();

function flushAll(): void {
  for (const reporter of unflushed) void reporter.flush();
}

/** Sends verdicts to the control plane in the background, and once more when the process runs out of work. */
export class Reporter {
  readonly #outbox: Outbox;
  readonly #sending: Subscription;
  #dropping = false;

  constructor(
    controlPlane: ControlPlane,
    private readonly onProblem: (problem: GateProblem) => void,
  ) {
    this.#outbox = new Outbox(controlPlane, onProblem);
    this.#sending = keepSending(this.#outbox.send(), { controlPlane, onProblem }).subscribe();
  }

  report(verdict: ReportedVerdict): void {
    const full = this.#outbox.size >= MAX_QUEUED_EVENTS;
    if (full && !this.#dropping) {
      const message = `${MAX_QUEUED_EVENTS} hook events are waiting. Newer ones are dropped until these are sent.`;
      this.onProblem({ source: 'control plane', message });
    }
    this.#dropping = full;
    if (full) return;
    this.#outbox.add(hookEventsOf(verdict, randomUUID()));
    if (unflushed.size === 0) process.on('beforeExit', flushAll);
    unflushed.add(this);
  }

  async flush(): Promise<void> {
    // Sending is new work, after which `beforeExit` fires again. Without this, a dead server would stop the exit.
    unflushed.delete(this);
    if (unflushed.size === 0) process.off('beforeExit', flushAll);
    await sendNow(this.#outbox.send(), this.onProblem);
  }

  close(): Promise<void> {
    this.#sending.unsubscribe();
    return this.flush();
  }
}
