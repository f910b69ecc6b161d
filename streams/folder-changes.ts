import { distinctUntilChanged, filter, map, type Observable, pairwise, skip, startWith } from 'rxjs';
import { backgroundTimer } from '../src/util/background-timer.js';

const POLL_MS = 300;

/**
 * Emits after each change of a folder's stamp. It never ends.
 *
 * The folder is polled, because file events miss swapped links and network mounts. A change counts once two
 * polls in a row agree, so the moment in which an editor has truncated a file, or moved it aside, goes unseen.
 */
export const folderChanges = (stampNow: () => string, first: string): Observable<unknown> =>
  backgroundTimer(POLL_MS, POLL_MS).pipe(
    map(stampNow),
    pairwise(),
    filter(([before, now]) => before === now),
    map(([, now]) => now),
    startWith(first),
    distinctUntilChanged(),
    skip(1),
  );
