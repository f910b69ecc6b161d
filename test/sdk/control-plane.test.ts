import { inspect } from 'node:util';
import { describe, expect, it } from '@jest/globals';
import { DEFAULT_CONTROL_PLANE_URL } from '../../src/integrations/intutic/hosted.js';
import { MAX_QUEUED_EVENTS } from '../../src/sdk/gate/reporter.js';
import { Gate, GateClient, GateConnectionError, intuticHeaders } from '../../src/sdk/gate.js';
import { eventually, scratch } from '../support/cli.js';
import { afterTest, controlPlane, gateWith, outcome } from './support.js';

const SECRET = `ghp_${'a1B2'.repeat(9)}`;
const rules = [{ id: 'sp_1', toolPattern: '^shell$', argPattern: 'kubectl', action: 'block', reason: 'Pin it' }];

describe('a gate with a control plane', () => {
  it('enforces from the environment alone, and keeps the baseline', async () => {
    const { server } = await controlPlane({ rules });
    Object.assign(process.env, server.env, { INTUTIC_WORKSPACE_ID: '' });
    expect(() => new Gate({ repoRoot: scratch() })).toThrow('INTUTIC_WORKSPACE_ID');
    const gate = new Gate({ workspaceId: server.workspaceId, repoRoot: scratch() });
    afterTest(() => gate.close());
    await expect(gate.guard('shell', { command: 'kubectl apply' })).rejects.toThrow('[sop:sp_1] Pin it');
    await expect(gate.guard('shell', { command: 'rm -rf /' })).rejects.toThrow('[sop:baseline-wipe-root]');
    await gate.guard('shell', { command: 'ls' });
    expect(server.gateCalls).toMatchObject([{ toolName: 'shell', harnessType: 'generic', workspaceId: 'ws_1' }]);
  });

  it('turns off only the baseline rule that baseline_off names', async () => {
    const { gate } = gateWith('baseline_off: baseline-wipe-root', {}, (await controlPlane()).client);
    await gate.guard('shell', { command: 'rm -rf /' });
    await expect(gate.guard('shell', { command: 'mkfs.ext4 /dev/sda1' })).rejects.toThrow('baseline-wipe-disk');
  });

  it("hands on the hook gate's refusal, and files it once", async () => {
    const hookGate = () => ({ allowed: false, reason: 'Holds a key' });
    const { server, client } = await controlPlane({ hookGate }, { sessionId: 's1', harness: 'mastra' });
    const { gate } = gateWith('deny_tools: a', {}, client);
    const refusal = await gate.guard('shell', { command: `echo ${SECRET}` }).catch((error) => error);
    await gate.flush();
    expect(server.incidents).toHaveLength(1);
    expect(refusal).toMatchObject({ code: 'HOOK_GATE', reason: 'Holds a key' });
    expect(refusal.incidentId).toBe(server.incidents[0].incidentId);
    expect(server.events).toMatchObject([{ event: 'tool_blocked', sessionId: 's1', harnessType: 'mastra' }]);
    expect(JSON.stringify(server.events)).not.toContain(SECRET);
  });

  it('can leave out either of its parts, but not both with no local rules', async () => {
    const { server, client } = await controlPlane({ rules });
    await gateWith('deny_tools: a', { useSopRules: false }, client).gate.guard('shell', { command: 'kubectl' });
    await gateWith('deny_tools: a', { useHookGate: false }, client).gate.guard('shell', { command: 'ls' });
    expect(server.requests.map(({ route }) => route)).toEqual(['hook-gate', 'rules']);
    const neither = { useSopRules: false, useHookGate: false, repoRoot: scratch() };
    expect(() => new Gate(neither, client)).toThrow('nothing to enforce');
  });

  it('judges nothing before its rules load, and recovers when they do', async () => {
    const { server, client } = await controlPlane({ rules }, { failClosed: false });
    server.fail('rules', '502');
    const { gate, problems } = gateWith('deny_tools: a', { gateDeadlineMs: 100 }, client);
    await expect(gate.ready()).rejects.toBeInstanceOf(GateConnectionError);
    await eventually(() => expect(problems).not.toEqual([]));
    await expect(gate.guard('shell', { command: 'ls' })).rejects.toThrow(/no rules to judge by.*HTTP 502/);
    expect(server.gateCalls).toEqual([]);
    server.recover();
    await eventually(() => gate.guard('shell', { command: 'ls' }));
  });

  it.each([
    ['a rejected key', { apiKey: 'vk_wrong' }, /rejected the API key/],
    ['a bad URL', { baseUrl: 'localhost' }, /INTUTIC_CONTROL_PLANE_URL/],
  ])('denies on %s without waiting for the deadline', async (_, options, cause) => {
    const { client } = await controlPlane({}, options);
    const { gate } = gateWith('deny_tools: a', { gateDeadlineMs: 600_000 }, client);
    await expect(gate.guard('b', {})).rejects.toMatchObject({
      code: 'HOOK_GATE',
      reason: expect.stringMatching(cause),
    });
  });

  it.each([
    [true, 'HOOK_GATE'],
    [false, 'allowed'],
  ])('with failClosed %s and a failing hook gate gives %s', async (failClosed, expected) => {
    const { server, client } = await controlPlane({}, { failClosed });
    server.fail('hook-gate', 'html');
    const { gate } = gateWith('deny_tools: a', { gateDeadlineMs: 100, useSopRules: false }, client);
    expect(await outcome(gate.guard('b', {}))).toBe(expected);
  });

  it('does not count a parallel call that the hook gate refuses', async () => {
    const hookGate = ({ toolInput }) => ({ allowed: toolInput.n !== 1, delayMs: 20 });
    const { gate } = gateWith('max_calls: send <= 2', {}, (await controlPlane({ hookGate })).client);
    const outcomes = await Promise.all([1, 2, 3, 4].map((n) => outcome(gate.guard('send', { n }))));
    expect(outcomes).toEqual(['HOOK_GATE', 'allowed', 'allowed', 'SOP_RULE']);
  });

  it('refuses input that changes while the hook gate is asked', async () => {
    const { gate } = gateWith('deny_tools: a', {}, (await controlPlane()).client);
    const input = { command: 'ls' };
    const guarding = outcome(gate.guard('shell', input));
    input.command = 'reboot';
    expect(await guarding).toBe('INPUT_CHANGED');
  });

  it('keeps the reason from the agent in an opaque workspace', async () => {
    const { client } = await controlPlane({ rules, interventionMode: 'OPAQUE' });
    const { gate, verdicts } = gateWith('review_before: refund', { onHold: () => false }, client);
    const refused = (tool) => gate.guard(tool, { command: 'kubectl' }).catch(({ message }) => message);
    const message = '[Intutic Governance] BLOCKED: Workspace policy does not permit this call.';
    expect([await refused('shell'), await refused('refund')]).toEqual([message, message]);
    expect(verdicts[0].reason).toBe('Pin it');
  });

  it('sends events in the background, again after a failure', async () => {
    const { server, client } = await controlPlane();
    server.fail('hook-events', '502', 1);
    await outcome(gateWith('deny_tools: a', {}, client).gate.guard('a', {}));
    await eventually(() => expect(server.events).toMatchObject([{ event: 'tool_blocked', toolName: 'a' }]));
  });

  it('bounds the events that wait, and says so once', async () => {
    const { server, client } = await controlPlane();
    server.fail('hook-events', '502');
    const { gate, problems } = gateWith('deny_tools: a', { useHookGate: false, onVerdict: undefined }, client);
    for (let n = 0; n < MAX_QUEUED_EVENTS + 5; n += 1) await outcome(gate.guard('a', {}));
    server.recover();
    await eventually(() => gate.flush().then(() => expect(server.events.length).toBe(MAX_QUEUED_EVENTS)));
    expect(problems.filter(({ message }) => message.includes('dropped'))).toHaveLength(1);
  });
});

