import { Command, Option } from 'commander';
import { loadSops, type RuleProblem } from '../../policy/sop-folder.js';
import { type Candidate, candidateOf } from '../../tools/candidate.js';
import { UserError } from '../../util/errors.js';
import { sopsDir, sopsOption } from '../options/sops-option.js';
import { placeOf } from '../terminal/text.js';

export interface PolicyOptions {
  readonly sops?: string;
  readonly baseline: boolean;
  readonly enforce?: string[];
  readonly json?: boolean;
}

/** A subcommand with the options that all of them have. */
export const policyCommand = (name: string): Command =>
  new Command(name)
    .addOption(sopsOption())
    .option('--no-baseline', 'leave out the built-in rules, to try your own alone')
    .option('--json', 'print one JSON object per line');

export const enforceOption = (): Option =>
  new Option('--enforce <ids>', 'treat these rule files as enforced, even if they are drafts or in shadow').argParser(
    (text, ids: string[] = []) => [...ids, ...text.split(',').map((id) => id.trim())],
  );

/** The folder that a command is to work on. It may be named by an argument or by `--sops`. */
export function rulesFolder({ sops }: PolicyOptions, argument?: string): string {
  if (argument !== undefined && sops !== undefined) {
    throw new UserError('The rules folder is named twice. Give it as an argument or with --sops.');
  }
  const dir = sopsDir(argument ?? sops);
  if (dir === undefined) {
    throw new UserError('There is no rules folder. Make .intutic/sops, or name one with --sops or INTUTIC_SOPS_DIR.');
  }
  return dir;
}

export function refuseErrors(what: string, problems: readonly RuleProblem[]): void {
  const lines = problems.flatMap((problem) =>
    problem.severity === 'error' ? `${placeOf(problem)}: ${problem.message}` : [],
  );
  if (lines.length > 0) throw new UserError([`The ${what} cannot be loaded:`, ...lines].join('\n'));
}

export function loadCandidate(
  dir: string | undefined,
  options: Pick<PolicyOptions, 'baseline' | 'enforce'>,
): Candidate {
  const { sops, problems } = loadSops(dir);
  refuseErrors('rules', problems);
  return candidateOf(sops, options);
}
