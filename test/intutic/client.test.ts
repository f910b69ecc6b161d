import { inspect } from 'node:util';
import { describe, expect, it } from '@jest/globals';
import { firstValueFrom } from 'rxjs';
import { ControlPlane } from '../../src/integrations/intutic/client.js';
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

describe('the connection', () => {
  it('follows no redirect and retries nothing', async () => {
    const [{ server, controlPlane }, elsewhere] = [await connected(), await connected()];
    server.fail('rules', { status: 307, headers: { location: `${elsewhere.server.url}/api/v1/sop/rules` } }, 1);
    await expect(firstValueFrom(controlPlane.rules())).rejects.toThrow('HTTP 307');
    server.fail('rules', '502', 1);
    await expect(firstValueFrom(controlPlane.rules())).rejects.toThrow('HTTP 502');
    expect([server.requests.length, elsewhere.server.requests.length]).toEqual([2, 0]);
  });

  it('refuses an oversized answer, even an allow', async () => {
    const { server, controlPlane } = await connected();
    server.fail('hook-gate', { status: 200, body: { allowed: true, padding: 'x'.repeat(2 ** 20) } });
    await expect(firstValueFrom(controlPlane.hookGate(proposed({})))).rejects.toThrow('over 1 MiB');
  });

  it('names the variable when nothing answers', async () => {
    const { server, controlPlane } = await connected({}, { timeoutMs: 50 });
    server.fail('rules', 'hang');
    await expect(firstValueFrom(controlPlane.rules())).rejects.toThrow(
      /unreachable.*timed out.*INTUTIC_CONTROL_PLANE_URL/,
    );
    await server.close();
    await expect(firstValueFrom(controlPlane.rules())).rejects.toThrow(/unreachable.*INTUTIC_CONTROL_PLANE_URL/);
  });

  it('never shows the key, even when the server echoes it', async () => {
    const { server, controlPlane } = await connected({ apiKey: 'plain-words' });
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
