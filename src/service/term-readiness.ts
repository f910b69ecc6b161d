import { Readiness } from '../integrations/telemetry/readiness.js';

/** What a leader reports. It counts for the process only until `end`, since a standby could never clear it. */
export class TermReadiness extends Readiness {
  readonly #subjects = new Set<string>();
  #process: Readiness | undefined;

  constructor(process: Readiness) {
    super({ info: () => undefined, error: () => undefined });
    this.#process = process;
    this.reaches.subscribe((reach) => this.#process?.reaches.next(reach));
  }

  override awaiting(subject: string, what: string): void {
    this.#subjects.add(subject);
    this.#process?.awaiting(subject, what);
  }

  override report(subject: string, problem?: string): void {
    if (problem === undefined) this.#subjects.delete(subject);
    else this.#subjects.add(subject);
    this.#process?.report(subject, problem);
  }

  end(): void {
    for (const subject of this.#subjects) this.#process?.report(subject);
    this.#process = undefined;
  }
}
