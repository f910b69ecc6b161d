import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { UserError } from '../util/errors.js';

const LEVELS_UP = 12;

export const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

/** The folder that was asked for, or else the nearest `.intutic/sops`. A blank `explicit` counts as none. */
export function findSopsDir({ explicit, cwd }: { explicit?: string | undefined; cwd: string }): string | undefined {
  if (explicit?.trim()) {
    const dir = resolve(cwd, explicit.trim());
    if (isFolder(dir)) return dir;
    const fault = existsSync(dir) ? 'is not a folder' : 'does not exist';
    throw new UserError(
      `The rules folder ${dir} ${fault}. Set --sops or INTUTIC_SOPS_DIR to the folder of your rule files.`,
    );
  }
  return Array.from({ length: LEVELS_UP + 1 }, (_, up) => join(resolve(cwd), '../'.repeat(up), '.intutic/sops')).find(
    isFolder,
  );
}
