import type { Logger } from 'pino';
import { Subject } from 'rxjs';
import { maskText } from '../../core/input/mask.js';
import type { OnReach } from '../../journal/activity-events.js';

const MOST_SHOWN = 20;

/** What keeps the daemon from governing right now, by subject. Each change is logged once. */
export class Readiness {
  readonly #problems = new Map<string, string>();
  /** How each try at a dependency went. */
  readonly reaches = new Subject<{ dependency: string; problem?: string }>();
  readonly onReach: OnReach = (dependency, problem) => this.reaches.next({ dependency, problem });

  constructor(private readonly log: Pick<Logger, 'info' | 'error'>) {}

  /** For something that is only starting, and no fault yet. */
  awaiting(subject: string, what: string): void {
    this.#problems.set(subject, what);
  }

  /** With no `problem`, the subject is well. */
  report(subject: string, problem?: string): void {
    if (problem === undefined) {
      if (this.#problems.delete(subject) && this.#problems.size === 0) this.log.info({ event: 'ready' }, 'Ready.');
      return;
    }
    const text = maskText(problem);
    if (this.#problems.get(subject) === text) return;
    this.#problems.set(subject, text);
    this.log.error({ event: 'not_ready', subject }, text);
  }

  problems(): string[] {
    return [...this.#problems.values()].slice(0, MOST_SHOWN);
  }
}
