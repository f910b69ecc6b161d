import { setTimeout as sleep } from 'node:timers/promises';
import { Rollups } from '../../insights/report/rollups.js';
import { rebuildViews } from '../../journal/rebuild.js';
import type { Reclaimed, Reclaiming } from '../../journal/store/backend.js';
import type { Rewriter } from '../../journal/store/rewriter.js';
import { SAVED_VIEWS } from '../saved-views.js';

/** Running processes follow the journal, and take up new views, well within this. */
export const SETTLE_MS = 1000;

/** Hears how far one part of a long job has come. */
export type OnProgress = (part: string, done: number, all: number) => void;

/** Saves the views afresh, which running processes then take up in place of their own. */
export async function renewViews({ store }: Rewriter, onProgress: OnProgress): Promise<void> {
  await rebuildViews(store, SAVED_VIEWS, (done, all) => onProgress('Rebuilding views', done, all));
  await sleep(SETTLE_MS);
}

/** Reports are summed again from what remains. */
export async function reclaimSpace({ store, backend }: Rewriter, options: Reclaiming): Promise<Reclaimed> {
  await Rollups.clear(store);
  return backend.reclaim(options);
}
