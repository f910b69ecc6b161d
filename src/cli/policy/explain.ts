import { text as readAll } from 'node:stream/consumers';
import { InvalidArgumentError } from 'commander';
import type { z } from 'zod';
import { UserError } from '../../util/errors.js';
import type { Judgement } from '../../policy/judgement.js';
import { maskText } from '../../core/input/mask.js';
import { InputFault, readInput } from '../../core/input/read.js';
import { isObject, type ToolInput } from '../../policy/call.js';
import { Effects } from '../../policy/effects/effects.js';
import type { Explanation } from '../../policy/policy.js';
import { Report } from '../../policy/reading/problem.js';
import { judgeScenario } from '../../tools/examples/judge.js';
import { DEFAULT_HARNESS, scenarioOf } from '../../tools/examples/scenario.js';
import { AssumedEffects, EarlierCall } from '../../tools/examples/schema.js';
import { readYaml } from '../../tools/examples/yaml.js';
import { parseJson } from '../../util/json.js';
import { printJson, say } from '../terminal/output.js';
import { withUser } from '../options/caller-options.js';
import { parseTime } from '../options/time-option.js';
import { sopsDir } from '../options/sops-option.js';
import { effectsJson, effectsLines } from './effects.js';
import { enforceOption, loadCandidate, policyCommand, type PolicyOptions } from './options.js';
import { counted, reasonLines, ruleJson, rulePlace, untried, untriedLine } from '../terminal/text.js';

interface ExplainOptions extends PolicyOptions {
  readonly command?: string;
  readonly server?: string;
  readonly agent?: string;
  readonly user?: string;
  readonly groups?: string[];
  readonly now?: number;
  readonly effects?: z.output<typeof AssumedEffects>;
  readonly harness: string;
  readonly after?: EarlierCall[];
  readonly all?: boolean;
}

function yamlArgument<Value>(text: string, schema: z.ZodType<Value>): Value {
  const report = new Report('argument');
  const [read] = readYaml(text, schema, report);
  if (!read || report.hasErrors) throw new InvalidArgumentError(report.problems[0]?.message ?? 'It is empty.');
  return read.value;
}

const addEarlierCall = (text: string, calls: EarlierCall[] = []): EarlierCall[] => [
  ...calls,
  yamlArgument(text, EarlierCall),
];

async function inputFrom(argument: string): Promise<ToolInput> {
  const input = parseJson(argument === '-' ? await readAll(process.stdin) : argument);
  if (isObject(input)) return input;
  throw new UserError(`The input must be a JSON object, such as '{"amount":500}'. For a shell line, use --command.`);
}

/** The first rule that gave the verdict its effect: several may share its id. */
const deciderOf = (explanations: readonly Explanation[], { decision, rule_id }: Judgement): Explanation | undefined =>
  explanations.find(
    ({ match }) =>
      match && !match.shadow && match.ruleId === rule_id && match.effect === (decision === 'deny' ? 'block' : 'hold'),
  );

async function sayRules(heading: string, explanations: readonly Explanation[], decider?: Explanation): Promise<void> {
  if (explanations.length > 0) await say('', heading);
  for (const explanation of explanations) {
    const { rule, match, why } = explanation;
    const notes = [match?.effect, rule.shadow && 'in shadow', explanation === decider && 'decided'].filter(Boolean);
    await say(
      `  ${rule.id}${notes.length > 0 ? ` (${notes.join(', ')})` : ''}  ${rulePlace(rule)}`,
      `    ${rule.text}`,
      `    ${why}`,
    );
  }
}

async function explain(tool: string | undefined, json: string | undefined, options: ExplainOptions): Promise<void> {
  if (!tool?.trim() && options.command === undefined) {
    throw new UserError(`Name the call: a tool with its input as JSON, or a shell line as in --command 'git push'.`);
  }
  if (json !== undefined && options.command !== undefined) {
    throw new UserError('--command is short for an input, so give only one of them.');
  }
  if (tool !== undefined && /[\s{]/.test(tool)) {
    throw new UserError(
      "The first argument is a tool's name, and its input comes second. For a shell line, use --command.",
    );
  }
  const dir = sopsDir(options.sops);
  const { policy, sops } = loadCandidate(dir, options);
  const input = json === undefined ? json : await inputFrom(json);
  const scenario = scenarioOf({ now: Date.now(), ...options, tool, input }, policy.toolArguments);
  const { call, history } = scenario;

  const { judgement, byLimits } = judgeScenario(policy, scenario);
  const meetsRules = !(readInput(call.input) instanceof InputFault);
  const read = meetsRules ? new Effects(call, policy.toolArguments) : undefined;
  const effects = read && effectsJson(read);
  const actions = read?.actions.map((action) => `action:${action}`) ?? [];
  const explanations = (meetsRules ? policy.explain(call, history) : [])
    .map((explanation) => byLimits.find(({ rule }) => rule === explanation.rule) ?? explanation)
    .map((explanation) => ({ ...explanation, why: maskText(explanation.why) }));
  const decider = deciderOf(explanations, judgement);
  const drafts = untried(sops, 'inactive');

  if (options.json) {
    const rules = explanations.map((one) => ({
      ...ruleJson(one.rule),
      ...(one.match && { effect: one.match.effect }),
      matched: one.match !== undefined,
      decided: one === decider,
      why: one.why,
    }));
    return printJson({ event: 'explanation', ...judgement, actions, effects, rules, not_enforced: drafts });
  }

  const matched = explanations.filter(({ match }) => match);
  // A rule that was lifted is what the reader is looking for, even in the baseline.
  const missed = explanations.filter(({ match, rule, lifted }) => !match && (options.all || !rule.baseline || lifted));
  const hidden = explanations.length - matched.length - missed.length;
  await say(judgement.decision.toUpperCase(), ...reasonLines(judgement).map((line) => `  ${line}`));
  await say(actions.length > 0 && `  Read as ${actions.join(', ')}`);
  if (effects) await say('', ...effectsLines(effects));
  await sayRules('Matched:', matched, decider);
  await sayRules('Did not match:', missed);
  const notes = [
    dir === undefined && 'No rules folder was found. Name one with --sops.',
    hidden > 0 && `${counted(hidden, 'baseline rule')} did not match; --all shows why.`,
    untriedLine(drafts),
  ];
  if (notes.some(Boolean)) await say('', ...notes);
}

export const command = withUser(policyCommand('explain'))
  .description('Judge one call, and show why each rule did or did not match')
  .argument('[tool]', "the tool's name (default with --command: shell)")
  .argument('[input]', 'its arguments as a JSON object; - reads stdin')
  .option('-c, --command <line>', 'a shell line: short for the input {"command": …}')
  .option('--server <name>', "the tool's MCP server")
  .option('--agent <name>', "the agent's name; an agent with none gets every rule")
  .option('--now <time>', 'when the call is made, as an ISO time (default: now)', (text) =>
    parseTime(text, 'start').getTime(),
  )
  .option('--effects <lists>', `what conditions see as effects, such as 'hosts: [example.com]'`, (text) =>
    yamlArgument(text, AssumedEffects),
  )
  .option('--harness <name>', 'the program that runs the agent, for allow_harnesses', DEFAULT_HARNESS)
  .option('--after <call>', `a call that ran earlier, such as 'command: npm test'; repeat it for more`, addEarlierCall)
  .addOption(enforceOption())
  .option('--all', 'also show the built-in rules that did not match')
  .action(explain);
