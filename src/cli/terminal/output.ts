import { once } from 'node:events';
import { printable } from '../../util/printable.js';
import { stringifyJson } from '../../util/json.js';

/** Writes to stdout, and waits for a slow reader so that long output stays in flat memory. */
export async function print(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

export const printLine = (line: string): Promise<void> => print(`${line}\n`);

export const printJson = (value: unknown): Promise<void> => printLine(printable(stringifyJson(value)));

/** Prints lines that may hold text from a file or a model. Those that are false are left out. */
export async function say(...lines: (string | false | undefined)[]): Promise<void> {
  for (const line of lines) if (typeof line === 'string') await printLine(printable(line));
}

/** A remark for people, on stderr so that it stays out of a pipe. */
export const note = (text: string): void => void process.stderr.write(`${printable(text)}\n`);
