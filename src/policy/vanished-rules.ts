import { statSync } from 'node:fs';
import { listSopFiles } from './reading/files.js';
import { loadSops, type LocalRules } from './sop-folder.js';
import { isFolder } from './sop-location.js';

export const PUT_RULES_BACK =
  'Put the rules back. To run with none, add a file with no rules, such as an empty none.md.';
const FIX = `The last good rules stay in force. ${PUT_RULES_BACK}`;

/** True unless the folder has rules, or a file that is someone's word that there should be none. */
export const isUnfilled = (dir: string | undefined, { sops }: LocalRules): boolean =>
  sops.length === 0 &&
  (dir === undefined || listSopFiles(dir).every(({ name, misplaced }) => misplaced || /\breadme$/i.test(name)));

/** An old README that is left behind, or that an unmount lays bare, is nobody's word that there should be no rules. */
const hasFileSince = (dir: string, time: number): boolean =>
  listSopFiles(dir).some(
    ({ path, fault, misplaced }) =>
      !fault && !misplaced && (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) > time,
  );

/** Loads a folder again. If every rule file has gone, as when a volume is unmounted, it keeps what was in force. */
export function reloadSops(dir: string, previous: LocalRules): LocalRules {
  const next = loadSops(dir, previous);
  if (!previous.sops.some(({ rules }) => rules.length > 0)) return next;
  const isGone = !isFolder(dir) || listSopFiles(dir).every(({ fault }) => fault !== undefined);
  const hasNoFiles = next.sops.length === Object.keys(next.texts ?? {}).length;
  const isEmptied = hasNoFiles && !hasFileSince(dir, previous.loadedAt);
  if (!isGone && !isEmptied) return next;

  const what = hasNoFiles ? 'has no rule file left' : 'cannot be read';
  const message = `The rules folder ${what}. ${FIX}`;
  return {
    ...previous,
    stamp: next.stamp,
    problems: [{ file: dir, line: 1, severity: 'error', message }],
    vanished: `The rules folder ${dir} ${what}. ${FIX}`,
  };
}
