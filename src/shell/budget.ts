const MAX_CHARACTERS = 1_048_576;
const MAX_WORDS = 150_000;
const MAX_COMMANDS = 30_000;
export const MAX_DEPTH = 64;

export class OverBudget extends Error {}

/** Bounds the work on one call. Text and words count again each time a wrapper or a substitution hands them on. */
export class Budget {
  #characters = 0;
  #words = 0;
  #commands = 0;

  spendCharacters(count: number): void {
    if ((this.#characters += count) > MAX_CHARACTERS) throw new OverBudget(`over ${MAX_CHARACTERS} characters`);
  }

  spendWords(count: number): void {
    if ((this.#words += count) > MAX_WORDS) throw new OverBudget(`over ${MAX_WORDS} words`);
  }

  spendCommand(): void {
    if (++this.#commands > MAX_COMMANDS) throw new OverBudget(`over ${MAX_COMMANDS} commands`);
  }
}
