// A report with its audit trail as a file. Both formats come a piece at a time, so memory stays flat.
import { stringify } from 'csv-stringify/sync';
import { stringifyJson } from '../../util/json.js';
import { printable } from '../../util/printable.js';
import type { AuditRecord } from './audit/record.js';
import type { Report } from './report.js';
import { type Row, sectionsOf } from './sections.js';

export type AuditPages = AsyncIterable<readonly AuditRecord[]>;

/** The same whatever the period holds, so that what imports one file can import the next. New ones go last. */
const CSV_COLUMNS = [
  ...['section', 'rule_id', 'type', 'severity', 'agent', 'member', 'model'],
  ...['allow', 'deny', 'hold', 'observed', 'warn', 'shadow', 'count', 'open', 'score'],
  ...['requests', 'input_tokens', 'output_tokens', 'cost_usd', 'unpriced_requests'],
  ...['wasted_requests', 'wasted_tokens', 'wasted_usd', 'estimated_usd', 'unmetered_requests', 'unsent_requests'],
  ...['seq', 'at', 'action', 'by', 'via', 'subject', 'detail', 'reason', 'outcome'],
  ...['user', 'source', 'session_id', 'hold_id', 'erased'],
  ...['since', 'until', 'archived_until', 'head', 'public_key', 'signature'],
];

/**
 * A spreadsheet runs a cell that starts like a formula, also after spaces or in full-width forms. Where it splits on
 * semicolons, one starts a cell too.
 */
const inert = (text: string): string => text.replace(/(^|;)(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])/g, "$1'");

const csvOf = (rows: Row[], header = false): string =>
  stringify(rows, {
    header,
    columns: CSV_COLUMNS,
    quoted_string: true,
    cast: { string: (text) => inert(printable(text)) },
  });

const auditRow = ({ kind, by, erased, ...record }: AuditRecord): Row => ({
  section: kind,
  ...record,
  by: by.map(({ name, member }) => (member ? `${member} (${name})` : name)).join(', '),
  via: by.map(({ via }) => via).join(', '),
  erased: erased && 1,
});

function aboutRows({ since, until, archived_until, generated_at, erased, checkpoint }: Report): Row[] {
  const { entries: seq, valid, ...signed } = checkpoint ?? {};
  return [
    { section: 'report', since, until, archived_until, at: generated_at, erased },
    { section: 'checkpoint', seq, ...signed, outcome: checkpoint ? (valid ? 'valid' : 'invalid') : 'none' },
  ];
}

/** One table: `section` says what a row is, and the columns of other sections are empty. */
export async function* reportCsv(report: Report, audit: AuditPages): AsyncGenerator<string> {
  const sums = sectionsOf(report).flatMap(({ name, rows }) => rows.map((row) => ({ section: name, ...row })));
  yield csvOf([...sums, ...aboutRows(report)], true);
  for await (const records of audit) if (records.length > 0) yield csvOf(records.map(auditRow));
}

/** One object on one line: the report, with the trail as `audit`. */
export async function* reportJson(report: Report, audit: AuditPages): AsyncGenerator<string> {
  const json = (value: object): string => printable(stringifyJson(value));
  yield `${json(report).slice(0, -1)},"audit":[`;
  let comma = '';
  for await (const records of audit) {
    if (records.length === 0) continue;
    yield comma + records.map(json).join(',');
    comma = ',';
  }
  yield ']}\n';
}
