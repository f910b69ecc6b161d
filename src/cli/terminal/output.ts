import { once } from 'node:events';
import { printable } from '../../util/printable.js';

export { printable };

/** Writes a line to stdout, and waits for a slow reader so that long output stays in flat memory. */
export async function printLine(line: string): Promise<void> {
  if (!process.stdout.write(`${line}\n`)) await once(process.stdout, 'drain');
}

export const printJson = (value: unknown): Promise<void> => printLine(printable(JSON.stringify(value)));
