import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { inputHash } from '../../src/core/input/hash.js';
import { MAX_SESSIONS } from '../../src/sdk/gate/call.js';
import {
  active,
  Gate,
  GateError,
  install,
  IntuticGateHold,
  IntuticGateRefusal,
  wrapTool,
  wrapTools,
} from '../../src/sdk/gate.js';
import { eventually, scratch } from '../support/cli.js';
import { afterTest, gateWith, outcome, sop } from './support.js';

const SECRET = `ghp_${'a1B2'.repeat(9)}`;

describe('making a gate', () => {
  it('throws when it would enforce nothing, and says what to set', () => {
    expect(() => new Gate({ workspaceId: 'ws_1', repoRoot: scratch() })).toThrow(/INTUTIC_API_KEY.*INTUTIC_SOPS_DIR/);
  });

  it('finds rules through INTUTIC_SOPS_DIR, or above its folder', async () => {
    const root = scratch({
      '.intutic/sops/a.md': sop('deny_tools: a'),
      'app/x': '',
      'more/b.md': sop('deny_tools: b'),
    });
    const nearest = new Gate({ repoRoot: join(root, 'app') });
    process.env.INTUTIC_SOPS_DIR = join(root, 'more');
    const named = new Gate({ repoRoot: root });
    afterTest(() => Promise.all([nearest.close(), named.close()]));
    const calls = [nearest, named].flatMap((gate) => ['a', 'b'].map((tool) => outcome(gate.guard(tool, {}))));
    expect(await Promise.all(calls)).toEqual(['SOP_RULE', 'allowed', 'allowed', 'SOP_RULE']);
  });

  it.each([
    ['a broken rule', () => gateWith('deny_tool: shell'), /rules\.md:2/],
    ['a missing folder', () => new Gate({ sopsDir: join(scratch(), 'none') }), /does not exist/],
    ['allowlistPath', () => gateWith('deny_tools: a', { allowlistPath: 'images.json' }), /image allowlist/],
    [
      "an allowlist that Intutic's gate would obey",
      () => gateWith('deny_tools: a', { repoRoot: scratch({ '.intutic/image-allowlist.json': '{}' }) }),
      /image-allowlist\.json/,
    ],
    [
      'a deadline that no timer can keep',
      () => gateWith('deny_tools: a', { holdTimeoutMs: Infinity }),
      /holdTimeoutMs/,
    ],
  ])('throws on %s', (_, make, message) => {
    expect(make).toThrow(message);
    expect(make).toThrow(GateError);
  });

  it('judges nothing under enforce: false', async () => {
    await expect(new Gate({ enforce: false }).guard('shell', { command: 'rm -rf /' })).resolves.toBeUndefined();
  });

  it('is installed for the process', () => {
    const { gate } = gateWith('deny_tools: a');
    expect(active()).toBeNull();
    install(gate);
    expect(active()).toBe(gate);
  });
});

