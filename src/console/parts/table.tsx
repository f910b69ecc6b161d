import type { ComponentChildren, VNode } from 'preact';
import { Card } from './layout.js';
import { Empty } from './states.js';

export interface Column<Row> {
  readonly head: string;
  /** In rem. Columns with none share what is left. */
  readonly width?: number;
  readonly kind?: 'number' | 'wrap';
  readonly cell: (row: Row) => ComponentChildren;
}

interface Props<Row> {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  readonly keyOf?: (row: Row) => string | number;
  /** What stands in for a table with no rows, or just its title. */
  readonly empty: VNode | string;
  /** Makes the first cell a button, and lets a click anywhere in the row press it. */
  readonly onOpen?: (row: Row) => void;
}

/** What a column with no width keeps, before the table scrolls sideways. */
const LEAST_REM = { short: 8, long: 12 };

export function Table<Row>({ label, columns, rows, keyOf, empty, onOpen }: Props<Row>): VNode {
  if (rows.length === 0) return typeof empty === 'string' ? <Empty title={empty} /> : empty;
  const least = columns.reduce((sum, { width = LEAST_REM[onOpen ? 'long' : 'short'] }) => sum + width, 0);
  const open = (row: Row) => (event: MouseEvent) => (event.target as Element).closest('a') ?? onOpen?.(row);
  return (
    <div class="scrolls">
      <table aria-label={label} class={onOpen && 'opens'} style={{ minWidth: `${least}rem` }}>
        <thead>
          <tr>
            {columns.map(({ head, width, kind }) => (
              <th scope="col" class={kind} style={{ width: width && `${width}rem` }}>
                {head}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf?.(row)} onClick={onOpen && open(row)}>
              {columns.map(({ kind, cell }, index) => (
                <td class={kind}>
                  {onOpen && index === 0 ? (
                    <button type="button" class="bare" data-row aria-haspopup="dialog">
                      {cell(row)}
                    </button>
                  ) : (
                    cell(row)
                  )}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A card that holds one table, and has its label for a title. */
export const TableCard = <Row,>({ note, ...table }: Props<Row> & { note?: string }): VNode => (
  <Card title={table.label} tools={note && <span class="muted">{note}</span>}>
    <Table {...table} />
  </Card>
);
