import type { Paths } from '../effects/paths/access.js';
import { PathPatterns, readPathPattern } from '../effects/paths/patterns.js';
import { cannotBeChecked, type Check, hit, miss, type Outcome, shortened, type Tuning } from './check.js';

export { readPathPattern };

export function denyPaths(items: readonly string[], { holdsUnreadable, allowsMereUse }: Tuning): Check {
  const patterns = new PathPatterns(items);
  const clear = miss('The call reads and changes none of these paths.');

  function closedAmong({ items }: Paths, verb: string): Outcome | undefined {
    const path = patterns.firstMatch(items);
    return path === undefined ? undefined : hit(`${shortened(path)} may not be ${verb}. Do the work without it.`);
  }

  const closedIn = ({ reads, writes }: { reads: Paths; writes: Paths }): Outcome | undefined =>
    closedAmong(writes, 'changed') ?? closedAmong(reads, 'read');

  return {
    effect: 'block',
    neverApplies: () => (items.every((item) => item.startsWith('!')) ? 'every pattern is an exception' : undefined),
    test({ effects }) {
      const { reads, writes } = effects;
      let closed = closedIn(effects);
      if (closed && allowsMereUse) closed = closedIn(effects.exposed);
      if (closed) return closed;
      const tree = [...reads.trees, ...writes.trees].find((folder) => patterns.reachesInto(folder));
      if (!tree && !holdsUnreadable) return clear;
      const unknown = tree
        ? `it takes all of ${shortened(tree)}, which may hold a closed path`
        : (reads.unknown ?? writes.unknown);
      return unknown === undefined ? clear : cannotBeChecked("The call's paths", unknown);
    },
  };
}
