import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { storeWith, verdict } from '../journal/store/support.js';
import { cli, jsonLines, ROOT, scratch } from '../support/cli.js';

const EXAMPLES = join(ROOT, 'fixtures/sops');
const sop = (...lines) => `---\n${lines.join('\n')}\n---\n`;
const NO_PUSH = { 'no-push.md': sop('deny_commands: git push', 'reason: No.') };

/** Runs in a new folder that has the files in `.intutic/sops`. */
function policy(args, files = {}, options = {}) {
  const placed = Object.entries(files).map(([name, text]) => [`.intutic/sops/${name}`, text]);
  return cli(['policy', ...args], { cwd: scratch(Object.fromEntries(placed)), ...options });
}

describe('check', () => {
  it('says one line on success', async () => {
    expect(await policy(['check', EXAMPLES])).toEqual({
      code: 0,
      stdout: 'OK: 4 rules enforced, 2 in shadow.\n',
      stderr: '',
    });
  });

  it('gives every error with its file and line', async () => {
    const { code, stdout } = await policy(['check'], {
      'a.md': sop('id: a', 'deny_tool: shell'),
      'b.md': sop('max_calls: shell <= many'),
    });
    expect([code, ...stdout.split('\n')]).toEqual([
      1,
      '.intutic/sops/a.md:3: error: Unknown key "deny_tool". Did you mean "deny_tools"?',
      expect.stringContaining('.intutic/sops/b.md:2: error: max_calls:'),
      '2 errors, 0 warnings.',
      '',
    ]);
  });

  it('warns of a rule that can never match, and fails on that only when strict', async () => {
    const files = { 'a.md': sop('title: BLOCK:rm -rf:No.') };
    const stdout = expect.stringContaining('a.md:2: warning: This rule can never match');
    expect(await policy(['check'], files)).toMatchObject({ code: 0, stdout });
    expect(await policy(['check', '--strict'], files)).toMatchObject({ code: 1, stdout });
  });
});

describe('test', () => {
  it('passes the example rules, and reaches each of them', async () => {
    const { code, stdout } = await policy(['test', '--sops', EXAMPLES, '--strict', '--json']);
    expect([code, jsonLines(stdout).at(-1)]).toMatchObject([0, { passed: 16, failed: 0, unreached: 0 }]);
  });

  it('exits 2 on a miss, and lists what no example reaches', async () => {
    const files = {
      ...NO_PUSH,
      'b.md': sop('deny_tools: wipe'),
      'a.test.yaml': '\n- command: git push\n  expect: allow',
    };
    const { code, stdout } = await policy(['test'], files);
    expect([code, ...stdout.split('\n')]).toEqual([
      2,
      '.intutic/sops/a.test.yaml:2: FAIL: git push',
      '  Expected allow, but got deny.',
      '  [no-push.deny_commands] No.',
      'No example reaches 1 rule:',
      '  .intutic/sops/b.md:2  deny_tools: wipe',
      '0 examples passed, 1 failed.',
      '',
    ]);
  });

  it('has the baseline unless told not to', async () => {
    const files = { 'a.test.yaml': '- { command: rm -rf /, expect: deny }' };
    expect((await policy(['test'], files)).code).toBe(0);
    expect((await policy(['test', '--no-baseline'], files)).code).toBe(2);
  });
});

