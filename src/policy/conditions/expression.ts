import type { ASTNode } from '@marcbachmann/cel-js';
import { messageOf } from '../../util/errors.js';
import type { EffectName } from '../call.js';
import type { Budget } from '../patterns/budget.js';
import type { Facts } from '../rules/facts.js';
import { checkingEnvironment, ownName, runningEnvironment, TIMESTAMP } from './environment.js';
import { refuseMistake } from './mistakes.js';
import { comparedWith, fieldsOf, isVariable, nodesOf, typeOf } from './syntax.js';
import { TIME_PARTS } from './time-zones.js';
import { type Defaults, effectNamed, Variables } from './variables.js';

/** The functions that can take more than linear time. */
const MAY_BE_SLOW = /\b(?:matches|all|exists|exists_one|map|filter)\s*\(/;

/** A CEL expression over a call. */
export interface Expression {
  readonly source: string;
  /** `dyn` if only a call can tell. */
  readonly type: string;
  /** The arguments that it reads by name. */
  readonly fields: readonly string[];
  /** It reads the call's arguments in some way, so its value may be a secret. */
  readonly readsArguments: boolean;
  /** The texts that it compares a variable with. */
  comparedWith(variable: string): string[];
  /** Throws if the expression fails on this call. */
  valueFor(facts: Facts, budget: Budget, defaults?: Defaults): unknown;
}

export const firstLine = (error: unknown): string => messageOf(error).split('\n', 1).join('').slice(0, 200);

/** The library's `matches` takes no flags, and its time zones depend on the machine's own. */
function withOwnFunctions(source: string, nodes: readonly ASTNode[]): string {
  const calls = nodes.flatMap((node) => {
    if (node.op !== 'rcall') return [];
    const [name, receiver, given] = node.args;
    const isOfTime = Object.hasOwn(TIME_PARTS, name) && (given.length > 0 || typeOf(receiver) === TIMESTAMP);
    return name === 'matches' || isOfTime ? { name, at: source.indexOf(name, receiver.end) } : [];
  });
  return calls
    .sort((a, b) => b.at - a.at)
    .reduce((text, { name, at }) => text.slice(0, at) + ownName(name) + text.slice(at + name.length), source);
}

/** Throws, with the cause alone, for an expression that is broken or that would fail on every call. */
export function readExpression(source: string): Expression {
  const parsed = checkingEnvironment().parse(source);
  const { type = '', error } = parsed.check();
  if (error) throw error;
  const nodes = nodesOf(parsed.ast);
  nodes.forEach(refuseMistake);
  const evaluate = runningEnvironment().parse(withOwnFunctions(source, nodes));
  const { error: unrunnable } = evaluate.check();
  if (unrunnable) throw unrunnable;

  const slow = MAY_BE_SLOW.test(source);
  const effects = fieldsOf(nodes, 'effects') as EffectName[];
  return {
    source,
    type,
    fields: fieldsOf(nodes, 'input'),
    readsArguments: nodes.some((node) => isVariable(node, 'input') || isVariable(node, 'effects')),
    comparedWith: (variable) => comparedWith(nodes, variable),
    valueFor(facts, budget, defaults) {
      const job = (): unknown => {
        const value: unknown = evaluate(new Variables(facts, defaults));
        const isInDoubt =
          typeof value === 'boolean' &&
          facts.inputs.length > 1 &&
          value !== evaluate(new Variables(facts, defaults, 1));
        if (isInDoubt) throw new Error('it turns on digits of a fraction that some tools round off');
        return value;
      };
      if (!slow) return job();
      // Reading effects has limits of its own, and must not be cut off halfway.
      for (const name of effects) effectNamed(facts.effects, name);
      return budget.run(job);
    },
  };
}
