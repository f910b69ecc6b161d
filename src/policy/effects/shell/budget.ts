import { runInNewContext } from 'node:vm';

const MAX_CHARACTERS = 1_048_576;
const MAX_WORDS = 150_000;
const MAX_COMMANDS = 50_000;
const MAX_PARSER_STEPS = 4_000_000;
export const MAX_DEPTH = 64;
const DEADLINE_MS = 1000;

export class OverBudget extends Error {}

/** Bounds the work on one call. Text and words count again each time a wrapper hands them on. */
export class Budget {
  #characters = 0;
  #words = 0;
  #commands = 0;
  #parserSteps = 0;

  spendCharacters(count: number): void {
    if ((this.#characters += count) > MAX_CHARACTERS) throw new OverBudget(`over ${MAX_CHARACTERS} characters`);
  }

  spendWords(count: number): void {
    if ((this.#words += count) > MAX_WORDS) throw new OverBudget(`over ${MAX_WORDS} words`);
  }

  spendCommand(): void {
    if (++this.#commands > MAX_COMMANDS) throw new OverBudget(`over ${MAX_COMMANDS} commands`);
  }

  spendParserStep(): void {
    if (++this.#parserSteps > MAX_PARSER_STEPS) throw new OverBudget(`over ${MAX_PARSER_STEPS} steps of parsing`);
  }
}

/** The last resort, for work that no budget counts. Throws when time is up. */
export function underDeadline(work: () => void): void {
  runInNewContext('work()', { work }, { timeout: DEADLINE_MS });
}