describe('explain', () => {
  const explain = async (args, files, options) =>
    JSON.parse((await policy(['explain', '--json', ...args], files, options)).stdout);

  it.each(['git -C /repo push', 'cd /repo && git push'])('shows the example rules catching %s', async (line) => {
    const { decision, rules } = await explain(['--sops', EXAMPLES, '-c', line]);
    expect(decision).toBe('deny');
    expect(rules.filter(({ decided }) => decided)).toMatchObject([{ text: 'deny_commands: git push', line: 3 }]);
  });

  it('shows that a pattern searches the whole input, and why it misses another spelling', async () => {
    const files = { 'a.md': sop('title: BLOCK:shell WHERE git\\s+push:No.') };
    expect((await explain(['-c', 'cd /repo && git push'], files)).decision).toBe('deny');
    const { stdout } = await policy(['explain', '-c', 'git -C /repo push'], files);
    expect(stdout).toMatch(/^ALLOW\n.*Did not match:\n {2}a .*The arguments do not match \/git\\s\+push\//s);
  });

  it('prints the effects, and says which cannot be known', async () => {
    const line = 'psql -h db.test -c "DELETE FROM t" > out.txt; cat $FILE';
    const { effects } = await explain(['-c', line], {});
    expect(effects).toMatchObject({
      writes: ['out.txt'],
      hosts: ['db.test'],
      sql: [{ text: 'DELETE FROM t', kinds: ['write', 'unbounded'] }],
    });
    expect(effects.unknown).toEqual({ reads: 'a path in it is computed at run time' });
    expect((await policy(['explain', '-c', line], {})).stdout).toMatch(
      /Effects:\n.*sql +\(write, unbounded\) DELETE FROM t/s,
    );
  });

  it('gives the reason of every file that holds a call', async () => {
    const files = {
      'large.md': sop('review_before: refund', 'when: input.amount > 500', 'reason: A lead signs off.'),
      'very-large.md': sop('review_before: refund', 'when: input.amount > 5000', 'reason: Finance signs off.'),
    };
    expect((await explain(['refund', '{"amount":600}'], files)).reason).toBe('A lead signs off.');
    expect(await explain(['refund', '{"amount":6000}'], files)).toMatchObject({
      rule_id: 'sop.local.review_before.refund',
      reason: 'A lead signs off. Also held by very-large.md: Finance signs off.',
    });
  });

  it('marks the rule that decided among those that matched', async () => {
    const files = { 'a.md': sop('review_before: pay'), 'b.md': sop('deny_tools: mcp__bank__pay', 'when: input.n > 1') };
    const { rules } = await explain(['pay', '-', '--server', 'bank', '--no-baseline'], files, { stdin: '{"n":2}' });
    expect(rules).toMatchObject([
      { matched: true, decided: false },
      { matched: true, decided: true },
    ]);
  });

  it('shows a baseline rule that was lifted, though it hides those that are beside the point', async () => {
    const files = { 'a.md': sop('baseline_off: baseline-wipe-root', 'roles: ci') };
    const { stdout } = await policy(['explain', '-c', 'rm -rf /', '--agent', 'ci'], files);
    expect(stdout).toMatch(/^ALLOW\n.*baseline-wipe-root.*lifted by baseline_off/s);
    expect(stdout).not.toContain('baseline-wipe-disk');
  });

  it('takes an agent, earlier calls and a draft', async () => {
    const files = { 'a.md': sop('status: DRAFT', 'roles: ci', 'max_calls: pay <= 2') };
    const args = ['pay', '--enforce', 'a', '--after', 'tool: pay', '--after', '{"tool":"pay"}', '--agent'];
    expect((await explain([...args, 'ci'], files)).decision).toBe('deny');
    expect((await explain([...args, 'dev'], files)).decision).toBe('allow');
  });
});

describe('backtest', () => {
  const recording = (name) => join(ROOT, 'fixtures/recordings', name);
  const push = verdict({ input: { command: 'git push \u001b[2J' }, masked: true });

  it('lists changes by rule, and draws a bar only when asked', async () => {
    const env = { BRIDGE_STORE: await storeWith([verdict(), push, { ...push, event: 'observed', masked: undefined }]) };
    const { code, stdout, stderr } = await policy(['backtest'], NO_PUSH, { env });
    const line = `  ${push.at}  DENY   s1  ops/shell {"command":"git push \\u001b[2J"}  [no-push.deny_commands] No.`;
    expect([code, stderr, ...stdout.split('\n')]).toEqual([
      0,
      '',
      'no-push.deny_commands: allow -> deny, 1 call',
      `${line}  (unsure: masked)`,
      'no-push.deny_commands: would deny 1 call that ran with no pause',
      line,
      '',
      '1 of 2 verdicts would change, compared with the recorded verdicts.',
      expect.stringMatching(/^1 of 1 call that ran with no pause would be denied or held\./),
      'Masking hid arguments, so the result is unsure for 1 changed call and 0 unchanged calls.',
      '',
    ]);
    expect(await policy(['backtest', '--progress'], NO_PUSH, { env })).toMatchObject({
      stdout,
      stderr: expect.stringMatching(/^\r\[#{10}-{20}\] 33% {2}1 call\r/),
    });
    expect(await policy(['backtest', '--session', 'other'], NO_PUSH, { env })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('There are no calls to backtest on'),
    });
  });

  it('compares recordings with the rules in force', async () => {
    const inForce = { 'old.md': sop('deny_commands: rm -rf') };
    const candidate = scratch({ 'new.md': sop('deny_commands: ls') });
    const args = ['backtest', '--json', '--sops', candidate, recording('parallel-calls.sse')];
    expect(jsonLines((await policy(args, inForce)).stdout)).toMatchObject([
      { rule: 'new.deny_commands', from: 'allow', to: 'deny' },
      { rule: 'old.deny_commands', from: 'deny', to: 'allow' },
      { verdicts: 3, changed: 2 },
    ]);
  });

  it('compares them with no rules when the candidate is in force, and takes no credit for an unreadable call', async () => {
    const files = ['chained-pauses.session-events.json', 'malformed-arguments.sse', 'never-paused.sse'].map(recording);
    const rules = { 'a.md': sop('forbid_after: shell -> shell'), 'b.md': sop('title: BLOCK:.* WHERE /dev/sdb:No.') };
    expect(jsonLines((await policy(['backtest', '--json', ...files], rules)).stdout)).toMatchObject([
      { rule: 'a.forbid_after', input: { command: 'systemctl restart app' } },
      { rule: 'b', from: 'observed' },
      { compared_with: 'no rules at all', verdicts: 3, changed: 1, observed: 2, refused: 1 },
    ]);
  });
});

it.each([
  [['check'], {}, 'There is no rules folder'],
  [['check', 'missing'], NO_PUSH, 'does not exist'],
  [['test'], NO_PUSH, 'There are no examples'],
  [['test'], { ...NO_PUSH, 'a.test.yaml': '- command: ls\n  expected: allow' }, 'a.test.yaml:2: expected: Unknown'],
  [['test'], { 'a.md': sop('deny_tool: x') }, 'a.md:2: Unknown key'],
  [['explain'], NO_PUSH, 'Name the call'],
  [['explain', 'git push'], NO_PUSH, 'For a shell line, use --command'],
  [['explain', 'pay', '{amount:5}'], NO_PUSH, 'must be a JSON object'],
  [['backtest', '--enforce', 'no-psh'], NO_PUSH, 'Did you mean "no-push"?'],
  [['backtest'], NO_PUSH, 'There is no journal'],
])('refuses %j with the cause', async (args, files, message) => {
  const result = await policy(args, files);
  expect(result).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining(message) });
  expect(result.stderr).not.toMatch(/^ +at /m);
});
