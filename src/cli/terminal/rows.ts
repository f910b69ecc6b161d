import Table from 'cli-table3';
import { printable } from '../../util/printable.js';
import { note, printJson, printLine } from './output.js';

interface Layout<Row> {
  readonly json?: boolean;
  /** Said on stderr when there are no rows. */
  readonly empty: string;
  readonly head: string[];
  readonly cells: (row: Row) => (string | undefined)[];
}

/** A table for people, or one JSON object a line. */
export async function printRows<Row>(rows: readonly Row[], { json, empty, head, cells }: Layout<Row>): Promise<void> {
  if (json) for (const row of rows) await printJson(row);
  else if (rows.length === 0) note(empty);
  else {
    const table = new Table({ head, style: { head: [], border: [], compact: true } });
    for (const row of rows) table.push(cells(row).map((cell = '') => printable(cell)));
    await printLine(table.toString());
  }
}
