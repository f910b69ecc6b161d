import { distinctUntilChanged, filter, map, Observable, pairwise, skip, startWith } from 'rxjs';

const POLL_MS = 300;

/** Ticks without keeping the process alive, which RxJS's own timers would do. */
const backgroundTicks = new Observable<void>((subscriber) => {
  const timer = setInterval(() => subscriber.next(), POLL_MS).unref();
  return () => clearInterval(timer);
});

/**
 * Emits after each change of a folder's stamp. It never ends.
 *
 * The folder is polled, because file events miss swapped links and network mounts. A change counts once two
 * polls in a row agree, so the moment in which an editor has truncated a file, or moved it aside, goes unseen.
 */
export const folderChanges = (stampNow: () => string, first: string): Observable<unknown> =>
  backgroundTicks.pipe(
    map(stampNow),
    pairwise(),
    filter(([before, now]) => before === now),
    map(([, now]) => now),
    startWith(first),
    distinctUntilChanged(),
    skip(1),
  );
