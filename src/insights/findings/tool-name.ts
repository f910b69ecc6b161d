import { LRUCache } from 'lru-cache';

/** Only shell lines have actions, so other tools are known by the words of their names: `getJob` is `get job`. */
export function byToolName<Nature extends NonNullable<unknown>>(
  natureOf: (words: string) => Nature,
): (tool: string) => Nature {
  const known = new LRUCache<string, Nature>({
    max: 1000,
    memoMethod: (tool) => natureOf(tool.replace(/(?<=[a-z])(?=[A-Z])|[_.-]/g, ' ').toLowerCase()),
  });
  return (tool) => known.memo(tool);
}
