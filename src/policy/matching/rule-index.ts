import { LRUCache } from 'lru-cache';
import { type Budget, OutOfTime } from '../patterns/budget.js';
import { LiteralIndex } from '../patterns/literal-index.js';
import type { Facts } from '../rules/facts.js';
import type { Rule } from '../rules/rule.js';

const CACHED_TOOLS = 1000;
/** With no more rules than this, trying each is quicker than a search for their literals. */
const FEW_RULES = 3;

/** The rules for one tool, by how a call can bring them into play. */
interface ToolRules {
  readonly always: readonly Rule[];
  readonly byLiteral: ReadonlySet<Rule>;
  readonly byProgram: ReadonlyMap<string, readonly Rule[]>;
}

/** Narrows a rule set to those that could apply to a call: first by its tool, then by its literals and programs. */
export class RuleIndex {
  private readonly order: ReadonlyMap<Rule, number>;
  private readonly byName: LiteralIndex<Rule>;
  private readonly byInput: LiteralIndex<Rule>;
  private readonly tools = new LRUCache<string, ToolRules>({ max: CACHED_TOOLS });

  constructor(
    rules: readonly Rule[],
    private readonly newBudget: () => Budget,
  ) {
    this.order = new Map(rules.map((rule, position) => [rule, position]));
    this.byName = new LiteralIndex(rules, ({ check }) => check.tools?.literals ?? []);
    this.byInput = new LiteralIndex(rules, ({ check }) => check.literals ?? []);
  }

  /** In rule order. */
  candidates(facts: Facts): readonly Rule[] {
    const { always, byLiteral, byProgram } = this.rulesFor(facts);
    const found: Rule[] = [];
    if (byLiteral.size > 0) {
      for (const text of facts.decoded === undefined ? [facts.json] : [facts.json, facts.decoded]) {
        for (const rule of this.byInput.search(text)) if (byLiteral.has(rule)) found.push(rule);
      }
    }
    const shell = byProgram.size > 0 ? facts.shell : undefined;
    if (shell) {
      for (const program of shell.opaque === undefined ? shell.programs : byProgram.keys()) {
        for (const rule of byProgram.get(program) ?? []) found.push(rule);
      }
    }
    return found.length === 0 ? always : this.inOrder([...always, ...found]);
  }

  private inOrder(rules: readonly Rule[]): Rule[] {
    return [...new Set(rules)].sort((a, b) => (this.order.get(a) ?? 0) - (this.order.get(b) ?? 0));
  }

  private rulesFor({ call, names }: Facts): ToolRules {
    const key = `${call.server?.length} ${names.at(-1)}`;
    let rules = this.tools.get(key);
    if (!rules) this.tools.set(key, (rules = this.selectFor(names)));
    return rules;
  }

  private selectFor(names: readonly string[]): ToolRules {
    const budget = this.newBudget();
    const named = names.flatMap((name) => this.byName.search(name.toLowerCase()));
    const rules = this.inOrder([...this.byName.unfiled, ...named]).filter((rule) => mayConcern(rule, names, budget));
    const filed = rules.filter((rule) => !this.byInput.unfiled.has(rule));
    const byLiteral = new Set(filed.length > FEW_RULES ? filed : []);
    const byProgram = new Map<string, Rule[]>();
    const always: Rule[] = [];
    for (const rule of rules) {
      const { program } = rule.check;
      if (program !== undefined) byProgram.set(program, [...(byProgram.get(program) ?? []), rule]);
      else if (!byLiteral.has(rule)) always.push(rule);
    }
    return { always, byLiteral, byProgram };
  }
}

function mayConcern({ check: { tools } }: Rule, names: readonly string[], budget: Budget): boolean {
  try {
    return !tools || names.some((name) => tools.test(name, budget));
  } catch (error) {
    if (error instanceof OutOfTime) return true;
    throw error;
  }
}
