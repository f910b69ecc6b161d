import { compilePolicy } from '../../src/policy/compile.js';
import { emptyHistory } from '../../src/policy/history.js';
import { loadSops, loadSopsOrThrow } from '../../src/policy/sop-folder.js';
import { scratch } from '../support/cli.js';

export const sop = (...lines) => ['---', ...lines, '---', 'Prose.', ''].join('\n');

export const call = (tool, input = {}, rest = {}) => ({
  server: null,
  tool,
  input,
  agent: null,
  harness: 'generic',
  proposedAt: 1000,
  ...rest,
});

export const shell = (command, rest) => call('shell', { command }, rest);

export const compiled = (local, baseline = false) => compilePolicy({ local, baseline });

/** A policy from files by name, which must have no errors. */
export const policyOfFiles = (files, baseline) => compiled(loadSopsOrThrow(scratch(files)), baseline);

/** A policy from the front matter of one file, `rules.md`. */
export const policyOf = (...lines) => policyOfFiles({ 'rules.md': sop(...lines) });

export const remotePolicy = (...rules) =>
  compilePolicy({
    local: loadSops(undefined),
    remote: rules.map((rule, index) => ({
      id: `r${index}`,
      effect: 'block',
      toolPattern: '.*',
      reason: 'No.',
      ...rule,
    })),
    baseline: false,
  });

export const matches = (policy, one, history = emptyHistory()) => policy.match(one, JSON.stringify(one.input), history);

/** The strongest effect that is enforced on a call, or `allow`. */
export function outcome(policy, one, history) {
  const effects = matches(policy, one, history).flatMap((match) => (match.shadow ? [] : match.effect));
  return ['block', 'hold', 'warn'].find((effect) => effects.includes(effect)) ?? 'allow';
}
