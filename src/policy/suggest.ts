import { closest, distance } from 'fastest-levenshtein';

/** The choice that a word is most likely a misspelling of. */
export function nearest(word: string, choices: readonly string[]): string | undefined {
  if (choices.length === 0) return undefined;
  const best = closest(word, choices);
  return distance(word, best) <= Math.max(2, word.length / 4) ? best : undefined;
}

/** Up to three choices that a word may stand for, misspelt or cut short, in any letter case. The closest is first. */
export function similar(word: string, choices: readonly string[]): string[] {
  const typed = word.toLowerCase();
  return [...new Set(choices)]
    .filter((choice) => choice.toLowerCase().includes(typed) || nearest(typed, [choice.toLowerCase()]))
    .sort((one, other) => distance(word, one) - distance(word, other))
    .slice(0, 3);
}

/** Names the likely choice, or else all of them. */
export function suggestion(word: string, choices: readonly string[]): string {
  const likely = nearest(word, choices);
  return likely === undefined ? `Use one of ${choices.join(', ')}.` : `Did you mean "${likely}"?`;
}

/** The choice that a word names, in any letter case. Throws if there is none. */
export function oneOf<T extends string>(word: string, choices: readonly T[]): T {
  const choice = choices.find((candidate) => candidate.toLowerCase() === word.toLowerCase());
  if (choice === undefined) throw new Error(`"${word}" is not known. ${suggestion(word, choices)}`);
  return choice;
}
