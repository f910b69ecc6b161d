import Table from 'cli-table3';
import { stringify } from 'csv-stringify/sync';
import colors from 'picocolors';
import { cutText } from '../../core/input/mask.js';
import { printable } from '../../util/printable.js';
import type { Report } from '../../insights/report/report.js';

type Cell = string | number | null;
type Row = Partial<Record<string, Cell>>;

interface Section {
  readonly name: string;
  readonly title: string;
  readonly rows: readonly Row[];
}

const WIDEST_CELL = 60;
const MOST_ROWS_SHOWN = 50;

/** The same whatever the period holds, so that what imports one file can import the next. */
const CSV_COLUMNS = [
  ...['section', 'rule_id', 'type', 'severity', 'agent', 'member', 'model'],
  ...['allow', 'deny', 'hold', 'observed', 'warn', 'shadow', 'count', 'open', 'score'],
  ...['requests', 'input_tokens', 'output_tokens', 'cost_usd', 'unpriced_requests'],
  ...['wasted_requests', 'wasted_tokens', 'wasted_usd'],
];

const sectionsOf = ({ decisions, observed, rules, incidents, trust, spend, tokens }: Report): Section[] => [
  { name: 'decisions', title: 'Decisions', rows: [{ ...decisions, observed }] },
  { name: 'rules', title: 'Top rules', rows: rules },
  { name: 'incidents', title: 'Incidents', rows: incidents.map((row) => ({ ...row })) },
  { name: 'trust', title: 'Trust, as it stands now', rows: trust },
  {
    name: 'members',
    title: 'Spend by member',
    rows: spend.by_member.map(({ name, ...row }) => ({ member: name, ...row })),
  },
  {
    name: 'models',
    title: 'Spend by model',
    rows: spend.by_model.map(({ name, ...row }) => ({ model: name, ...row })),
  },
  { name: 'tokens', title: 'Tokens in TrueForge, which gives no cost', rows: tokens.map((row) => ({ ...row })) },
];

/** To a hundredth of a cent, so that a column lines up and a cheap request still shows. */
function dollars(row: Row, column: string): string {
  const usd = row[column];
  if (typeof usd !== 'number') return 'unknown';
  const amount = `$${usd.toLocaleString('en-US', { minimumFractionDigits: 4, maximumFractionDigits: 4 })}`;
  return column === 'cost_usd' && row.unpriced_requests ? `≥ ${amount}` : amount;
}

function shown(row: Row, column: string): Table.Cell {
  const cell = row[column];
  if (column.endsWith('_usd')) return { content: dollars(row, column), hAlign: 'right' };
  if (typeof cell === 'number') return { content: cell.toLocaleString('en-US'), hAlign: 'right' };
  const text = printable(cell ?? '(none)');
  return text.length > WIDEST_CELL ? `${cutText(text, WIDEST_CELL)}…` : text;
}

function tableOf({ title, rows }: Section): string {
  if (!rows[0]) return `${colors.bold(title)}: none`;
  const columns = Object.keys(rows[0]);
  const head = columns.map((column) => column.replace(/_(usd|id)$/, '').replace('_', '\n'));
  const table = new Table({ head, style: { head: [], border: [], compact: true } });
  for (const row of rows.slice(0, MOST_ROWS_SHOWN)) table.push(columns.map((column) => shown(row, column)));
  const more =
    rows.length > MOST_ROWS_SHOWN ? `\n${rows.length - MOST_ROWS_SHOWN} more rows are in --csv and --json.` : '';
  return `${colors.bold(title)}\n${table.toString()}${more}`;
}

export function reportTables(report: Report): string {
  const total = { ...report.spend.total };
  const spent =
    total.requests > 0
      ? `Requests through the proxy: ${total.requests.toLocaleString('en-US')}. Cost: ${dollars(total, 'cost_usd')}. Wasted: ${dollars(total, 'wasted_usd')}.`
      : 'No request went through the proxy, so no cost is known.';
  return [`From ${report.since} to ${report.until}`, ...sectionsOf(report).map(tableOf), spent].join('\n\n');
}

/**
 * A spreadsheet runs a cell that starts like a formula, also after spaces or in full-width forms. Where it splits on
 * semicolons, one starts a cell too.
 */
const inert = (text: string): string => text.replace(/(^|;)(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])/g, "$1'");

/** One table: `section` says what a row is, and the columns of other sections are empty. */
export function reportCsv(report: Report): string {
  const rows = sectionsOf(report).flatMap(({ name, rows }) => rows.map((row) => ({ section: name, ...row })));
  return stringify(rows, {
    header: true,
    columns: CSV_COLUMNS,
    quoted_string: true,
    cast: { string: (text) => inert(printable(text)) },
  });
}
