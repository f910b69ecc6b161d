import type { VNode } from 'preact';
import type { Spend } from '../../insights/report/report.js';
import { compact, count, usd } from '../format.js';
import { Bar } from './labels.js';
import { type Column, TableCard } from './table.js';
import { Text } from './text.js';

type Row = Omit<Spend, `wasted_${string}`> & { readonly wasted_usd?: number | null };

/** A sum that leaves out requests of unknown price says so. */
export function costOf({ cost_usd, requests, unpriced_requests }: Omit<Row, 'name'>): string {
  if (unpriced_requests === 0) return usd(cost_usd);
  return unpriced_requests === requests ? usd(null) : `≥ ${usd(cost_usd)}`;
}

/** The rows come dearest first. */
export function SpendTable({ by, rows }: { by: 'Member' | 'Model'; rows: readonly Row[] }): VNode {
  const most = rows[0]?.cost_usd ?? 0;
  const cost = (row: Row): VNode => <Bar value={costOf(row)} share={(row.cost_usd ?? 0) / most} />;
  const columns: Column<Row>[] = [
    { head: by, cell: ({ name }) => (name === null ? <span class="muted">No member</span> : <Text of={name} />) },
    { head: 'Requests', width: 5.25, kind: 'number', cell: ({ requests }) => count(requests) },
    { head: 'Tokens', width: 4.5, kind: 'number', cell: (row) => compact(row.input_tokens + row.output_tokens) },
    { head: 'Wasted', width: 5, kind: 'number', cell: (row) => usd(row.wasted_usd ?? null) },
    { head: 'Cost', width: 9.25, kind: 'number', cell: cost },
  ];
  const shown = columns.filter(({ head }) => head !== 'Wasted' || rows[0]?.wasted_usd !== undefined);
  const title = `Spend by ${by.toLowerCase()}`;
  return <TableCard label={title} columns={shown} rows={rows} empty="No request went through the proxy" />;
}