describe('guard', () => {
  it('resolves to nothing on an allow, and rejects with a refusal that names the rule', async () => {
    const { gate, verdicts } = gateWith('title: BLOCK:^shell$ WHERE kubectl:Ask the platform team');
    await expect(gate.guard('shell', { command: 'ls' })).resolves.toBeUndefined();
    const refusal = await gate.guard('shell', { command: 'kubectl get pods' }).catch((error) => error);
    const reason = `[sop:${verdicts[1].rule_id}] Ask the platform team`;
    expect(refusal).toBeInstanceOf(IntuticGateRefusal);
    expect(refusal).toMatchObject({ code: 'SOP_RULE', reason, message: `[Intutic Governance] BLOCKED: ${reason}` });
  });

  it('applies the baseline, exempts no name, and reads a qualified one', async () => {
    const { gate } = gateWith('deny_tools: read_file');
    expect(await outcome(gate.guard('shell', { command: 'rm -rf /' }))).toBe('SOP_RULE');
    expect(await outcome(gate.guard('read_file', {}))).toBe('SOP_RULE');
    expect(await outcome(gate.guard('mcp__my_ops__read_file', {}))).toBe('SOP_RULE');
  });

  const nested = (depth, wrap) => Array.from({ length: depth }).reduce(wrap, {});
  const circular = { a: {} };
  circular.a.b = circular;
  const revoked = Proxy.revocable({}, {});
  revoked.revoke();
  const throwing = Object.defineProperty({}, 'command', { enumerable: true, get: () => JSON.parse('{') });
  it.each([
    ['circular input', () => circular, 'UNREADABLE_CALL', /themselves/],
    ['null', () => null, 'UNREADABLE_CALL', /not null/],
    ['an array', () => [1], 'UNREADABLE_CALL', /an array/],
    ['a string', () => 'ls', 'UNREADABLE_CALL', /a string/],
    ['a getter that throws', () => throwing, 'UNREADABLE_CALL', /threw/],
    ['a revoked proxy', () => revoked.proxy, 'UNREADABLE_CALL', /threw/],
    ['a huge command', () => ({ command: 'a;'.repeat(200_000) }), 'COMMAND_TOO_LARGE', /256 KiB/],
    ['very deep input', () => ({ command: [nested(100_000, (inner) => [inner])] }), 'COMMAND_TOO_LARGE', /levels/],
    ['input that doubles at each level', () => nested(60, (a) => ({ a, b: a })), 'COMMAND_TOO_LARGE', /1 MiB/],
    ['huge input', () => ({ text: 'x'.repeat(5e6) }), 'COMMAND_TOO_LARGE', /1 MiB/],
  ])('refuses %s with the cause', async (_, input, code, cause) => {
    const { gate, verdicts } = gateWith('deny_tools: a');
    await expect(gate.guard('shell', input())).rejects.toMatchObject({ code, reason: expect.stringMatching(cause) });
    expect(JSON.parse(JSON.stringify(verdicts))).toMatchObject([{ decision: 'deny', code }]);
  });

  it('refuses a call with no name, and any call once closed', async () => {
    const { gate } = gateWith('deny_tools: a');
    expect(await outcome(gate.guard(undefined, {}))).toBe('UNREADABLE_CALL');
    await gate.close();
    expect(await outcome(gate.guard('b', {}))).toBe('GATE_CLOSED');
  });

  it('follows edits, and keeps the last good rules when a file breaks', async () => {
    const { gate, sopsDir, problems } = gateWith('deny_tools: a');
    writeFileSync(join(sopsDir, 'rules.md'), sop('deny_tools: a, b'));
    await eventually(async () => expect(await outcome(gate.guard('b', {}))).toBe('SOP_RULE'));
    writeFileSync(join(sopsDir, 'rules.md'), sop('deny_tool: a'));
    await eventually(() => expect(problems[0].message).toContain('rules.md:2'));
    expect(await outcome(gate.guard('b', {}))).toBe('SOP_RULE');
  });
});

describe('a second name', () => {
  const names = { server: 'ops', alias: 'ops_shell' };

  it.each([
    ['deny_tools: ops_shell', 'SOP_RULE'],
    ['review_before: ops_shell', 'HELD'],
    ['allow_tools: shell', 'allowed'],
    ['allow_tools: ops_shell', 'allowed'],
    ['allow_tools: other', 'SOP_RULE'],
    ['allow_tools: shell\ndeny_tools: ops_shell', 'SOP_RULE'],
  ])('under %s gives %s', async (rule, expected) => {
    expect(await outcome(gateWith(rule).gate.guard('shell', {}, names))).toBe(expected);
  });

  it('is not mixed up with the same tool under no second name', async () => {
    const { gate } = gateWith('deny_tools: ops_shell');
    const outcomes = [
      await outcome(gate.guard('shell', {}, { server: 'ops' })),
      await outcome(gate.guard('shell', {}, names)),
    ];
    expect(outcomes).toEqual(['allowed', 'SOP_RULE']);
  });

  it.each(['shell', 'ops_shell', 'mcp__ops__shell'])('is counted once as %s', async (name) => {
    const { gate } = gateWith(`max_calls: ${name} <= 2`);
    const guard = () => outcome(gate.guard('shell', {}, names));
    expect([await guard(), await guard(), await guard()]).toEqual(['allowed', 'allowed', 'SOP_RULE']);
  });
});

