import { describe, expect, it } from '@jest/globals';
import { call, outcome, policyOf, shell } from '../support.js';

/** A case is a shell line, or a tool with its input. */
export const callOf = (written) => (typeof written === 'string' ? shell(written) : call(...written));

/** One test for each case, grouped by the outcome that a file with these lines must give it. */
export function underRules(lines, casesByOutcome) {
  describe(`under ${lines.join('; ')}`, () => {
    let policy;
    for (const [expected, cases] of Object.entries(casesByOutcome)) {
      it.each((cases as unknown[]).map((one) => [one]))(`${expected}: %j`, (written) => {
        policy ??= policyOf(...lines);
        expect(outcome(policy, callOf(written))).toBe(expected);
      });
    }
  });
}

export const patchOf = (...lines) => ['*** Begin Patch', ...lines, '*** End Patch', ''].join('\n');
