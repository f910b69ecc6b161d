/** The headers of Codex's patches, which no line of a file's contents can pass for, since those start with a mark. */
const ENVELOPE_HEADER = /^[ \t]{0,16}\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;
/** A removed line can start with `--- ` too, so that header counts only together with the next. */
const DIFF_HEADER =
  /^--- ([^\t\r\n]+)(?:\t.{0,99})?\r?\n\+\+\+ ([^\t\r\n]+)|^(?:rename (?:from|to)|copy to) (.+)$|^diff --git \S+ (\S+)$/gm;

const unquoted = (path: string): string => path.trim().replace(/^"(.*)"$/, '$1');

/** The files that a patch adds, changes, moves or deletes. */
export function patchedPaths(patch: string): string[] {
  if (patch.includes('*** Begin Patch'))
    return Array.from(patch.matchAll(ENVELOPE_HEADER), ([, path = '']) => path.trim());
  return Array.from(patch.matchAll(DIFF_HEADER))
    .flatMap(([, ...paths]) => paths.filter((path) => path))
    .map((path) => unquoted(path).replace(/^[ab]\//, ''))
    .filter((path) => path !== '/dev/null');
}
