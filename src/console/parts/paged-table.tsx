import type { VNode } from 'preact';
import { getMatches, type Query, withQuery } from '../data/api.js';
import { useResource } from '../data/hooks.js';
import { usePaging } from '../data/paging.js';
import { More } from './more.js';
import { Loaded } from './states.js';
import { Table, type TableProps } from './table.js';

interface Props<Row> extends Omit<TableProps<Row>, 'rows'> {
  readonly path: string;
  readonly query: Query;
  readonly everyMs?: number;
}

/** One of the API's lists. Its first page is kept fresh, and the older ones can be added. */
export function PagedTable<Row>({ path, query, everyMs = 3000, ...table }: Props<Row>): VNode {
  const newest = useResource((wanted) => getMatches<Row>(path, query, wanted), [withQuery(path, query)], everyMs);
  const paging = usePaging(path, query, newest.value ?? { data: [] });
  return (
    <>
      <Loaded of={newest}>{() => <Table {...table} rows={paging.list.data} />}</Loaded>
      <More of={paging} />
    </>
  );
}