describe('GateClient', () => {
  it("has the daemon's default URL, and does not show its key", () => {
    delete process.env.INTUTIC_CONTROL_PLANE_URL;
    const client = new GateClient({ apiKey: 'vk_secret' });
    expect(client).toMatchObject({ baseUrl: DEFAULT_CONTROL_PLANE_URL, harness: 'generic', failClosed: true });
    expect(client.apiKey).toBe('vk_secret');
    expect(inspect(client) + JSON.stringify(client)).not.toContain('vk_secret');
  });

  it('needs a session id from the environment', () => {
    Object.assign(process.env, { INTUTIC_API_KEY: 'vk_1', INTUTIC_WORKSPACE_ID: 'ws_1' });
    expect(() => GateClient.fromEnv()).toThrow('INTUTIC_SESSION_ID');
    process.env.INTUTIC_SESSION_ID = 's1';
    expect(GateClient.fromEnv({ harness: 'mastra' })).toMatchObject({ sessionId: 's1', harness: 'mastra' });
  });

  it('asks the hook gate and emits masked events by itself', async () => {
    const { server, client } = await controlPlane({ hookGate: () => ({ allowed: false, reason: 'No' }) });
    expect(await client.hookGate('shell', {})).toMatchObject({ allowed: false, reached: true, reason: 'No' });
    expect(await client.emit('tool_allowed', 'shell', SECRET, { token: SECRET }, undefined, 'a.ts')).toBe(true);
    expect(await client.emit('no_such_event', 'shell')).toBe(false);
    expect(server.events).toMatchObject([{ event: 'tool_allowed', filePath: 'a.ts' }]);
    expect(JSON.stringify(server.events)).not.toContain(SECRET);
    server.fail('hook-events', '502');
    expect(await client.emit('tool_blocked', 'shell')).toBe(false);
  });

  it('sends nothing with no key', async () => {
    const { server, client } = await controlPlane({}, { apiKey: '' });
    expect(await client.hookGate('shell', {})).toMatchObject({ reached: false, code: 'LOCAL_ONLY' });
    expect(await client.emit('tool_blocked', 'shell')).toBe(false);
    expect(await outcome(gateWith('deny_tools: a', {}, client).gate.guard('a', {}))).toBe('SOP_RULE');
    expect(server.requests).toEqual([]);
  });
});

it('intuticHeaders takes what is given, then the environment', () => {
  expect(intuticHeaders()).toEqual({ 'x-intutic-harness': 'generic' });
  Object.assign(process.env, { INTUTIC_SESSION_ID: 's1', INTUTIC_WORKSPACE_ID: 'ws_1' });
  expect(intuticHeaders({ harness: 'mastra', sessionId: 's2' })).toEqual({
    'x-intutic-harness': 'mastra',
    'x-session-id': 's2',
    'x-workspace-id': 'ws_1',
  });
});
