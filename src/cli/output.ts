import { once } from 'node:events';

// Control characters and direction overrides, which a terminal would obey.
const NOT_TEXT = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Makes text from a model or a file safe to show on one terminal line. JSON stays valid, and means the same. */
export const printable = (text: string): string =>
  text.replace(NOT_TEXT, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Writes a line to stdout, and waits for a slow reader so that long output stays in flat memory. */
export async function printLine(line: string): Promise<void> {
  if (!process.stdout.write(`${line}\n`)) await once(process.stdout, 'drain');
}

export const printJson = (value: unknown): Promise<void> => printLine(printable(JSON.stringify(value)));
