import { once } from 'node:events';
import { createServer } from 'node:http';
import { inspect } from 'node:util';
import { describe, expect, it } from '@jest/globals';
import { firstValueFrom } from 'rxjs';
import { ControlPlane } from '../../src/integrations/intutic/client.js';
import { gotJsonClient } from '../../src/util/http/client.js';
import { undiciJsonClient } from '../../src/util/http/undici-client.js';
import { eventually } from '../support/cli.js';
import { connected, proposed } from '../support/gate.js';

const rule = { id: 'a', toolPattern: '^shell$', argPattern: 'rm', action: 'block', reason: 'No.' };
const read = { id: 'a', toolPattern: '^shell$', argPattern: 'rm', effect: 'block', reason: 'No.' };

async function rulesFrom(body) {
  const { server, controlPlane } = await connected();
  server.fail('rules', { status: 200, body });
  return firstValueFrom(controlPlane.rules());
}

describe('rules', () => {
  it.each([
    [{ ok: true, rules: [rule], mcpRegistry: {} }],
    [[rule]],
    [{ items: [rule] }],
    [{ data: [{ id: 'a', tool_pattern: '^shell$', arg_pattern: 'rm', action: 'BLOCK', reason: 'No.', roles: 1 }] }],
  ])('reads %j', async (body) => {
    expect(await rulesFrom(body)).toEqual({ rules: [read], opaque: false, problems: [] });
  });

  it.each([[undefined], ['<html>'], [{}], [null], [{ rules: 'packed' }], [{ ok: false, rules: [] }]])(
    'takes %j for a failure, not for an empty list',
    (body) => expect(rulesFrom(body)).rejects.toThrow('without a list of rules'),
  );

  it.each([
    [
      { ...rule, action: 'quarantine' },
      { effect: 'block', toolPattern: '^shell$', argPattern: 'rm' },
    ],
    [
      { ...rule, toolPattern: 7 },
      { effect: 'block', toolPattern: '.*', argPattern: 'rm' },
    ],
    [
      { ...rule, action: 'require_approval', argPattern: {} },
      { effect: 'hold', toolPattern: '^shell$' },
    ],
    [null, { effect: 'block', toolPattern: '.*' }],
  ])('reads the malformed %j at its strictest, says so, and keeps the rest', async (malformed, strict) => {
    const { rules, problems } = await rulesFrom([malformed, rule]);
    expect(rules).toEqual([{ ...strict, id: expect.any(String), reason: expect.stringContaining('malformed') }, read]);
    expect(problems).toHaveLength(1);
  });
});

describe('the hook gate', () => {
  it('gets the qualified name and the raw input', async () => {
    const { server, controlPlane } = await connected();
    await firstValueFrom(controlPlane.hookGate(proposed({ password: 'x' })));
    expect(server.gateCalls).toEqual([
      {
        toolName: 'mcp__ops__shell',
        toolInput: { password: 'x' },
        workspaceId: 'ws_1',
        sessionId: 's1',
        harnessType: 'trueforge-server',
      },
    ]);
  });

  it('gets no null session, and long ones that fit and stay distinct', async () => {
    const { server, controlPlane } = await connected();
    for (const sessionId of [null, `${'s'.repeat(70)}1`, `${'s'.repeat(70)}2`]) {
      await firstValueFrom(controlPlane.hookGate(proposed({}, { sessionId, harness: 'h'.repeat(70) })));
    }
    expect(new Set(server.gateCalls.map((call) => call.sessionId)).size).toBe(3);
  });

  it('is not dodged by a name too long to send', async () => {
    const { server, controlPlane } = await connected();
    const outcome = await firstValueFrom(controlPlane.hookGate(proposed({}, { tool: `${'x'.repeat(128)}_delete` })));
    expect(outcome).toMatchObject({ allowed: false, reached: true, reason: expect.stringContaining('128') });
    expect(server.requests).toEqual([]);
  });
});

describe.each([
  ['got', gotJsonClient],
  ['undici', undiciJsonClient],
])('the connection through %s', (_name, newClient) => {
  const connect = (settings, options) => connected(settings, { client: newClient(), ...options });

  it('closes a request that is no longer wanted', async () => {
    let state = 'unseen';
    const server = createServer((_request, reply) => {
      state = 'open';
      reply.on('close', () => (state = 'closed'));
    }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    try {
      const { controlPlane } = await connect({}, { baseUrl: `http://127.0.0.1:${server.address().port}` });
      const asking = controlPlane.hookGate(proposed({})).subscribe();
      await eventually(() => expect(state).toBe('open'));
      asking.unsubscribe();
      await eventually(() => expect(state).toBe('closed'));
    } finally {
      server.close().closeAllConnections();
    }
  });

  it('follows no redirect and retries nothing', async () => {
    const [{ server, controlPlane }, elsewhere] = [await connect(), await connect()];
    server.fail('rules', { status: 307, headers: { location: `${elsewhere.server.url}/api/v1/sop/rules` } }, 1);
    await expect(firstValueFrom(controlPlane.rules())).rejects.toThrow('HTTP 307');
    server.fail('rules', '502', 1);
    await expect(firstValueFrom(controlPlane.rules())).rejects.toThrow('HTTP 502');
    expect([server.requests.length, elsewhere.server.requests.length]).toEqual([2, 0]);
  });

  it('refuses an oversized answer, even an allow', async () => {
    const { server, controlPlane } = await connect();
    server.fail('hook-gate', { status: 200, body: { allowed: true, padding: 'x'.repeat(2 ** 20) } });
    await expect(firstValueFrom(controlPlane.hookGate(proposed({})))).rejects.toThrow('over 1 MiB');
  });

  it('names the variable when nothing answers', async () => {
    const { server, controlPlane } = await connect({}, { timeoutMs: 50 });
    server.fail('rules', 'hang');
    await expect(firstValueFrom(controlPlane.rules())).rejects.toThrow(
      /unreachable.*timed out.*INTUTIC_CONTROL_PLANE_URL/,
    );
    await server.close();
    await expect(firstValueFrom(controlPlane.rules())).rejects.toThrow(/unreachable.*INTUTIC_CONTROL_PLANE_URL/);
  });

  it('never shows the key, even when the server echoes it', async () => {
    const { server, controlPlane } = await connect({ apiKey: 'plain-words' });
    server.fail('rules', { status: 401, body: { error: 'Unknown key plain-words' } });
    const error = await firstValueFrom(controlPlane.rules()).catch((thrown) => thrown);
    expect(error.message).toContain('Intutic rejected the API key');
    expect(inspect([error, controlPlane], { depth: 9 })).not.toContain('plain-words');
  });

  it.each([
    [{ baseUrl: 'localhost:9' }, 'INTUTIC_CONTROL_PLANE_URL'],
    [{ baseUrl: 'http://a:b@127.0.0.1:9' }, 'INTUTIC_CONTROL_PLANE_URL'],
    [{ apiKey: 'two\nlines' }, 'INTUTIC_API_KEY'],
    [{ workspaceId: '' }, 'INTUTIC_WORKSPACE_ID'],
  ])('refuses the setting %j by name', (setting, name) => {
    const options = { baseUrl: 'http://127.0.0.1:9', apiKey: 'k', workspaceId: 'w', ...setting };
    expect(() => new ControlPlane(options)).toThrow(name);
  });
});
