import { replay } from '../../../streams/replay.js';
import { localGatekeeper } from '../../core/gatekeeper.js';
import type { JournalReader } from '../../journal/journal.js';
import { compilePolicy } from '../../policy/compile.js';
import { Backtest } from '../../tools/backtest/backtest.js';
import type { Past } from '../../tools/backtest/rerun.js';
import type { Candidate } from '../../tools/candidate.js';
import { readRecordings } from '../../tools/recordings/read.js';
import { UserError } from '../../util/errors.js';
import { withStore } from '../access/store.js';
import { type Who, withUser } from '../options/caller-options.js';
import { sopsDir } from '../options/sops-option.js';
import { withPeriod } from '../options/time-option.js';
import { note } from '../terminal/output.js';
import { Progress } from '../terminal/progress.js';
import { counted, shortPath, untried } from '../terminal/text.js';
import { printJsonReport, printReport } from './backtest-report.js';
import { enforceOption, loadCandidate, policyCommand, type PolicyOptions, rulesFolder } from './options.js';

interface BacktestOptions extends PolicyOptions, Who {
  readonly against?: string;
  readonly since?: Date;
  readonly until?: Date;
  readonly session?: string;
  readonly summary?: boolean;
  readonly progress?: boolean;
}

interface Comparison {
  readonly against?: Candidate;
  readonly comparedWith: string;
}

/**
 * The journal holds verdicts to compare with. Recordings hold none, so the rules in force stand in, unless those are
 * the candidate itself, which would make every backtest empty.
 */
function comparison(candidate: Candidate, dir: string, ofJournal: boolean, options: BacktestOptions): Comparison {
  if (ofJournal && options.against === undefined) return { comparedWith: 'the recorded verdicts' };
  const other = sopsDir(options.against) ?? dir;
  const against = loadCandidate(other, { baseline: options.baseline });
  return options.against === undefined && against.policy.hash === candidate.policy.hash
    ? { comparedWith: 'no rules at all' }
    : { against, comparedWith: `the rules in force in ${shortPath(other)}` };
}

const callsIn = ({ totals }: Backtest): number => totals.verdicts + totals.observed;

async function feedJournal(journal: JournalReader, test: Backtest, progress: Progress): Promise<void> {
  const last = (await journal.head())?.seq ?? 0;
  let start: number | undefined;
  for await (const { seq, event } of journal.read(test.needs)) {
    test.take({ event } as Past);
    start ??= seq - 1;
    progress.update(callsIn(test), (seq - start) / (last - start));
  }
}

async function feedRecordings(test: Backtest, progress: Progress, files: string[], who: Who): Promise<void> {
  const events = readRecordings(files, (file, count) => {
    progress.clear();
    note(`${file}: skipped ${counted(count, 'line')} with no event.`);
  });
  // The past is what a daemon with no rules would have journalled. It still denies a call that cannot be read,
  // which no candidate should be credited with.
  const noRules = localGatekeeper(compilePolicy({ local: { sops: [] }, baseline: false }));
  for await (const { event, original } of replay(events, noRules, who)) {
    if (event.event === 'verdict' || event.event === 'observed' || event.event === 'finished')
      test.take({ event, original });
    progress.update(callsIn(test));
  }
}

async function backtest(files: string[], options: BacktestOptions): Promise<void> {
  const { since, until, session: sessionId, summary = false } = options;
  const ofJournal = files.length === 0;
  const given = (['agent', 'user', 'groups'] as const).find((name) => options[name] !== undefined);
  if (ofJournal && given)
    throw new UserError(`--${given} is for recordings. The journal holds each call's own ${given}, so leave it out.`);
  const dir = rulesFolder(options);
  const candidate = loadCandidate(dir, options);
  const { against, comparedWith } = comparison(candidate, dir, ofJournal, options);

  const test = new Backtest({ candidate, against, window: { since, until, sessionId }, keepChanges: !summary });
  try {
    const progress = new Progress(options.progress);
    const feeding = ofJournal
      ? withStore((store) => feedJournal(store, test, progress))
      : feedRecordings(test, progress, files, options);
    await feeding.finally(() => progress.clear());
    if (callsIn(test) === 0) {
      const fix = since || until || sessionId ? ' Widen --since, --until or --session.' : '';
      throw new UserError(`There are no calls to backtest on in the ${ofJournal ? 'journal' : 'recordings'}.${fix}`);
    }
    const context = { comparedWith, notEnforced: untried(candidate.sops, 'inactive', 'shadow') };
    await (options.json ? printJsonReport(test, context) : printReport(test, context));
  } finally {
    test.close();
  }
}

export const command = withUser(withPeriod(policyCommand('backtest')))
  .description('List each past verdict that the rules would change, by rule')
  .argument('[recordings...]', 'saved TrueForge events, in place of the journal; - reads stdin')
  .addOption(enforceOption())
  .option('--against <dir>', 'compare with the rules in this folder, and not with the recorded verdicts')
  .option('--session <id>', 'only this session')
  .option('--agent <name>', "the agent's name in recordings, for rules with roles")
  .option('--summary', 'only the counts')
  .option('--progress', 'show the progress bar even if stderr is not a terminal')
  .option('--no-progress', 'never show it')
  .action(backtest);
