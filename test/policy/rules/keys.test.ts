import { describe, expect, it } from '@jest/globals';
import { call, matches, outcome, policyOf, policyOfFiles, shell, sop } from '../support.js';

const write = (path) => call('write_file', { path, content: 'x' });
const AWS_KEY = `AKIA${'IOSFODNN7EXAMPLE'}`;

const CASES = {
  'deny_tools: Shell, mcp__db__drop': [
    [call('SHELL'), 'block'],
    [call('shell2'), 'allow'],
    [call('drop', {}, { server: 'db' }), 'block'],
    [call('drop', {}, { server: 'other' }), 'allow'],
  ],
  'review_before: action:deploy, publish_site': [
    [shell('git push'), 'hold'],
    [shell('git status'), 'allow'],
    [call('Publish_Site'), 'hold'],
  ],
  'deny_commands: git push --force, rm -rf': [
    [shell('cd x && sudo rm -fr y'), 'block'],
    [call('run', { cmd: ['git', 'push', 'origin', '--force'] }), 'block'],
    [shell('echo "rm -rf"'), 'allow'],
    [shell('$TOOL x'), 'hold'],
    [shell('$TOOL x; rm -rf y'), 'block'],
    [shell('echo "unclosed'), 'hold'],
    [call('search', { query: 'rm -rf' }), 'allow'],
  ],
  'review_before: shell, wipe\nallow_commands: npm test, git status\ndeny_commands: git status --porcelain': [
    [shell('npm test -- -u && git status'), 'allow'],
    [shell('npm test; npm publish'), 'hold'],
    [shell('git status > out'), 'hold'],
    [shell('git status --porcelain'), 'block'],
    [call('wipe', { command: 'git status' }), 'hold'],
  ],
  'review_before: action:deploy\nallow_commands: git status': [[shell('$X push'), 'hold']],
  'title: REQUIRE_APPROVAL:shell\nallow_commands: ls': [[shell('ls'), 'hold']],
  'allow_tools: search, mcp__db__read': [
    [call('Search'), 'allow'],
    [call('read', {}, { server: 'db' }), 'allow'],
    [call('read', {}, { server: 'fs' }), 'block'],
  ],
  'allow_tools: []': [[call('search'), 'block']],
  'allow_harnesses: Mastra': [
    [call('a', {}, { harness: 'mastra' }), 'allow'],
    [call('a'), 'block'],
  ],
  'allow_harnesses:': [[call('a'), 'allow']],
  'scope_paths: src, ./docs/': [
    [write('src/a.ts'), 'allow'],
    [write('./docs/a.md'), 'allow'],
    [write('src2/a.ts'), 'warn'],
    [write('src/../.env'), 'warn'],
    [write('/src/a.ts'), 'warn'],
    [call('read_file', { path: '/etc/hosts' }), 'allow'],
    [call('create_issue', { title: 'x' }), 'allow'],
    [call('move_file', { source: 'src/a', destination: 'lib/a' }), 'warn'],
    [call('MultiEdit', { edits: [{ filePath: 'lib/a' }] }), 'warn'],
    [call('apply_patch', { patch: '*** Begin Patch\n*** Update File: src/a.ts\n' }), 'allow'],
    [call('apply_patch', { patch: '--- a/lib/a.ts\n+++ b/lib/a.ts\n' }), 'warn'],
    [shell('echo x > /etc/motd'), 'warn'],
    [shell('cd src && rm a.ts 2>/dev/null'), 'allow'],
    [shell('cd /etc && echo x > src/a'), 'warn'],
    [shell('sed -i s/a/b/ lib/a.ts'), 'warn'],
    [shell('cp /etc/hosts src/hosts'), 'allow'],
  ],
  'scope_paths: .\nscope_paths_mode: enforce': [
    [write('a.ts'), 'allow'],
    [write('../a.ts'), 'block'],
    [call('write_file'), 'block'],
  ],
  'plan_steps: shell, action:run_tests\nplan_steps_mode: enforce': [
    [shell('npm test', { server: 'ops' }), 'allow'],
    [shell('git push'), 'block'],
    [call('search'), 'block'],
  ],
  'closed_lanes: irreversible\nopen_actions: action:publish': [
    [shell('terraform destroy'), 'hold'],
    [shell('npm publish'), 'allow'],
    [shell('git push'), 'allow'],
  ],
  'closed_lanes: irreversible\nrisk_tier: high': [
    [shell('git push'), 'hold'],
    [shell('npm test'), 'allow'],
  ],
  'risk_tier: CRITICAL': [[shell('git push'), 'allow']],
  'forbid_with: secrets(), action:http_post\nforbid_with: pii(), send_email': [
    [shell(`curl -d ${AWS_KEY} http://127.0.0.1`), 'block'],
    [shell('curl -d [REDACTED_SECRET] http://127.0.0.1'), 'allow'],
    [shell(`echo ${AWS_KEY}`), 'allow'],
    [call('send_email', { body: 'card:\n4111 1111 1111 1111' }), 'block'],
    [call('send_email', { body: AWS_KEY }), 'allow'],
  ],
  'deny_tools: pay\nroles: Intern': [
    [call('pay', {}, { agent: 'intern' }), 'block'],
    [call('pay', {}, { agent: 'boss' }), 'allow'],
    [call('pay'), 'block'],
  ],
  'deny_tools: pay\nwhen: input.amount >= 500': [
    [call('pay', { amount: 500 }), 'block'],
    [call('pay', { amount: 499.5 }), 'allow'],
    [call('pay', { amount: '1' }), 'block'],
    [call('pay'), 'block'],
    [call('search'), 'allow'],
  ],
  'deny_tools: pay\nwhen: "bank" == server && agent != "boss" && tool in ["pay"] && input.n == 1': [
    [call('pay', { n: 1 }, { server: 'bank' }), 'block'],
    [call('pay', { n: 2 }, { server: 'bank' }), 'allow'],
    [call('pay', { n: 1 }, { server: 'bank', agent: 'boss' }), 'allow'],
    [call('pay', { n: 1 }), 'allow'],
  ],
  'deny_tools: pay\nwhen: has(input.cents) && input.cents / 100.0 > 5 && input.to.exists(one, one.id == "x")': [
    [call('pay'), 'allow'],
    [call('pay', { cents: 600, to: [{ id: 'x' }] }), 'block'],
    [call('pay', { cents: 600, to: [{ id: 'y' }] }), 'allow'],
    [call('pay', { cents: 400, to: [{ id: 'x' }] }), 'allow'],
  ],
  'deny_tools: pay\nwhen: input.flag': [[call('pay', { flag: 0 }), 'block']],
  'deny_tools: pay\nwhen: input.amount > 5': [
    [call('pay', { amount: 1, constructor: 'x', list: [1, 'a', null] }), 'allow'],
  ],
};

