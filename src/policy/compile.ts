import { createHash } from 'node:crypto';
import { messageOf } from '../util/errors.js';
import { baselineSops } from './baseline.js';
import { Effects } from './effects/effects.js';
import { judgedEffects } from './footprint.js';
import { emptyHistory } from './history.js';
import { alwaysBlocks } from './matching/always-blocks.js';
import { assess, AssessedEvaluator } from './matching/assessment.js';
import { applyBaselineOff, listExceptions } from './matching/exceptions.js';
import { RuleIndex } from './matching/rule-index.js';
import { RuleEvaluator } from './matching/rule-evaluator.js';
import type { Match, PatternRule, Policy, RuleSource } from './policy.js';
import { BrokenRule, type Check } from './rules/check.js';
import { Facts } from './rules/facts.js';
import { patternRule } from './rules/pattern-rule.js';
import type { Rule } from './rules/rule.js';
import { EVERY_CALL } from './rules/scope.js';
import type { LocalRules, Sop } from './sop-folder.js';
import { stringifyJson } from '../util/json.js';

export interface RuleSources {
  readonly local: Pick<LocalRules, 'sops'>;
  readonly remote?: readonly PatternRule[];
  /** Whether the built-in rules apply. Every gate has them; a trial of one's own rules may leave them out. */
  readonly baseline: boolean;
}

function asPatternRule({ id, effect, reason, text, check, scope, shadow, standIn }: Rule): PatternRule[] {
  const isPlain = !shadow && !standIn && scope.when === undefined && scope.roles.length === 0;
  return isPlain && check.patterns ? [{ id, effect, ...check.patterns, reason: reason ?? text }] : [];
}

export function compilePolicy({ local, remote = [], baseline }: RuleSources): Policy {
  const problems: string[] = [];
  const active = local.sops.filter(({ enforcement }) => enforcement !== 'inactive');
  const builtIn = applyBaselineOff(baseline ? baselineSops() : [], active);
  const rules = [
    ...remote.flatMap((rule) => remoteRule(rule, problems)),
    ...active.flatMap((sop) => sop.rules),
    ...builtIn.rules,
  ];
  const exceptions = [...listExceptions(rules), ...builtIn.exceptions];
  const index = new RuleIndex(rules);
  const toolArguments = active.flatMap((sop) => (sop.enforcement === 'enforced' ? sop.toolArguments : []));
  const neverStore = active.flatMap((sop) => sop.neverStore);
  const limits = rules.filter(({ check }) => check.limit);
  const hash = hashOf(rules, active, [...toolArguments, ...neverStore]);
  const places = index.order;
  const claimsOf: Policy['claimsOf'] = (call, read) => {
    const evaluator =
      typeof read === 'string'
        ? new RuleEvaluator(new Facts(call, read, emptyHistory(), new Effects(call, toolArguments)), exceptions)
        : new AssessedEvaluator(call, read, places);
    return limits.flatMap((rule) => evaluator.claim(rule) ?? []);
  };

  return {
    hash,
    source: () => ({ files: active.map(({ source }) => source), other_rules: rules.flatMap(unwritten) }),
    size: rules.length,
    problems,
    usesHistory: rules.some(({ check }) => check.usesHistory),
    rules,
    patternRules: rules.flatMap(asPatternRule),
    toolArguments,
    neverStore: neverStore.length > 0 ? neverStore : undefined,
    claimsOf: limits.length > 0 ? claimsOf : undefined,
    assess(call, json) {
      const facts = new Facts(call, json, emptyHistory(), judgedEffects(call, toolArguments));
      const [matching, claiming] = [new RuleEvaluator(facts, exceptions), new RuleEvaluator(facts, exceptions)];
      const assessed = assess({ candidates: index.candidates(facts), limits, places }, matching, claiming);
      return { policyHash: hash, ...assessed, actions: facts.effects.actions };
    },
    match(call, read, history) {
      if (typeof read !== 'string') {
        const evaluator = new AssessedEvaluator(call, read, places, history);
        return read.candidates
          .flatMap(({ place, match }) => match ?? evaluator.try(rules[place]!).match ?? [])
          .filter((match, at, all) => !repeats(match, all[at - 1]));
      }
      const facts = new Facts(call, read, history, judgedEffects(call, toolArguments));
      const candidates = index.candidates(facts);
      if (candidates.length === 0) return [];
      const evaluator = new RuleEvaluator(facts, exceptions);
      const matches: Match[] = [];
      for (const rule of candidates) {
        const { match } = evaluator.try(rule);
        if (match && !repeats(match, matches.at(-1))) matches.push(match);
      }
      return matches;
    },
    alwaysBlocks: (tool) => alwaysBlocks(tool, index, exceptions),
    explain(call, history) {
      const facts = new Facts(call, stringifyJson(call.input), history, new Effects(call, toolArguments));
      const evaluator = new RuleEvaluator(facts, exceptions);
      return rules.map((rule) => evaluator.try(rule));
    },
  };
}

function unwritten({ id, text, effect, file, baseline, pack, standIn, scope }: Rule): RuleSource['other_rules'] {
  const from = baseline
    ? 'baseline'
    : file === null
      ? 'control plane'
      : pack
        ? `pack ${pack}`
        : standIn && 'broken file';
  return from ? [{ from, id, text, effect, when: scope.when?.source }] : [];
}

/** The items of one list often have the same thing to say. */
const repeats = (match: Match, last: Match | undefined): boolean =>
  match.ruleId === last?.ruleId &&
  match.effect === last.effect &&
  match.reason === last.reason &&
  match.file === last.file &&
  match.quorum === last.quorum &&
  match.shadow === last.shadow;

function remoteRule(source: PatternRule, problems: string[]): Rule[] {
  const { id, toolPattern, argPattern } = source;
  const ruleOf = (check: Check, standIn: boolean): Rule => ({
    id,
    text: argPattern ? `${toolPattern} WHERE ${argPattern}` : toolPattern,
    file: null,
    line: null,
    effect: check.effect,
    shadow: false,
    baseline: false,
    key: 'remote',
    check,
    scope: EVERY_CALL,
    reason: check.reason,
    standIn,
  });
  try {
    return [ruleOf(patternRule(source), false)];
  } catch (error) {
    const denies = error instanceof BrokenRule;
    problems.push(
      `Rule ${id} is broken, and ${denies ? 'denies the tools that it names' : 'is skipped'}. ${messageOf(error)}`,
    );
    return denies ? [ruleOf(error.standIn, true)] : [];
  }
}

/** Covers all that can change a verdict, and neither prose nor where the files are. */
function hashOf(rules: readonly Rule[], sops: readonly Sop[], declarations: readonly unknown[]): string {
  const meaning = [
    rules.map(({ id, text, effect, shadow, reason, scope, check, quorum }) => [
      [id, text, effect, shadow, reason, ...(quorum ? [quorum] : [])],
      [scope.roles, scope.when?.source, check.excuses !== undefined],
    ]),
    sops
      .filter((sop) => sop.rules.length + sop.baselineOff.length > 0)
      .map(({ enforcement, tuning, baselineOff, scope }) => [
        enforcement,
        tuning,
        baselineOff,
        scope.roles,
        scope.when?.source,
      ]),
    ...declarations,
  ];
  return createHash('sha256').update(stringifyJson(meaning)).digest('hex');
}