describe('onVerdict', () => {
  it("gets the daemon's shape, masked", async () => {
    const { gate, verdicts } = gateWith('deny_tools: shell');
    const input = { command: `deploy --token ${SECRET}` };
    await outcome(gate.guard('shell', input, { sessionId: 's1', server: 'ops', toolCallId: 'call_1', agent: 'ci' }));
    expect(JSON.stringify(verdicts)).not.toContain(SECRET);
    expect(verdicts).toMatchObject([
      {
        event: 'verdict',
        session_id: 's1',
        turn_id: null,
        tool_call_id: 'call_1',
        agent: 'ci',
        server: 'ops',
        tool: 'shell',
        input: { command: expect.stringContaining('deploy --token [REDACTED') },
        input_hash: expect.not.stringContaining(inputHash(input)),
        keyed_hash: true,
        source: 'library',
        masked: true,
        decision: 'deny',
        code: 'SOP_RULE',
        harnessType: 'generic',
      },
    ]);
  });

  it.each([
    ['throws', () => JSON.parse('{')],
    ['rejects', () => Promise.reject(new Error('full'))],
    ['rewrites the verdict', (verdict) => Object.assign(verdict, { decision: 'allow' }).missing.field],
  ])('changes nothing when it %s', async (_, onVerdict) => {
    const { gate, problems } = gateWith('deny_tools: a', { onVerdict });
    expect([await outcome(gate.guard('a', {})), await outcome(gate.guard('b', {}))]).toEqual(['SOP_RULE', 'allowed']);
    await eventually(() => expect(problems).toMatchObject([{ source: 'callback' }, { source: 'callback' }]));
  });
});

describe('a held call', () => {
  const RULE = 'review_before: refund';

  it('is refused when nobody can be asked', async () => {
    const refusal = await gateWith(RULE)
      .gate.guard('refund', {})
      .catch((error) => error);
    expect(refusal).toBeInstanceOf(IntuticGateHold);
    expect(refusal).toMatchObject({ code: 'HELD', message: expect.stringMatching(/^\[Intutic Governance\] HELD: /) });
  });

  it('runs once a person approves, and both verdicts name one hold', async () => {
    const asked = [];
    const { gate, verdicts } = gateWith(RULE, { onHold: async (hold) => asked.push(hold) === 1 });
    await gate.guard('refund', { amount: 900 });
    const { hold_id } = asked[0];
    expect(asked).toMatchObject([{ tool: 'refund', input: { amount: 900 }, hold_id: expect.stringMatching(/^hold_/) }]);
    expect(verdicts).toMatchObject([
      { decision: 'hold', hold_id },
      { decision: 'allow', code: 'HOLD_APPROVED', settled_by: 'person', hold_id },
    ]);
  });

  it.each([
    ['says no', () => false, 'HOLD_DENIED'],
    ['says something truthy', () => 'no', 'HOLD_DENIED'],
    ['says nothing', async () => undefined, 'HOLD_DENIED'],
    ['throws', () => JSON.parse('{'), 'HOLD_UNAVAILABLE'],
    ['never answers', () => new Promise(() => undefined), 'HOLD_EXPIRED'],
  ])('is refused when onHold %s', async (_, onHold, code) => {
    expect(await outcome(gateWith(RULE, { onHold, holdTimeoutMs: 50 }).gate.guard('refund', {}))).toBe(code);
  });

  it('is refused, and its question withdrawn, when the run is aborted', async () => {
    const run = new AbortController();
    let question;
    const onHold = (_, { signal }) => new Promise(() => ((question = signal), run.abort()));
    const { gate } = gateWith(RULE, { onHold });
    expect(await outcome(gate.guard('refund', {}, { signal: run.signal }))).toBe('HOLD_ABANDONED');
    expect(question.aborted).toBe(true);
  });

  it('is refused if its input changes while the person decides', async () => {
    const input = { order: { amount: 9 } };
    const { gate, verdicts } = gateWith(RULE, { onHold: () => (input.order.amount = 9000) > 0 });
    expect(await outcome(gate.guard('refund', input))).toBe('INPUT_CHANGED');
    expect(verdicts[1]).toMatchObject({ input: { order: { amount: 9 } }, hold_id: verdicts[0].hold_id });
  });

  it('never reaches a person if a rule also blocks it', async () => {
    const { gate } = gateWith(`${RULE}\ndeny_tools: refund`, { onHold: () => true });
    expect(await outcome(gate.guard('refund', {}))).toBe('SOP_RULE');
  });

  it('counts only if it is approved', async () => {
    const answers = [false, true, true];
    const { gate } = gateWith(`${RULE}\nmax_calls: refund <= 1`, { onHold: () => answers.shift() });
    const guard = () => outcome(gate.guard('refund', { order: answers.length }));
    expect([await guard(), await guard(), await guard()]).toEqual(['HOLD_DENIED', 'allowed', 'SOP_RULE']);
  });
});

