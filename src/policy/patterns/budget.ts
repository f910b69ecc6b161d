import { type Context, createContext, Script } from 'node:vm';

export const DECIDING_BUDGET_MS = 250;
/** Warnings and shadow rules have a budget apart, so that a slow one cannot cause a denial. */
export const ADVISING_BUDGET_MS = 50;

let sandbox: { context: Context; script: Script } | undefined;

/** A rule could not be decided within its budget. */
export class OutOfTime extends Error {
  constructor() {
    super('it ran out of time on this input');
  }
}

/**
 * The time that one call may spend on work that is not linear in its input.
 * All rules draw on the same budget, so many slow rules stall a call no longer than one does.
 */
export class Budget {
  /** With `whole`, this is a part of that budget, and spends from both. */
  constructor(
    private remainingMs: number,
    private readonly whole?: Budget,
  ) {}

  spend(ms: number): void {
    this.whole?.spend(ms);
    this.remainingMs -= ms;
    if (this.remainingMs <= 0) throw new OutOfTime();
  }

  /** Runs a job that cannot watch the clock itself. Each use starts a watchdog thread, so it is not for cheap work. */
  run<T>(job: () => T): T {
    this.spend(0);
    const { context, script } = (sandbox ??= { context: createContext(), script: new Script('job()') });
    const started = performance.now();
    context.job = job;
    try {
      return script.runInContext(context, { timeout: Math.ceil(this.remainingMs) }) as T;
    } catch (error) {
      throw (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? new OutOfTime() : error;
    } finally {
      context.job = undefined;
      this.remainingMs -= performance.now() - started;
    }
  }
}
