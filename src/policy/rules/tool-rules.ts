import { toolStep } from '../history.js';
import { type Check, hit, miss } from './check.js';
import type { Facts } from './facts.js';
import { readTool, toolsWith } from './tokens.js';

export function denyTool(text: string): Check {
  const denied = hit(`The tool ${text} is not allowed. Do the work without it.`);
  return { effect: 'block', tools: toolsWith(readTool(text)), byNameAlone: true, test: () => denied };
}

/** Denies what this list does not name, and excuses what it does name from every other list. */
export function allowTools(tools: readonly string[]): Check {
  const listed = new Set(tools);
  const covers = ({ call }: Facts): boolean => toolStep(call).some((name) => listed.has(name));
  const named = miss('The tool is on the list.');
  return {
    effect: 'block',
    byNameAlone: true,
    otherTokens: tools,
    excuses: { from: ['allow_tools'], covers },
    test: (facts) =>
      covers(facts)
        ? named
        : hit(`The tool ${facts.call.tool} is on no list of allowed tools. Do the work without it.`),
  };
}

export const allowHarnesses = (harnesses: readonly string[]): Check => ({
  effect: 'block',
  test: ({ call: { harness } }) =>
    harnesses.includes(harness.toLowerCase())
      ? miss(`The harness ${harness} is on the list.`)
      : hit(`No tool may be used from the harness ${harness}, only from ${harnesses.join(' or ')}.`),
});
