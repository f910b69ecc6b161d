import { existsSync } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf, UserError } from './errors.js';

/** It never replaces a file, which might be the only good copy. The file gets its name only once it is whole and on disk. */
export async function writeNewFile(path: string, batches: AsyncIterable<string[]>): Promise<void> {
  const cannotWrite = (cause: unknown): never => {
    throw new UserError(`Cannot write ${path}: ${messageOf(cause)}. Name another file.`);
  };
  const refuseExisting = (): unknown => existsSync(path) && cannotWrite(new Error('it exists'));
  refuseExisting();
  const draft = `${path}.partial`;
  await rm(draft, { force: true }).catch(cannotWrite);
  const file = await open(draft, 'wx', 0o600).catch(cannotWrite);
  try {
    for await (const lines of batches)
      await file.writeFile(lines.map((line) => `${line}\n`).join('')).catch(cannotWrite);
    await file.sync().catch(cannotWrite);
    refuseExisting();
    await rename(draft, path).catch(cannotWrite);
  } finally {
    await file.close();
    await rm(draft, { force: true });
  }
  // Windows cannot open a folder, and needs no such flush.
  if (process.platform === 'win32') return;
  const folder = await open(dirname(path)).catch(cannotWrite);
  await folder
    .sync()
    .finally(() => folder.close())
    .catch(cannotWrite);
}
