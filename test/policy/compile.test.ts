import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { emptyHistory } from '../../src/policy/history.js';
import { lintSops } from '../../src/policy/lint.js';
import { loadSops } from '../../src/policy/sop-folder.js';
import { ROOT } from '../support/cli.js';
import { call, compiled, matches, outcome, policyOf, policyOfFiles, shell, sop } from './support.js';

describe('the example rules', () => {
  const local = loadSops(join(ROOT, 'fixtures/sops'));
  const policy = compiled(local, true);

  it('load with nothing to report', () => {
    expect([...local.problems, ...lintSops(local)]).toEqual([]);
  });

  it.each(['git push', 'git -C /repo push', 'cd /repo && git push'])('field report 13: catch %s', (command) => {
    expect(matches(policy, shell(command))).toMatchObject([{ ruleId: 'no-push.deny_commands', effect: 'block' }]);
  });

  it('explain each rule, and come to the same matches as the index', () => {
    const calls = [shell('kubectl apply -f a'), shell('$X'), shell('npm publish'), shell('rm -rf /'), call('refund')];
    for (const one of calls) {
      const explanations = policy.explain(one, emptyHistory());
      expect(explanations.map(({ rule }) => rule)).toEqual(policy.rules);
      expect(explanations.flatMap(({ match }) => match ?? [])).toEqual(matches(policy, one));
      expect(matches(policy, one)).not.toEqual([]);
    }
  });
});

it('explains why a rule did not match', () => {
  const policy = policyOfFiles({
    'a.md': sop('title: BLOCK:shell WHERE git push', 'deny_tools: pay', 'review_before: shell', 'allow_commands: git'),
    'b.md': sop('deny_tools: shell', 'when: server == "ops"'),
  });
  expect(policy.explain(shell('git -C /repo push'), emptyHistory()).map(({ why }) => why)).toEqual([
    'The arguments do not match /git push/.',
    'The tool is not pay.',
    expect.stringMatching(/lifted by allow_commands at .*a\.md:5/),
    'The command line can be read.',
    'The condition "server == "ops"" is false.',
  ]);
});

describe('the baseline', () => {
  const policy = policyOfFiles({}, true);

  it.each([shell('eval "$(ssh-agent -s)"'), shell('$CC main.c'), call('python', { script: 'print("a")\nif x: (' })])(
    'passes a line that it cannot read: %j',
    (one) => expect(matches(policy, one)).toEqual([]),
  );

  it('needs no history, and marks its rules', () => {
    expect(policy.usesHistory).toBe(false);
    expect(new Set(policy.rules.map(({ baseline }) => baseline))).toEqual(new Set([true]));
  });

  it('is not lifted by a list of allowed commands', () => {
    const lenient = policyOfFiles({ 'a.md': sop('review_before: shell', 'allow_commands: cat') }, true);
    expect(outcome(lenient, shell('cat ~/.ssh/id_rsa'))).toBe('hold');
  });
});

it('has a different hash for each change that could change a verdict', () => {
  const changes = [
    '',
    'deny_tools: b',
    'mode: shadow',
    'roles: a',
    'when: true',
    'reason: No',
    'id: x',
    'risk_tier: HIGH',
  ];
  const hashes = changes.map((line) => policyOf('closed_lanes: irreversible', line).hash);
  expect(new Set(hashes).size).toBe(changes.length);
});
