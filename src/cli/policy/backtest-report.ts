import type { Backtest, Group } from '../../tools/backtest/backtest.js';
import type { Change } from '../../tools/backtest/change.js';
import { printJson, printLine, say } from '../terminal/output.js';
import { verdictLine } from '../terminal/verdict-line.js';
import { counted, number, untriedLine } from '../terminal/text.js';

interface ReportOptions {
  readonly comparedWith: string;
  readonly notEnforced: readonly string[];
}

function heading({ rule, from, to, count }: Group): string {
  if (from === 'observed') return `${rule}: would ${to} ${counted(count, 'call')} that ran with no pause`;
  const loosened = from === 'deny' || to === 'allow';
  return `${rule}${loosened ? ' (no longer applies)' : ''}: ${from} -> ${to}, ${counted(count, 'call')}`;
}

const changeLine = (change: Change): string =>
  `  ${verdictLine({ ...change, event: 'verdict' })}${change.unsure ? '  (unsure: masked)' : ''}`;

function summary({ totals, remoteRules }: Backtest, { comparedWith, notEnforced }: ReportOptions): (string | false)[] {
  const { verdicts, changed, observed, refused, unsure_changed, unsure_unchanged } = totals;
  const remote = [...remoteRules].map(([id, count]) => `${id} (${number(count)})`);
  return [
    `${number(changed)} of ${counted(verdicts, 'verdict')} would change, compared with ${comparedWith}.`,
    observed > 0 &&
      `${number(refused)} of ${counted(observed, 'call')} that ran with no pause would be denied or held.` +
        (refused > 0 ? ' The watcher cannot stop such a call until its tool needs approval in TrueForge.' : ''),
    unsure_changed + unsure_unchanged > 0 &&
      `Masking hid arguments, so the result is unsure for ${counted(unsure_changed, 'changed call')} and ${counted(unsure_unchanged, 'unchanged call')}.`,
    remote.length > 0 && `Taken to be the control plane's rules, and still in force: ${remote.join(', ')}.`,
    untriedLine(notEnforced),
  ];
}

export async function printReport(test: Backtest, context: ReportOptions): Promise<void> {
  for (const group of test.groups()) {
    await say(heading(group));
    for await (const change of test.changes(group)) await printLine(changeLine(change));
  }
  await say(test.groups().length > 0 && '', ...summary(test, context));
}

export async function printJsonReport(test: Backtest, { comparedWith, notEnforced }: ReportOptions): Promise<void> {
  const groups = test.groups();
  for (const group of groups) for await (const change of test.changes(group)) await printJson(change);
  await printJson({
    event: 'summary',
    compared_with: comparedWith,
    ...test.totals,
    groups,
    remote_rules: Object.fromEntries(test.remoteRules),
    not_enforced: notEnforced,
  });
}
