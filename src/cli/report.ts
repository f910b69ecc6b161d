import { Command, Option } from 'commander';
import { UserError } from '../util/errors.js';
import { caughtUpFindings } from '../insights/findings/store/catch-up.js';
import type { Store } from '../journal/store/open.js';
import { makeReport } from '../insights/report/make-report.js';
import { DEFAULT_PERIOD_MS, type Report } from '../insights/report/report.js';
import { type Period, Rollups } from '../insights/report/rollups.js';
import { variable } from '../service/settings/environment.js';
import { printJson, printLine } from './terminal/output.js';
import { Progress } from './terminal/progress.js';
import { reportCsv, reportTables } from './terminal/report-layout.js';
import { parseTime } from './options/time-option.js';
import { withStore } from './access/store.js';

async function fromStore(store: Store, period: Period): Promise<Report> {
  const progress = new Progress();
  try {
    const findings = await caughtUpFindings(store, (done, all) => progress.update(done, done / all));
    const rollups = await Rollups.open(store, findings);
    for await (const { done, all } of rollups.rollUp()) progress.update(done, done / all);
    return await makeReport(rollups, findings, period);
  } finally {
    progress.clear();
  }
}

async function fromDaemon(period: Period): Promise<Report> {
  const { apiGet } = await import('./access/api-client.js');
  return apiGet('/report', { ...period });
}

async function report(options: Partial<Period> & { json?: boolean; csv?: boolean }): Promise<void> {
  const { until = new Date(), since = new Date(until.getTime() - DEFAULT_PERIOD_MS), json, csv } = options;
  if (since > until) throw new UserError('--since is later than --until, which is now by default. Swap them.');
  const period = { since, until };
  const made = await (variable('BRIDGE_URL') ? fromDaemon(period) : withStore((store) => fromStore(store, period)));
  await (json ? printJson(made) : printLine(csv ? reportCsv(made).trimEnd() : reportTables(made)));
}

export const command = new Command('report')
  .description('Sum up a period: decisions, top rules, incidents, trust, spend and waste')
  .option('--since <time>', 'from an ISO time, a UTC day or a span ago (default: 7 days before the end)', (text) =>
    parseTime(text, 'start'),
  )
  .option('--until <time>', 'up to and including this time or day (default: now)', (text) => parseTime(text, 'end'))
  .option('--json', 'one JSON object')
  .addOption(new Option('--csv', 'one table for a spreadsheet').conflicts('json'))
  .action(report);
