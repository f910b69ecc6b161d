import type { Call } from '../call.js';
import { type Expression, firstLine, readExpression } from '../conditions/expression.js';
import type { Budget } from '../patterns/budget.js';
import type { Facts } from './facts.js';

/** The calls that a file is about. */
export interface Scope {
  /** Agents' names in lower case. Empty means all. */
  readonly roles: readonly string[];
  readonly when?: Expression;
}

export const EVERY_CALL: Scope = { roles: [] };

/** In doubt, a file's rules apply and its exceptions do not. */
export type Coverage = { readonly covers: 'yes' } | { readonly covers: 'no' | 'in doubt'; readonly why: string };

const COVERED: Coverage = { covers: 'yes' };

export function readCondition(source: string): Expression {
  let condition: Expression;
  try {
    condition = readExpression(source);
  } catch (cause) {
    throw new Error(`"${source}" is not a CEL condition that can be decided: ${firstLine(cause)}`, { cause });
  }
  const { type } = condition;
  if (type !== 'bool' && type !== 'dyn') throw new Error(`"${source}" gives a ${type}, and not true or false.`);
  return condition;
}

function holds(condition: Expression, facts: Facts, budget: Budget): boolean {
  const result = condition.valueFor(facts, budget);
  if (typeof result !== 'boolean') throw new Error('it gave neither true nor false');
  return result;
}

/** An agent with no name could be any of them. */
export const mayHaveRole = (roles: readonly string[], { agent }: Call): boolean =>
  roles.length === 0 || !agent || roles.some((role) => role.toLowerCase() === agent.toLowerCase());

export function coverage({ roles, when }: Scope, facts: Facts, budget: Budget): Coverage {
  const { call } = facts;
  if (!mayHaveRole(roles, call)) return { covers: 'no', why: `The file is only for ${roles.join(', ')}.` };
  try {
    if (when && !holds(when, facts, budget)) return { covers: 'no', why: `The condition "${when.source}" is false.` };
  } catch (error) {
    const why = `The condition "${when?.source}" could not be decided (${firstLine(error)}), so the rule applies.`;
    return { covers: 'in doubt', why };
  }
  return roles.length > 0 && !call.agent ? { covers: 'in doubt', why: '' } : COVERED;
}
