import { messageOf } from '../../util/errors.js';
import { Pattern } from '../patterns/pattern.js';
import { whyNeverInJson } from '../patterns/unmatchable.js';
import type { Effect, PatternRule } from '../policy.js';
import { BrokenRule, type Check, hit, miss, type ToolFilter } from './check.js';
import { toolsMentionedIn } from './tokens.js';

const CONSEQUENCES: Record<Effect, string> = {
  block: 'is not allowed',
  hold: "needs a person's approval",
  warn: 'is flagged',
};

/** A rule from a title or from the control plane. Throws if a pattern is broken. */
export function patternRule({ effect, toolPattern, argPattern, reason }: Omit<PatternRule, 'id'>): Check {
  const compile = (part: string, source: string, affected: () => ToolFilter): Pattern => {
    try {
      return new Pattern(source);
    } catch (error) {
      const message = `The ${part} pattern "${source}" is not a regex: ${messageOf(error)}.`;
      throw effect === 'warn' ? new Error(message) : new BrokenRule(message, affected());
    }
  };
  const tools = toolsMatching(compile('tool', toolPattern, () => toolsMentionedIn(toolPattern)));
  const args = argPattern ? compile('argument', argPattern, () => tools) : undefined;
  const matched = hit(`A call to this tool${args ? ` that matches /${args.source}/` : ''} ${CONSEQUENCES[effect]}.`);
  const missed = miss(`The arguments do not match /${argPattern}/.`);
  return {
    effect,
    ...(reason && { reason }),
    tools,
    patterns: { toolPattern, argPattern },
    byNameAlone: !args,
    literals: args?.literals ?? [],
    neverApplies: () =>
      tools.literals.some((anyOf) => anyOf.every((literal) => /\s/.test(literal)))
        ? 'its tool pattern holds a space, and tool names do not. Put " WHERE " before a pattern for the arguments'
        : args && whyNeverInJson(args.source),
    test: ({ json, decoded }, budget) =>
      !args ||
      args.test(json, budget) ||
      (effect !== 'warn' && decoded !== undefined && args.test(decoded, budget, true))
        ? matched
        : missed,
  };
}

const toolsMatching = (pattern: Pattern): ToolFilter => ({
  description: `a match for /${pattern.source}/`,
  pattern: pattern.source,
  literals: pattern.literals.map((anyOf) => anyOf.map((literal) => literal.toLowerCase())),
  test: (name, budget) => pattern.test(name, budget),
});