describe('order and count rules', () => {
  it('let two of three parallel calls through', async () => {
    const { gate } = gateWith('max_calls: send <= 2');
    const outcomes = await Promise.all([1, 2, 3].map((n) => outcome(gate.guard('send', { n }))));
    expect(outcomes).toEqual(['allowed', 'allowed', 'SOP_RULE']);
  });

  it('keep sessions apart, and forget the idlest but never the one with no id', async () => {
    const { gate } = gateWith('max_calls: send <= 1', { onVerdict: undefined });
    const send = (sessionId?) => outcome(gate.guard('send', {}, { sessionId }));
    expect([await send(), await send('a'), await send('a')]).toEqual(['allowed', 'allowed', 'SOP_RULE']);
    for (let n = 0; n < MAX_SESSIONS; n += 1) await send(`other ${n}`);
    expect([await send(), await send('a')]).toEqual(['SOP_RULE', 'allowed']);
  });

  it('take a plain guard as finished once it resolves, and not before', async () => {
    const { gate } = gateWith('requires_before: backup -> migrate');
    const together = await Promise.all(['backup', 'migrate'].map((tool) => outcome(gate.guard(tool, {}))));
    expect(together).toEqual(['allowed', 'SOP_RULE']);
    expect(await outcome(gate.guard('migrate', {}))).toBe('allowed');
  });

  it('take tests as passed only when told so', async () => {
    const { gate } = gateWith('requires_before: action:run_tests[ok] -> action:publish');
    const tests = { command: 'npm test' };
    async function publishAfter(result?) {
      await gate.guard('shell', tests);
      if (result) gate.recordOutcome('shell', tests, result);
      return outcome(gate.guard('shell', { command: 'npm publish' }));
    }
    const outcomes = [await publishAfter(), await publishAfter({ exitCode: 1 }), await publishAfter({ exitCode: 0 })];
    expect(outcomes).toEqual(['SOP_RULE', 'SOP_RULE', 'allowed']);
  });

  it('see calls made before the rule was written', async () => {
    const { gate, sopsDir } = gateWith('deny_tools: a');
    await gate.guard('shell', { command: 'cat .env' });
    writeFileSync(join(sopsDir, 'rules.md'), sop('forbid_after: action:secret_read -> upload'));
    await eventually(async () => expect(await outcome(gate.guard('upload', {}))).toBe('SOP_RULE'));
  });
});

describe('wrapTool', () => {
  it('runs what is allowed, throws for what is not, and wraps once', async () => {
    const { gate, verdicts } = gateWith('deny_tools: wipe');
    const ran = [];
    const tools = wrapTools(wrapTools({ list: () => ran.push('list'), wipe: { execute: () => ran.push('wipe') } }));
    await expect(tools.list({})).rejects.toThrow('No gate configured');
    install(gate);
    await tools.list({});
    await expect(tools.wipe.execute({})).rejects.toBeInstanceOf(IntuticGateRefusal);
    expect([ran, verdicts.length]).toEqual([['list'], 2]);
  });

  it('asks a second gate too, when a wrapped tool is given one', async () => {
    const first = wrapTool(() => 'ran', { name: 'wipe', gate: gateWith('deny_tools: a').gate });
    expect(await outcome(wrapTool(first, { gate: gateWith('deny_tools: wipe').gate })({}))).toBe('SOP_RULE');
  });

  it('makes a prerequisite of a call only when it has finished', async () => {
    const { gate } = gateWith('requires_before: backup -> migrate');
    let finish;
    const backingUp = wrapTool(() => new Promise((resolve) => (finish = resolve)), { name: 'backup', gate })({});
    await eventually(() => expect(finish).toBeDefined());
    expect(await outcome(gate.guard('migrate', {}))).toBe('SOP_RULE');
    finish();
    await backingUp;
    expect(await outcome(gate.guard('migrate', {}))).toBe('allowed');
  });
});
