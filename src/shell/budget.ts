import { runInNewContext } from 'node:vm';

const MAX_CHARACTERS = 1_048_576;
const MAX_WORDS = 150_000;
const MAX_COMMANDS = 20_000;
export const MAX_DEPTH = 64;
const MAX_HERE_DOCUMENTS_A_LINE = 1000;
const DEADLINE_MS = 1000;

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

/**
 * How much of `text` is safe to parse. The parser scans again for each open substitution and each here-document of a
 * line, so they are counted first, roughly and with no regard to quotes.
 */
export function parsableLength(text: string): number {
  if (text.length <= 2 * MAX_DEPTH) return text.length;
  let depth = 0;
  let hereDocuments = 0;
  for (const { 0: mark, index } of text.matchAll(/[$<>]\(|\$\{|<<|[)}\n]/g)) {
    if (mark === '\n') hereDocuments = 0;
    else if (mark === '<<') hereDocuments++;
    else depth = mark.length === 2 ? depth + 1 : Math.max(0, depth - 1);
    if (depth > MAX_DEPTH || hereDocuments > MAX_HERE_DOCUMENTS_A_LINE) return index;
  }
  return text.length;
}

/** The last resort, for long text that is built to slip past `parsableLength`. Throws when time is up. */
export function underDeadline(work: () => void): void {
  runInNewContext('work()', { work }, { timeout: DEADLINE_MS });
}
