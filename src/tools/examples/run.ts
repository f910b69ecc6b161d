import type { Judgement } from '../../policy/judgement.js';
import { InputFault, readInput } from '../../core/input/read.js';
import type { RuleInfo } from '../../policy/policy.js';
import { Effects } from '../../policy/effects/effects.js';
import { Facts } from '../../policy/rules/facts.js';
import type { Rule } from '../../policy/rules/rule.js';
import { type Candidate, ruleNames } from '../candidate.js';
import { judgeScenario } from './judge.js';
import type { Example } from './read.js';
import { type Scenario, scenarioOf } from './scenario.js';

export interface Result {
  readonly example: Example;
  readonly scenario: Scenario;
  readonly judgement: Judgement;
  /** A sentence for each expectation that was not met. */
  readonly misses: readonly string[];
}

/** The strictest thing that a rule in shadow would have done. */
function shadowOf({ shadow = [] }: Judgement): NonNullable<Example['shadow']> {
  const effect = (['block', 'hold', 'warn'] as const).find((one) => shadow.some((rule) => rule.effect === one));
  return effect === 'block' ? 'deny' : (effect ?? 'none');
}

/** The rule that decided. No rule decides an allow, so then it is those that warned or would have acted. */
const citedRules = ({ rule_id, warnings = [], shadow = [] }: Judgement): string[] =>
  rule_id === undefined ? [...warnings, ...shadow].map((note) => note.rule_id) : [rule_id];

function missesOf({ expect, shadow, warn, rule }: Example, judgement: Judgement, ids?: ReadonlySet<string>): string[] {
  const { decision, warnings } = judgement;
  const cited = citedRules(judgement);
  return [
    expect !== decision && `Expected ${expect}, but got ${decision}.`,
    shadow && shadow !== shadowOf(judgement) && `Expected shadow: ${shadow}, but got ${shadowOf(judgement)}.`,
    warn === !warnings && (warn ? 'Expected a warning, but got none.' : 'Expected no warning, but got one.'),
    expect === decision &&
      rule !== undefined &&
      !cited.some((id) => ids?.has(id)) &&
      `Expected the rule ${rule}, but got ${cited.join(', ') || 'none'}.`,
  ].filter((miss) => typeof miss === 'string');
}

/** Judges each example, and finds the folder's rules, enforced or in shadow, that none of them reaches. */
export function runExamples(
  { policy, sops }: Candidate,
  examples: readonly Example[],
): { results: Result[]; unreached: RuleInfo[] } {
  const names = ruleNames(sops);
  const unreached = new Set<Rule>(sops.flatMap(({ enforcement, rules }) => (enforcement === 'inactive' ? [] : rules)));
  // A pack has examples of its own.
  for (const rule of unreached) if (rule.pack) unreached.delete(rule);
  const allowLists = [...unreached].filter(({ key }) => key === 'allow_commands');

  function markReached({ call, history }: Scenario): void {
    const read = readInput(call.input);
    if (read instanceof InputFault) return;
    // An id can be shared by the items of a list, and only `explain` tells them apart. It has no index, so it is
    // asked only if it may have news.
    const matched = new Set(policy.match(call, read.json, history).map(({ ruleId }) => ruleId));
    if (matched.size > 0 && [...unreached].some(({ id }) => matched.has(id))) {
      for (const { rule, match } of policy.explain(call, history)) if (match) unreached.delete(rule as Rule);
    }
    // These do their work by lifting another rule, which is no match.
    const facts = new Facts(call, read.json, history, new Effects(call, policy.toolArguments));
    for (const rule of allowLists) if (rule.check.excuses?.covers(facts)) unreached.delete(rule);
  }

  const results = examples.map((example) => {
    const scenario = scenarioOf(example, policy.toolArguments);
    const { judgement, byLimits } = judgeScenario(policy, scenario);
    for (const { rule, match } of byLimits) if (match) unreached.delete(rule as Rule);
    markReached(scenario);
    return { example, scenario, judgement, misses: missesOf(example, judgement, names.get(example.rule ?? '')) };
  });
  return { results, unreached: [...unreached] };
}
