import { Environment } from '@marcbachmann/cel-js';
import { messageOf } from '../../util/errors.js';
import type { Call } from '../call.js';
import type { Budget } from '../patterns/budget.js';

/** The functions that can take more than linear time. */
const MAY_BE_SLOW = /\b(?:matches|all|exists|exists_one|map|filter)\s*\(/;

let environment: Environment | undefined;

export interface Condition {
  readonly source: string;
  /** Throws if the expression fails on this call. */
  holds(call: Call, budget: Budget): boolean;
}

/** The calls that a file is about. */
export interface Scope {
  /** Agents' names in lower case. Empty means all. */
  readonly roles: readonly string[];
  readonly when?: Condition;
}

export const EVERY_CALL: Scope = { roles: [] };

/** In doubt, a file's rules apply and its exceptions do not. */
export type Coverage = { readonly covers: 'yes' } | { readonly covers: 'no' | 'in doubt'; readonly why: string };

const COVERED: Coverage = { covers: 'yes' };

const firstLine = (error: unknown): string => messageOf(error).split('\n', 1).join('').slice(0, 200);

export function readCondition(source: string): Condition {
  environment ??= new Environment({ homogeneousAggregateLiterals: false })
    .registerVariable('tool', 'string')
    .registerVariable('server', 'dyn')
    .registerVariable('agent', 'dyn')
    .registerVariable('input', 'map');
  const { valid, type = '', error } = environment.check(source);
  if (!valid)
    throw new Error(`"${source}" is not a CEL condition on tool, server, agent and input: ${firstLine(error)}`);
  if (type !== 'bool' && type !== 'dyn') throw new Error(`"${source}" gives a ${type}, and not true or false.`);
  const evaluate = environment.parse(source);
  const slow = MAY_BE_SLOW.test(source);
  return {
    source,
    holds({ tool, server, agent, input }, budget) {
      // The library takes an object with a `constructor` field for an instance of some class.
      const job = (): unknown => evaluate({ tool, server, agent, input: new Map(Object.entries(input)) });
      const result = slow ? budget.run(job) : job();
      if (typeof result !== 'boolean') throw new Error('it gave neither true nor false');
      return result;
    },
  };
}

/** An agent with no name could be any of them. */
export const mayHaveRole = (roles: readonly string[], { agent }: Call): boolean =>
  roles.length === 0 || !agent || roles.some((role) => role.toLowerCase() === agent.toLowerCase());

export function coverage({ roles, when }: Scope, call: Call, budget: Budget): Coverage {
  if (!mayHaveRole(roles, call)) return { covers: 'no', why: `The file is only for ${roles.join(', ')}.` };
  try {
    if (when && !when.holds(call, budget)) return { covers: 'no', why: `The condition "${when.source}" is false.` };
  } catch (error) {
    const why = `The condition "${when?.source}" could not be decided (${firstLine(error)}), so the rule applies.`;
    return { covers: 'in doubt', why };
  }
  return roles.length > 0 && !call.agent ? { covers: 'in doubt', why: '' } : COVERED;
}
