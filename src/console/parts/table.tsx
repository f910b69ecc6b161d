import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Card } from './layout.js';
import { Empty } from './states.js';

export interface Column<Row> {
  readonly head: string;
  /** In rem. Columns with none share what is left. */
  readonly width?: number;
  readonly kind?: 'number' | 'wrap';
  /** It is the first to go when there is too little room. */
  readonly optional?: boolean;
  /** Its cells need no heading to be understood, as with a time or a badge. */
  readonly obvious?: boolean;
  readonly cell: (row: Row) => ComponentChildren;
}

export interface TableProps<Row> {
  readonly label: string;
  readonly columns: readonly Column<Row>[];
  readonly rows: readonly Row[];
  readonly keyOf?: (row: Row) => string | number;
  /** What stands in for a table with no rows, or just its title. */
  readonly empty: VNode | string;
  /** Makes the first cell a button, and lets a click anywhere in the row press it. */
  readonly onOpen?: (row: Row) => void;
}

/** What a column with no width needs. */
const LEAST_REM = { short: 8, long: 12 };

/** A cell that is cut short gives all its text as a tooltip. */
function showIfCut({ target }: PointerEvent): void {
  const cell = (target as Element).closest('td');
  if (cell) cell.title = cell.scrollWidth > cell.clientWidth ? cell.textContent : '';
}

/** Where the columns do not fit side by side, as on a phone, each row becomes a block of labelled values. */
function Rows<Row>({ label, columns: all, rows, keyOf, onOpen }: TableProps<Row>): VNode {
  const box = useRef<HTMLDivElement>(null);
  const [roomRem, setRoom] = useState(Infinity);
  useLayoutEffect(() => {
    const measure = (): void =>
      setRoom(box.current!.clientWidth / parseFloat(getComputedStyle(document.documentElement).fontSize));
    const resizes = new ResizeObserver(measure);
    resizes.observe(box.current!);
    measure();
    return () => resizes.disconnect();
  }, []);

  const fit = (some: readonly Column<Row>[]): boolean =>
    some.reduce((sum, { width = LEAST_REM[onOpen ? 'long' : 'short'] }) => sum + width, 0) <= roomRem;
  const columns = fit(all) ? all : all.filter(({ optional }) => !optional);
  const open = (row: Row) => (event: MouseEvent) => (event.target as Element).closest('a') ?? onOpen?.(row);
  return (
    <div ref={box} class={fit(columns) ? undefined : 'stacked'}>
      <table aria-label={label} class={onOpen && 'opens'} onPointerOver={showIfCut}>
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
              {columns.map(({ head, width, kind, obvious, cell }, index) => (
                <td class={kind} data-main={width ? undefined : ''} data-label={width && !obvious ? head : undefined}>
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

export function Table<Row>(props: TableProps<Row>): VNode {
  const { rows, empty } = props;
  if (rows.length > 0) return <Rows {...props} />;
  return typeof empty === 'string' ? <Empty title={empty} /> : empty;
}

/** A card that holds one table, and has its label for a title. */
export const TableCard = <Row,>({ note, ...table }: TableProps<Row> & { note?: string }): VNode => (
  <Card title={table.label} tools={note && <span class="muted">{note}</span>}>
    <Table {...table} />
  </Card>
);
