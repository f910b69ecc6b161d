import { Budget, DECIDING_BUDGET_MS, OutOfTime } from '../patterns/budget.js';
import { LiteralIndex } from '../patterns/literal-index.js';
import type { Facts } from '../rules/facts.js';
import type { Rule } from '../rules/rule.js';

/** Names come from models, so the cache of them is dropped when it grows past this. */
const CACHED_TOOLS = 2000;

/** The rules for one tool, by how a call can bring them into play. */
interface ToolRules {
  readonly always: readonly Rule[];
  readonly byLiteral: ReadonlySet<Rule>;
  readonly byProgram: ReadonlyMap<string, readonly Rule[]>;
  readonly byAction: ReadonlyMap<string, readonly Rule[]>;
}

/** Narrows a rule set to those that could apply to a call: first by its tool, then by its literals, programs and actions. */
export class RuleIndex {
  /** Each rule's place in the set. */
  readonly order: ReadonlyMap<Rule, number>;
  private readonly byName: LiteralIndex<Rule>;
  private readonly byInput: LiteralIndex<Rule>;
  /** By tool, then by server. */
  private readonly cache = new Map<string, ToolRules>();

  constructor(rules: readonly Rule[]) {
    this.order = new Map(rules.map((rule, position) => [rule, position]));
    this.byName = new LiteralIndex(rules, ({ check }) => check.tools?.literals ?? []);
    this.byInput = new LiteralIndex(rules, ({ check }) => check.literals ?? []);
  }

  /** In rule order. */
  candidates(facts: Facts): readonly Rule[] {
    const { always, byLiteral, byProgram, byAction } = this.rulesFor(facts);
    const found: Rule[] = [];
    if (byLiteral.size > 0) {
      const { json, decoded } = facts;
      for (const rule of this.byInput.search(json)) if (byLiteral.has(rule)) found.push(rule);
      if (decoded !== undefined)
        for (const rule of this.byInput.search(decoded)) if (byLiteral.has(rule)) found.push(rule);
    }
    const shell = byProgram.size > 0 ? facts.shell : undefined;
    if (shell) {
      for (const program of shell.opaque === undefined ? shell.programs : byProgram.keys()) {
        for (const rule of byProgram.get(program) ?? []) found.push(rule);
      }
    }
    if (byAction.size > 0) for (const action of facts.effects.actions) found.push(...(byAction.get(action) ?? []));
    return found.length === 0 ? always : this.inOrder([...always, ...found]);
  }

  private inOrder(rules: readonly Rule[]): Rule[] {
    return [...new Set(rules)].sort((a, b) => (this.order.get(a) ?? 0) - (this.order.get(b) ?? 0));
  }

  private rulesFor({ names }: Facts): ToolRules {
    // No lone name can pass for a list of them, which starts with a line break.
    const [name = ''] = names;
    const key = names.length === 1 && !name.startsWith('\n') ? name : `\n${JSON.stringify(names)}`;
    const known = this.cache.get(key);
    if (known) return known;
    if (this.cache.size === CACHED_TOOLS) this.cache.clear();
    const rules = this.selectFor(names);
    this.cache.set(key, rules);
    return rules;
  }

  private selectFor(names: readonly string[]): ToolRules {
    const budget = new Budget(DECIDING_BUDGET_MS);
    const named = names.flatMap((name) => this.byName.search(name.toLowerCase()));
    const rules = this.inOrder([...this.byName.unfiled, ...named]).filter((rule) => mayConcern(rule, names, budget));
    const byLiteral = new Set(rules.filter((rule) => !this.byInput.unfiled.has(rule)));
    const byProgram = new Map<string, Rule[]>();
    const byAction = new Map<string, Rule[]>();
    const always: Rule[] = [];
    for (const rule of rules) {
      const { program, action } = rule.check;
      if (byLiteral.has(rule)) continue;
      if (program !== undefined) file(byProgram, program, rule);
      else if (action !== undefined) file(byAction, action, rule);
      else always.push(rule);
    }
    return { always, byLiteral, byProgram, byAction };
  }
}

function file(rules: Map<string, Rule[]>, key: string, rule: Rule): void {
  if (!rules.get(key)?.push(rule)) rules.set(key, [rule]);
}

function mayConcern({ check: { tools } }: Rule, names: readonly string[], budget: Budget): boolean {
  try {
    return !tools || names.some((name) => tools.test(name, budget));
  } catch (error) {
    if (error instanceof OutOfTime) return true;
    throw error;
  }
}
