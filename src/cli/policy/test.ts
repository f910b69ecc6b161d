import { UserError } from '../../util/errors.js';
import { maskInput } from '../../core/input/mask.js';
import { ruleNames } from '../../tools/candidate.js';
import { readExamples } from '../../tools/examples/read.js';
import { type Result, runExamples } from '../../tools/examples/run.js';
import { printJson, say } from '../terminal/output.js';
import {
  enforceOption,
  loadCandidate,
  policyCommand,
  type PolicyOptions,
  refuseErrors,
  rulesFolder,
} from './options.js';
import {
  counted,
  placeOf,
  reasonLines,
  ruleJson,
  rulePlace,
  shortPath,
  untried,
  untriedLine,
} from '../terminal/text.js';
import { stringifyJson } from '../../util/json.js';

/** Apart from 1, which says that the examples could not be run at all. */
const MISSED = 2;
const NAME_WIDTH = 120;

function nameOf({ example, scenario: { call } }: Result): string {
  const { input } = maskInput(example.command ?? call.input);
  const shown = typeof input === 'string' ? input : `${call.tool} ${stringifyJson(input)}`;
  return example.name ?? shown.trim().slice(0, NAME_WIDTH);
}

const resultJson = (result: Result): object => ({
  event: 'example',
  ok: result.misses.length === 0,
  name: nameOf(result),
  file: shortPath(result.example.file),
  line: result.example.line,
  expect: result.example.expect,
  misses: result.misses,
  ...result.judgement,
});

async function test(folder: string | undefined, options: PolicyOptions & { strict?: boolean }): Promise<void> {
  const dir = rulesFolder(options, folder);
  const candidate = loadCandidate(dir, options);
  const { examples, problems } = readExamples(dir, ruleNames(candidate.sops));
  refuseErrors('examples', problems);
  if (examples.length === 0) {
    throw new UserError(
      `There are no examples in ${shortPath(dir)}. Write some in a file named like rules.test.yaml, such as:\n- command: git push\n  expect: deny`,
    );
  }

  const { results, unreached } = runExamples(candidate, examples);
  const failures = results.filter(({ misses }) => misses.length > 0);
  const [passed, failed] = [results.length - failures.length, failures.length];
  const ok = failed === 0 && !(options.strict && unreached.length > 0);
  if (!ok) process.exitCode = MISSED;
  const drafts = untried(candidate.sops, 'inactive');

  if (options.json) {
    for (const result of results) await printJson(resultJson(result));
    for (const rule of unreached) await printJson({ event: 'unreached', ...ruleJson(rule) });
    return printJson({ event: 'summary', ok, passed, failed, unreached: unreached.length, not_enforced: drafts });
  }
  for (const failure of failures) {
    const details = [...failure.misses, ...reasonLines(failure.judgement)];
    await say(`${placeOf(failure.example)}: FAIL: ${nameOf(failure)}`, ...details.map((line) => `  ${line}`));
  }
  if (unreached.length > 0) await say(`No example reaches ${counted(unreached.length, 'rule')}:`);
  for (const rule of unreached) await say(`  ${rulePlace(rule)}  ${rule.text}`);
  await say(untriedLine(drafts), `${counted(passed, 'example')} passed, ${failed} failed.`);
}

export const command = policyCommand('test')
  .description('Judge the example calls in the *.test.yaml files beside the rules')
  .argument('[folder]', 'the folder of rules and examples, in place of --sops')
  .addOption(enforceOption())
  .option('--strict', 'fail on a rule that no example reaches')
  .action(test);
