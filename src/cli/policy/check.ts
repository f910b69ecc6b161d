import { lintSops } from '../../policy/lint.js';
import { loadSops, type RuleProblem, type Sop } from '../../policy/sop-folder.js';
import { candidateOf } from '../../tools/candidate.js';
import { printJson, say } from '../terminal/output.js';
import { policyCommand, type PolicyOptions, rulesFolder } from './options.js';
import { counted, placeOf, shortPath } from '../terminal/text.js';

const byPlace = (a: RuleProblem, b: RuleProblem): number =>
  a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1;

const rulesThatAre = (wanted: Sop['enforcement'], sops: readonly Sop[]): number =>
  sops.reduce((sum, { enforcement, rules }) => sum + (enforcement === wanted ? rules.length : 0), 0);

async function check(folder: string | undefined, options: PolicyOptions & { strict?: boolean }): Promise<void> {
  const local = loadSops(rulesFolder(options, folder));
  const problems = [...local.problems, ...lintSops(local)].sort(byPlace);
  const errors = problems.filter(({ severity }) => severity === 'error').length;
  const warnings = problems.length - errors;
  const ok = errors === 0 && !(options.strict && warnings > 0);
  if (!ok) process.exitCode = 1;

  const { sops, policy } = candidateOf(local.sops, options);
  const enforced = rulesThatAre('enforced', sops);
  const shadow = rulesThatAre('shadow', sops);
  const inactive = rulesThatAre('inactive', sops);
  if (options.json) {
    for (const problem of problems) await printJson({ event: 'problem', ...problem, file: shortPath(problem.file) });
    const rules = errors === 0 && { enforced, shadow, inactive, policy_hash: policy.hash };
    return printJson({ event: 'summary', ok, errors, warnings, ...rules });
  }

  for (const problem of problems) await say(`${placeOf(problem)}: ${problem.severity}: ${problem.message}`);
  const faults = `${counted(errors, 'error')}, ${counted(warnings, 'warning')}`;
  const parts = [
    `${counted(enforced, 'rule')} enforced`,
    shadow > 0 && `${shadow} in shadow`,
    inactive > 0 && `${inactive} inactive`,
    warnings > 0 && counted(warnings, 'warning'),
  ];
  await say(ok ? `OK: ${parts.filter(Boolean).join(', ')}.` : `${faults}.`);
}

export const command = policyCommand('check')
  .description('Report every error in the rules, and each rule that can never match')
  .argument('[folder]', 'the folder of rules, in place of --sops')
  .option('--strict', 'fail on a warning too')
  .action(check);
