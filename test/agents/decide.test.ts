import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { CALLS_KEPT } from '../../src/core/sessions/session-state.js';
import { eventually, ROOT } from '../support/cli.js';
import { RULES } from '../support/daemon.js';
import { makeKey, startBridge } from './support.js';

const sop = (rules) => `---\n${rules}\n---\n`;
const rules = {
  ...RULES,
  'once.md': sop('max_calls: refund <= 1, ping <= 2100'),
  'interns.md': sop('deny_tools: pay\nroles: intern'),
};
const publish = { tool: 'publish_site', input: { site: 'docs' } };
const ls = { tool: 'shell', input: { command: 'ls' } };

describe('the decision API', () => {
  let bridge;
  const keys = {};
  beforeAll(async () => {
    bridge = await startBridge({ rules, outlivesTest: true });
    keys.intern = await makeKey(bridge.store, 'intern', '--agent', 'intern', '--server', 'ops', '--member', 'ann');
  });
  afterAll(() => bridge.stop('SIGKILL'));

  const post = (path, json, key = bridge.agentKey) => bridge.api(path, { key, json });
  const decide = async (json, key?) => (await post('/decide', json, key)).body;
  const report = async (json, key?) => (await post('/outcome', json, key)).body.recorded;
  const raw = (body, headers = {}) =>
    fetch(`${bridge.url()}/api/decide`, {
      method: 'POST',
      headers: { authorization: `Bearer ${bridge.agentKey}`, 'content-type': 'application/json', ...headers },
      body,
    });

  describe('keys', () => {
    it('takes only an agent key, which opens nothing else', async () => {
      const statuses = await Promise.all([
        ...['', 'ak_wrong', bridge.token()].map((key) => post('/decide', ls, key)),
        ...['/log', '/holds', '/rules'].map((path) => post(path, undefined)),
        post('/holds/hold_1/approve', {}),
      ]);
      expect(statuses.map(({ status }) => status)).toEqual(Array(7).fill(401));
      expect(statuses.at(-1).body.error.message).toContain('An agent key only has calls judged');
    });

    it("gives a call its key's agent, and keeps it to the key's servers", async () => {
      const pay = { tool: 'pay', input: {}, agent: 'boss' };
      expect([(await decide(pay)).code, (await decide(pay, keys.intern)).code]).toEqual(['ALLOWED', 'SOP_RULE']);
      const calls = [{ server: 'ops' }, { server: 'bank' }, { tool: 'mcp__bank__shell' }];
      const verdicts = await Promise.all(calls.map((call) => decide({ ...ls, ...call }, keys.intern)));
      expect(verdicts.map(({ code }) => code)).toEqual(['ALLOWED', 'SERVER_NOT_ALLOWED', 'SERVER_NOT_ALLOWED']);
    });

    it("keeps a member from another's session, outcome and approval", async () => {
      const refund = { session_id: 'shared', call_id: 'r', tool: 'refund', input: {} };
      expect((await decide(refund)).decision).toBe('allow');
      expect(await report({ session_id: 'shared', call_id: 'r', ran: false }, keys.intern)).toBe(false);
      expect((await decide(refund, keys.intern)).decision).toBe('allow');

      const call = { session_id: 'shared', call_id: 'p', agent: 'intern', ...publish };
      const hold = await decide(call);
      const waiting = decide({ ...call, wait_ms: 20_000 }, keys.intern);
      const other = await eventually(async () => {
        const { data } = (await bridge.api('/holds')).body;
        expect(data).toHaveLength(2);
        return data.find(({ hold_id }) => hold_id !== hold.hold_id);
      });
      await bridge.settle(hold, 'approve');
      await bridge.settle(other, 'deny');
      expect([(await waiting).decision, (await decide(call)).decision]).toEqual(['deny', 'allow']);
    });
  });

  describe('asking again', () => {
    it('gives the standing verdict, and counts and records the call once', async () => {
      const refund = { session_id: 'again', call_id: 'a', tool: 'refund', input: { order: 1 } };
      const other = { ...refund, input: { order: 2 } };
      const verdicts = [];
      for (const call of [refund, refund, other, other, refund]) verdicts.push(await decide(call));
      expect(verdicts.map(({ decision }) => decision)).toEqual(['allow', 'allow', 'deny', 'deny', 'allow']);
      expect(verdicts[3]).toEqual(verdicts[2]);
      expect(await bridge.codesIn('again')).toEqual(['ALLOWED', 'SOP_RULE']);
    });

    it('gives every request that waits for a call its one approval, until the outcome is reported', async () => {
      const call = { session_id: 'waits', call_id: 'a', ...publish };
      const hold = await decide(call);
      expect(hold).toMatchObject({ decision: 'hold', message: expect.stringContaining(hold.hold_id) });
      expect(await decide({ ...call, wait_ms: 20 })).toEqual(hold);
      const waiting = [1, 2].map(() => decide({ ...call, wait_ms: 20_000 }));
      await bridge.settle(hold, 'approve');
      expect((await Promise.all(waiting)).map(({ code }) => code)).toEqual(['HOLD_APPROVED', 'HOLD_APPROVED']);

      const outcome = { session_id: 'waits', call_id: 'a' };
      expect([await report(outcome), await report(outcome)]).toEqual([true, false]);
      expect(await decide(call)).toMatchObject({ decision: 'deny', code: 'CALL_FINISHED' });
      expect(await bridge.codesIn('waits')).toEqual(['HELD', 'HOLD_APPROVED', 'CALL_FINISHED']);
    });

    it('ends an allow under a halt or a newer block', async () => {
      const [halted, blocked] = ['halted', 'blocked'].map((id) => ({
        session_id: id,
        call_id: 'a',
        tool: id,
        input: {},
      }));
      for (const call of [halted, blocked]) expect((await decide(call)).decision).toBe('allow');
      await bridge.api('/halt', { json: { session_id: 'halted' } });
      expect((await decide(halted)).code).toBe('HALTED');
      writeFileSync(join(bridge.sops, 'new.md'), sop('deny_tools: blocked'));
      await eventually(async () => expect((await decide(blocked)).code).toBe('SOP_RULE'));
    });
  });

  it('does not count a call that never ran, which it finds by its tool and input', async () => {
    const refund = { session_id: 'unrun', tool: 'refund', input: { password: 'plum-482913' } };
    await decide(refund);
    expect(await report({ ...refund, input: { password: 'pear-771204' }, ran: false })).toBe(false);
    expect(await report({ ...refund, ran: false })).toBe(true);
    expect([(await decide(refund)).decision, (await decide(refund)).decision]).toEqual(['allow', 'deny']);
  });

  it('keeps nothing of an erased call, so that it cannot be saved again', async () => {
    const call = { session_id: 'erased', call_id: 'a', tool: 'note', input: { site: 'ann-private' } };
    await decide(call);
    const erased = await bridge.cli('erase', '--text', 'ann-private', '--reason', 'Asked to.', '--yes');
    expect(erased).toMatchObject({ code: 0 });
    expect(await report({ session_id: 'erased', tool: 'note', input: call.input })).toBe(false);
    expect(await report({ session_id: 'erased', call_id: 'a' })).toBe(true);
  });

  it('previews a call without recording or holding it', async () => {
    const calls = [ls, publish, { tool: 'wipe_disk', input: {} }];
    const replies = await Promise.all(calls.map((call) => post('/preview', { session_id: 'preview', ...call })));
    expect(replies.map(({ body }) => body.would)).toEqual(['allow', 'hold', 'deny']);
    expect(await bridge.codesIn('preview')).toEqual([]);
  });

  it.each([
    ['{"tool":', 400, 'not valid JSON'],
    ['{"tool":"shell"}', 400, 'input: '],
    ['{"input":{}}', 400, 'tool: '],
    ['{"tool":"shell","input":{},"sessionId":"s"}', 400, 'sessionId'],
    ['{"tool":"shell","input":{},"wait_ms":-1}', 400, 'wait_ms: '],
    ['{"tool":"shell","input":{"command":"rm -rf /","command":"ls"}}', 400, 'names a field twice'],
    ['{"tool":"shell","input":"ls"}', 200, 'UNREADABLE_CALL'],
    ['\uFEFF{"tool":"shell","input":{},"session_id":null}', 200, 'ALLOWED'],
  ])('answers %s with %i', async (body, status, cause) => {
    const reply = await raw(body);
    expect([reply.status, await reply.text()]).toEqual([status, expect.stringContaining(cause)]);
  });

  it('says what is wrong with a body of another type, and denies a call that is too large', async () => {
    const reply = await raw('{}', { 'content-type': 'text/plain' });
    expect([reply.status, await reply.text()]).toEqual([415, expect.stringContaining('application/json')]);
    expect((await decide({ tool: 'write', input: { text: 'x'.repeat(2 ** 20) } })).code).toBe('COMMAND_TOO_LARGE');
  });

  it('describes every route that it serves', async () => {
    const { paths } = await (await bridge.get('/api/openapi.json')).json();
    const operations = Object.values(paths).flatMap(Object.values);
    expect(operations.filter(({ summary }) => summary.includes('/api/'))).toEqual([]);
    expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
    expect(paths['/api/decide'].post).toMatchObject({
      security: [{ agentKey: [] }],
      requestBody: { content: { 'application/json': { schema: { required: ['tool', 'input'] } } } },
    });
    expect(paths['/api/log'].get.parameters).toContainEqual(
      expect.objectContaining({ name: 'limit', schema: expect.objectContaining({ type: 'integer', maximum: 1000 }) }),
    );
    expect(paths['/api/holds/{id}/approve'].post.parameters).toMatchObject([{ name: 'id', in: 'path' }]);
  });

  it('serves the Python example', async () => {
    const python = (env) =>
      promisify(execFile)('python3', ['-I', '-S', join(ROOT, 'docs/decide.py')], {
        env: { PATH: process.env.PATH, ...env },
      });
    const running = python(bridge.connection);
    await bridge.settle(await bridge.holdIn('python-example'), 'approve');
    expect((await running).stderr).toMatch(/^Waiting for: trueforge-bridge holds approve hold_\w+\n$/);
    expect((await running).stdout.split('\n')).toEqual([
      'ran ls',
      expect.stringContaining('Delete files one by one.'),
      'published/docs',
      '',
    ]);
    const { stdout } = await python({ ...bridge.connection, BRIDGE_AGENT_KEY: 'ak_wrong' });
    expect(stdout.match(/answered 401/g)).toHaveLength(3);
  });

  it('keeps holds, allows and the counts of a long session across a crash', async () => {
    const own = await startBridge({ rules });
    const ask = async (json, on = own) => (await on.api('/decide', { key: own.agentKey, json })).body;
    const [held, ping] = [
      { call_id: 'h', ...publish },
      { tool: 'ping', input: {} },
    ];
    const hold = await ask(held);
    for (let sent = 0; sent < 2 * CALLS_KEPT + 50; sent += 50)
      await Promise.all(Array.from({ length: 50 }, () => ask(ping)));
    await ask({ ...ping, call_id: 'last' });
    await own.stop('SIGKILL');

    const next = await own.restart();
    expect([await ask(held, next), (await ask({ ...ping, call_id: 'last' }, next)).code]).toEqual([hold, 'ALLOWED']);
    const rest = await Promise.all(Array.from({ length: 60 }, () => ask(ping, next)));
    expect(rest.filter(({ decision }) => decision === 'allow')).toHaveLength(49);
  });
});
