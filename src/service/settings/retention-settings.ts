import { resolve } from 'node:path';
import { UserError } from '../../util/errors.js';
import { spanMs } from '../../util/span.js';
import { variable } from './environment.js';
import { besideStore } from './token.js';

export interface Retention {
  readonly keepMs: number;
  readonly folder: string;
}

/** Undefined if everything is kept. */
export function retentionSettings(): Retention | undefined {
  const span = variable('BRIDGE_RETENTION');
  if (span === undefined) return undefined;
  const keepMs = spanMs(span);
  if (!keepMs || Number.isNaN(new Date(Date.now() - keepMs).getTime())) {
    throw new UserError('BRIDGE_RETENTION must be a span, such as 90d or 12w. Unset it to keep everything.');
  }
  const folder = variable('BRIDGE_ARCHIVE_DIR') ?? besideStore('archives');
  if (!folder) throw new UserError('With PostgreSQL, BRIDGE_RETENTION needs BRIDGE_ARCHIVE_DIR, a folder that lasts.');
  return { keepMs, folder: resolve(folder) };
}
