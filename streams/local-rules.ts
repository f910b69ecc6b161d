import { NEVER, type Observable, scan, startWith } from 'rxjs';
import { folderStamp, type LocalRules } from '../src/policy/sop-folder.js';
import { reloadSops } from '../src/policy/vanished-rules.js';
import { folderChanges } from './folder-changes.js';

/** Emits `first` at once, and then the folder's rules after each change. It never ends. */
export function localRules(dir: string | undefined, first: LocalRules): Observable<LocalRules> {
  if (dir === undefined) return NEVER.pipe(startWith(first));
  return folderChanges(() => folderStamp(dir), first.stamp).pipe(
    scan((previous) => reloadSops(dir, previous), first),
    startWith(first),
  );
}