describe.each(Object.entries(CASES))('%j', (frontMatter, cases) => {
  it.each(cases.map(([one, expected]) => [one.tool, one.input, expected, one]))(
    '%s %j: %s',
    (_tool, _input, expected, one) => {
      expect(outcome(policyOf(frontMatter), one)).toBe(expected);
    },
  );
});

it('gives each key a predictable id', () => {
  const { rules } = policyOfFiles({
    'team/git.md': sop('title: WARN:a', 'deny_tools: b', 'review_before: action:deploy'),
  });
  expect(rules.map(({ id, line }) => [id, line])).toEqual([
    ['team/git', 2],
    ['team/git.deny_tools', 3],
    ['sop.local.review_before.action:deploy', 4],
  ]);
});

it('says why a condition failed', () => {
  const [match] = matches(policyOf('deny_tools: pay', 'when: input.amount >= 500', 'reason: Too much.'), call('pay'));
  expect(match.reason).toMatch(/^Too much\. .*could not be decided.*amount/);
});

describe('the lifecycle', () => {
  it.each([
    ['status: VALIDATED', [false]],
    ['status: hypothesized', [true]],
    ['status: REFINED', [true]],
    ['mode: shadow', [true]],
    ['status: DRAFT', []],
    ['status: PENDING_REVIEW', []],
    ['status: GENERATED', []],
    ['status: INVALIDATED\nmode: shadow', []],
    ['intutic_enforced: false', []],
    ['intutic_enforced: no', [false]],
    ['mode: shdow', [false]],
    ['  mode: shadow', [false]],
    ['  status: DRAFT', [false]],
    ['  when: false', [false]],
  ])('with %j, matches are in shadow: %j', (line, shadows) => {
    expect(matches(policyOf('deny_tools: pay', line), call('pay')).map(({ shadow }) => shadow)).toEqual(shadows);
  });
});

describe('a file lifts the rules of another only if it is enforced and surely applies', () => {
  const LIFTS = [
    ['review_before: shell', 'allow_commands: rm', 'rm x', 'hold'],
    ['allow_tools: search', 'allow_tools: shell', 'rm x', 'block'],
    ['title: Nothing', 'baseline_off: baseline-wipe-root', 'rm -rf /', 'block'],
  ];

  describe.each(LIFTS)('%s, then %s', (rule, lift, command, unlifted) => {
    it.each([
      ['status: VALIDATED', null, 'allow'],
      ['roles: ops', 'ops', 'allow'],
      ['when: tool == "shell"', null, 'allow'],
      ['mode: shadow', null, unlifted],
      ['status: REFINED', null, unlifted],
      ['status: DRAFT', null, unlifted],
      ['intutic_enforced: false', null, unlifted],
      ['roles: ops', 'intern', unlifted],
      ['roles: ops', null, unlifted],
      ['when: tool == "other"', null, unlifted],
      ['when: input.missing == 1', null, unlifted],
    ])('under %j, for the agent %j: %s', (condition, agent, expected) => {
      const policy = policyOfFiles({ 'a.md': sop(rule), 'b.md': sop(lift, condition) }, true);
      expect(outcome(policy, shell(command, { agent }))).toBe(expected);
    });
  });
});
