import { open } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { lineBatches } from '../../tools/recordings/lines.js';
import { messageOf, UserError } from '../../util/errors.js';

async function bytesOf(path: string): Promise<Readable> {
  try {
    const file = await open(path);
    if (!(await file.stat()).isDirectory()) return file.createReadStream();
    await file.close();
    throw new Error('it is a folder');
  } catch (error) {
    throw new UserError(`Cannot read ${path}: ${messageOf(error)}. Name an export, or - for standard input.`);
  }
}

/** `-` is standard input. `name` is for messages. */
export async function linesOfExport(path: string): Promise<{ name: string; batches: AsyncIterable<string[]> }> {
  const [name, bytes] = path === '-' ? ['Standard input', process.stdin] : [path, await bytesOf(path)];
  return { name, batches: lineBatches(name, bytes) };
}
