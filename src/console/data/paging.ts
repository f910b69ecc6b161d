import { useMemo, useState } from 'preact/hooks';
import type { List } from '../../service/api/input.js';
import { getMatches, type Query, withQuery } from './api.js';
import { type Action, useAction } from './hooks.js';

export interface Paging<Item> {
  readonly list: List<Item>;
  readonly paused: boolean;
  readonly loading: Action;
  readonly pause: () => void;
  readonly resume: () => void;
  readonly loadOlder: () => void;
}

/** Shows `newest` as it changes. Going further back pauses it, so that the pages join with no gap. */
export function usePaging<Item>(path: string, query: Query, newest: List<Item>): Paging<Item> {
  const source = useMemo(() => ({}), [withQuery(path, query)]);
  const [kept, keep] = useState<{ source: object; list: List<Item> }>();
  const loading = useAction();
  const paused = kept?.source === source;
  const list = paused ? kept.list : newest;

  async function extend(): Promise<void> {
    const start = { source, list };
    keep(start);
    const { data, next } = await getMatches<Item>(path, { ...query, before: list.next });
    keep((now) => (now === start ? { source, list: { data: [...list.data, ...data], next } } : now));
  }

  return {
    list,
    paused,
    loading,
    pause: () => paused || keep({ source, list }),
    resume: () => keep(undefined),
    loadOlder: () => loading.run(extend),
  };
}
