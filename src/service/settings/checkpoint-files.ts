import { hash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { CheckpointFile } from '../../journal/signing/checkpoint-file.js';
import { isPostgres } from '../../journal/store/location.js';
import { storeLocation, variable } from './environment.js';

export interface CheckpointFiles {
  readonly newest: CheckpointFile;
  /** Left by a process whose store was lost under it, until another has journalled that. */
  readonly lossNote: CheckpointFile;
}

function defaultPath(location: string): string {
  // Every path to one SQLite file must lead to one checkpoint.
  if (!isPostgres(location)) return `${existsSync(location) ? realpathSync(location) : location}.checkpoint`;
  // One folder may serve several databases, and a new password does not make a new one.
  const address = location.replace(/\/\/[^/]*@/, '//').replace(/\?.*/, '');
  const schema = /[?&]options=([^&]*)/.exec(location)?.[1] ?? '';
  return `.intutic/postgres-${hash('sha256', `${address} ${schema}`).slice(0, 12)}.checkpoint`;
}

export function checkpointFiles(): CheckpointFiles {
  const path = resolve(variable('BRIDGE_CHECKPOINT_FILE') ?? defaultPath(storeLocation()));
  return { newest: new CheckpointFile(path), lossNote: new CheckpointFile(`${path}.loss`) };
}
