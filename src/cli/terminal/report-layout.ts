import Table from 'cli-table3';
import colors from 'picocolors';
import { cutText } from '../../core/input/mask.js';
import { AUDIT_KINDS, AUDIT_TITLES, type AuditKind } from '../../insights/report/audit/kinds.js';
import type { AuditRecord } from '../../insights/report/audit/record.js';
import type { Report } from '../../insights/report/report.js';
import { type Row, type Section, sectionsOf } from '../../insights/report/sections.js';
import { actorsText, checkpointText, costMark, periodNotes, spendNotes } from '../../insights/report/wording.js';
import { printable } from '../../util/printable.js';

const WIDEST_CELL = 60;
const WIDEST_DETAIL = 200;
export const MOST_ROWS_SHOWN = 50;
const IN_FILES_ONLY = new Set(['estimated_usd', 'unmetered_requests', 'unsent_requests']);

const rest = (count: number): string => (count > 0 ? `\n${count} more rows are in --csv and --json.` : '');

/** To a hundredth of a cent, so that a column lines up and a cheap request still shows. */
function dollars(row: Row, column: string): string {
  const usd = row[column];
  if (typeof usd !== 'number') return 'unknown';
  const amount = `$${usd.toLocaleString('en-US', { minimumFractionDigits: 4, maximumFractionDigits: 4 })}`;
  return column === 'cost_usd' ? costMark(row) + amount : amount;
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
  const columns = Object.keys(rows[0]).filter((column) => !IN_FILES_ONLY.has(column));
  const head = columns.map((column) => column.replace(/_(usd|id)$/, '').replace('_', '\n'));
  const table = new Table({ head, style: { head: [], border: [], compact: true } });
  for (const row of rows.slice(0, MOST_ROWS_SHOWN)) table.push(columns.map((column) => shown(row, column)));
  return `${colors.bold(title)}\n${table.toString()}${rest(rows.length - MOST_ROWS_SHOWN)}`;
}

function auditLine({ at, action, by, subject, detail, reason, outcome, user }: AuditRecord): string {
  const cut = detail && detail.length > WIDEST_DETAIL ? `${cutText(detail, WIDEST_DETAIL)}…` : detail;
  const parts = [
    [[action, subject].filter(Boolean).join(' '), cut].filter(Boolean).join(': '),
    by.length > 0 && `by ${actorsText(by)}`,
    user && `for ${user}`,
    reason && `reason: ${reason}`,
    outcome && `outcome: ${outcome}`,
  ];
  return printable(`  ${at}  ${parts.filter(Boolean).join('; ')}`);
}

/** Lines and not a table, so that no approver's name is cut. */
function auditSection(kind: AuditKind, count: number, newest: readonly AuditRecord[]): string {
  const title = colors.bold(AUDIT_TITLES[kind]);
  return newest.length === 0
    ? `${title}: none`
    : [title, ...newest.map(auditLine)].join('\n') + rest(count - newest.length);
}

function checkpointSection({ checkpoint }: Report): string {
  const facts = checkpoint
    ? (['head', 'public_key', 'signature'] as const).map((key) => `  ${key}: ${checkpoint[key]}`)
    : [];
  return [colors.bold('Signed checkpoint'), ...[checkpointText(checkpoint), ...facts].map(printable)].join('\n');
}

export function reportTables(report: Report, newest: ReadonlyMap<AuditKind, readonly AuditRecord[]>): string {
  const total = { ...report.spend.total };
  const spent =
    total.requests > 0
      ? `Requests through the proxy: ${total.requests.toLocaleString('en-US')}. Cost: ${dollars(total, 'cost_usd')}. Wasted: ${dollars(total, 'wasted_usd')}.`
      : 'No request went through the proxy, so no cost is known.';
  return [
    [`From ${report.since} to ${report.until}`, `Made at ${report.generated_at}`, ...periodNotes(report)].join('\n'),
    ...sectionsOf(report).map(tableOf),
    [spent, ...spendNotes(total, (usd) => dollars({ usd }, 'usd'))].join(' '),
    ...AUDIT_KINDS.map((kind) => auditSection(kind, report.audit_counts[kind], newest.get(kind) ?? [])),
    checkpointSection(report),
  ].join('\n\n');
}
