import { distinctUntilChanged, filter, map, NEVER, Observable, pairwise, scan, skip, startWith } from 'rxjs';
import { folderStamp, loadSops, type LocalRules } from '../src/policy/sop-folder.js';

const POLL_MS = 300;

/** Ticks without keeping the process alive, which RxJS's own timers would do. */
const backgroundTicks = new Observable<void>((subscriber) => {
  const timer = setInterval(() => subscriber.next(), POLL_MS).unref();
  return () => clearInterval(timer);
});

/**
 * Emits `first` at once, and then the folder's rules after each change. It never ends.
 *
 * The folder is polled, because file events miss swapped links and network mounts. A change is loaded once two
 * looks in a row agree, so the moment in which an editor has truncated a file, or moved it aside, goes unseen.
 */
export function localRules(dir: string | undefined, first: LocalRules): Observable<LocalRules> {
  if (dir === undefined) return NEVER.pipe(startWith(first));
  return backgroundTicks.pipe(
    map(() => folderStamp(dir)),
    pairwise(),
    filter(([before, now]) => before === now),
    map(([, now]) => now),
    startWith(first.stamp),
    distinctUntilChanged(),
    skip(1),
    scan((previous) => loadSops(dir, previous), first),
    startWith(first),
  );
}
