import { describe, expect, it } from '@jest/globals';
import { call, matches, outcome, policyOf, policyOfFiles, remotePolicy, shell, sop } from '../support.js';

const { raw } = String;

describe('a title', () => {
  it.each([
    ['BLOCK:^shell$', 'ls', 'block', 'A call to this tool is not allowed.'],
    ['REQUIRE_APPROVAL:shell:Ask: always', 'ls', 'hold', 'Ask: always'],
    ['WARN: ^shell$ WHERE ls: Noted', 'ls', 'warn', 'Noted'],
    [raw`BLOCK:^shell$ WHERE kubectl\s+apply(?!.*@sha256:):pin it`, 'kubectl apply -f a', 'block', 'pin it'],
    [raw`BLOCK:shell WHERE nginx\:latest:No tags`, 'run nginx:latest', 'block', 'No tags'],
    ['BLOCK:^(?:shell|bash)$ WHERE a[:(]b:Why', 'a:b', 'block', 'Why'],
    ['BLOCK:shell:No DELETE without WHERE here', 'ls', 'block', 'No DELETE without WHERE here'],
    ['BLOCK:shell WHERE echo #1:See ticket #4', 'echo #1', 'block', 'See ticket #4'],
  ])('%s is a rule', (title, command, effect, reason) => {
    expect(matches(policyOfFiles({ 'pin-images.md': sop(`title: ${title}`) }), shell(command))).toEqual([
      { ruleId: 'pin-images', effect, reason, shadow: false },
    ]);
  });

  it('is otherwise only a name', () => {
    expect(policyOf('title: Blocking things').size).toBe(0);
    expect(policyOf('title: Block: risky tools', 'deny_tools: rm').size).toBe(1);
  });

  it("takes its file's id and reason", () => {
    expect(matches(policyOf('id: mine', 'title: BLOCK:shell', 'reason: Use the API.'), shell('ls'))).toMatchObject([
      { ruleId: 'mine', reason: 'Use the API.' },
    ]);
  });
});

describe('a pattern', () => {
  it('is tried on the bare and the qualified name, with case', () => {
    const onOps = shell('ls', { server: 'ops' });
    expect(outcome(remotePolicy({ toolPattern: '^shell$' }), onOps)).toBe('block');
    expect(outcome(remotePolicy({ toolPattern: '^Shell$' }), onOps)).toBe('allow');
    const qualified = remotePolicy({ toolPattern: '^mcp__ops__shell$' });
    expect([onOps, shell('ls', { server: 'dev' }), shell('ls')].map((one) => outcome(qualified, one))).toEqual([
      'block',
      'allow',
      'allow',
    ]);
  });

  it.each([
    [raw`rm\s+-rf`, 'rm\t-rf', 'block'],
    [raw`rm\s+-rf`, 'rm\v-rf', 'block'],
    [raw`\brm\b`, 'ls\nrm', 'block'],
    [raw`DROP\s.*users`, 'DROP\nTABLE\nusers', 'block'],
    ['DROP.*users', 'DROP\u2028users', 'block'],
    [raw`rm\s+-rf`, raw`rm\t-rf`, 'allow'],
    [raw`\sew`, raw`C:\new`, 'allow'],
  ])('%s on %j gives %s', (argPattern, command, expected) => {
    expect(outcome(remotePolicy({ argPattern }), shell(command))).toBe(expected);
  });
});

describe('a broken rule from the control plane', () => {
  it.each(['block', 'hold'])('denies the tools that a %s rule names, and is reported', (effect) => {
    const policy = remotePolicy({ effect, toolPattern: '^shell$', argPattern: '(rm' });
    expect([outcome(policy, shell('ls')), outcome(policy, call('search'))]).toEqual(['block', 'allow']);
    expect(policy.problems).toEqual([expect.stringMatching(/r0.*\(rm.*unterminated group/)]);
  });

  it.each([
    ['^(shell|bash$', ['shell', 'Bash']],
    ['*_delete', ['user_delete']],
    ['^(shells?', ['shell']],
    ['*', ['shell', 'Bash', 'user_delete', 'search']],
    ['(shell|.*', ['shell', 'Bash', 'user_delete', 'search']],
  ])('with the tool pattern %s denies %j', (toolPattern, denied) => {
    const policy = remotePolicy({ toolPattern });
    expect(
      ['shell', 'Bash', 'user_delete', 'search'].filter((tool) => outcome(policy, call(tool)) === 'block'),
    ).toEqual(denied);
  });

  it('is only reported if it is a warning', () => {
    const policy = remotePolicy({ effect: 'warn', argPattern: '(rm' });
    expect(matches(policy, shell('rm'))).toEqual([]);
    expect(policy.problems).toHaveLength(1);
  });
});

describe('hook_rule', () => {
  const policy = policyOf(
    'hook_rule: {"id":"g.1","tools":["Bash"],"argContains":["kubectl","apply"],"argNotContains":["--dry-run"],"reason":"Dry run"}',
    'hook_rule: {"id":"g.2","tools":["pay"],"roles":["Intern"]}',
  );

  it.each([
    [call('Bash', { command: 'kubectl -n a apply' }), ['g.1']],
    [call('bash', { command: 'kubectl apply' }), []],
    [call('Bash', { command: 'kubectl get' }), []],
    [call('Bash', { command: 'kubectl apply', note: '--dry-run' }), []],
    [call('pay', {}, { agent: 'intern' }), ['g.2']],
    [call('pay', {}, { agent: 'boss' }), []],
    [call('pay'), ['g.2']],
  ])('judges call %#', (one, ids) => {
    expect(matches(policy, one).map(({ ruleId }) => ruleId)).toEqual(ids);
  });
});
