import { Command, Option } from 'commander';
import { AUDIT_KINDS, type AuditKind } from '../insights/report/audit/kinds.js';
import type { AuditRecord } from '../insights/report/audit/record.js';
import { auditPages, newestRecords, type ReadAudit } from '../insights/report/audit/pages.js';
import { auditPage } from '../insights/report/audit/trail.js';
import { reportCsv, reportJson } from '../insights/report/export.js';
import { makeReport } from '../insights/report/make-report.js';
import { DEFAULT_PERIOD_MS, type Period, type Report } from '../insights/report/report.js';
import { Rollups } from '../insights/report/rollups.js';
import type { Store } from '../journal/store/open.js';
import { variable } from '../service/settings/environment.js';
import { messageOf, UserError } from '../util/errors.js';
import { findingsIn } from './access/findings-access.js';
import { checkpointsOf, withStore } from './access/store.js';
import { parseTime } from './options/time-option.js';
import { note, print, printLine } from './terminal/output.js';
import { Progress } from './terminal/progress.js';
import { MOST_ROWS_SHOWN, reportTables } from './terminal/report-layout.js';

interface Format {
  readonly json?: boolean;
  readonly csv?: boolean;
}

async function show(report: Report, read: ReadAudit, { json, csv }: Format): Promise<void> {
  if (json ?? csv) {
    for await (const piece of (json ? reportJson : reportCsv)(report, auditPages(read))) await print(piece);
    return;
  }
  const newest = new Map<AuditKind, AuditRecord[]>();
  for (const kind of AUDIT_KINDS)
    if (report.audit_counts[kind] > 0) newest.set(kind, await newestRecords(read, kind, MOST_ROWS_SHOWN));
  await printLine(reportTables(report, newest));
}

async function fromStore(store: Store, period: Period, format: Format): Promise<void> {
  const findings = await findingsIn(store);
  const rollups = await Rollups.open(store, findings);
  const progress = new Progress();
  try {
    for await (const { done, all } of rollups.rollUp()) progress.update(done, done / all);
  } finally {
    progress.clear();
  }
  const sign = (): Promise<void> =>
    checkpointsOf(store, { create: false })
      .signIfSound()
      .catch((error: unknown) => note(`The journal could not be signed. ${messageOf(error)}`));
  const report = await makeReport({ store, rollups, findings, sign }, period);
  await show(report, (request) => auditPage(store, period, request), format);
}

async function fromDaemon(period: Period, format: Format): Promise<void> {
  const { apiGet } = await import('./access/api-client.js');
  const report = await apiGet<Report>('/report', { ...period });
  await show(report, (request) => apiGet('/report/audit', { ...period, ...request }), format);
}

async function report(options: Partial<Period> & Format): Promise<void> {
  const { until = new Date(), since = new Date(until.getTime() - DEFAULT_PERIOD_MS) } = options;
  if (since > until) throw new UserError('--since is later than --until, which is now by default. Swap them.');
  const period = { since, until };
  await (variable('BRIDGE_URL')
    ? fromDaemon(period, options)
    : withStore((store) => fromStore(store, period, options)));
}

export const command = new Command('report')
  .description('Report on a period: decisions, incidents, spend, who approved what, halts and changes')
  .option(
    '--since <time>',
    'from this ISO time or UTC day, or from this long ago (default: 7 days before the end)',
    (text) => parseTime(text, 'start'),
  )
  .option('--until <time>', 'up to and including this time or day (default: now)', (text) => parseTime(text, 'end'))
  .option('--json', 'print the result as JSON')
  .addOption(new Option('--csv', 'one table for a spreadsheet').conflicts('json'))
  .action(report);
