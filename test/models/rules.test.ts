import { beforeAll, describe, expect, it } from '@jest/globals';
import { eventually } from '../support/cli.js';
import { RULES } from '../support/daemon.js';
import { startProxy } from '../support/proxy.js';
import { APIS, ask, BLOCKED, NO_RM, post, shell, traceIdOf } from './clients.js';

const rules = {
  ...RULES,
  'order.md': '---\ntitle: Order\nrequires_before: action:run_tests[ok] -> ship\nmax_calls: refund <= 1\n---\n',
  'only-s3.md': '---\ntitle: Buckets\ndeny_tools: s3\nwhen: tool == "s3"\n---\n',
  'ops.md': '---\ntitle: Ops\ndeny_tools: mcp__ops__reboot\n---\n',
};

let proxy;
beforeAll(async () => void (proxy = await startProxy({ rules })));

const call = (name, input = {}, id?) => ({ name, input, id });
const TESTS = shell('npm test');
const PUBLISH = call('publish_site');

/** The decision on the model's first call. */
async function decision(api, proposed, body = {}, session?) {
  proxy.upstream.play([{ calls: [proposed].flat() }, { text: 'Right.' }]);
  const response = await post(proxy, api, body, { headers: session && { 'x-session-id': session } });
  await response.text();
  return (await proxy.verdicts(traceIdOf(response))).map((verdict) => verdict.decision).join();
}

it.each([
  ['deny', call('call_tool', { mcp_server: 'ops', tool_name: 'shell', input: { command: 'rm -rf x' } })],
  ['deny', call('call_tool', { mcp_server: 'ops', tool_name: 'reboot' })],
  ['allow', call('call_tool', { mcp_server: 'lab', tool_name: 'reboot' })],
  ['deny', call('call_tool', { tool_name: 'reboot' })],
  ['deny', call('mcp__ops__shell', { command: 'rm -rf x' })],
  ['deny', call('shell1', { command: 'rm -rf x' })],
  ['deny', call('wipe_disk12')],
  ['deny', call('s31')],
  ['allow', call('s4')],
  ['deny', call('shell', '{"command":')],
  ['deny', call('shell', '["ls"]')],
  ['deny', call('')],
])('says %s of %j', async (expected, proposed) => {
  expect(await decision('chat', proposed)).toBe(expected);
});

/** A conversation in which the model made one call, and was given this result. */
const AFTER = {
  chat: ({ name, input }, content, id) => ({
    messages: [
      {
        role: 'assistant',
        tool_calls: [{ id, type: 'function', function: { name, arguments: JSON.stringify(input) } }],
      },
      { role: 'tool', tool_call_id: id, content },
    ],
  }),
  responses: ({ name, input }, output, call_id) => ({
    input: [
      { type: 'function_call', call_id, name, arguments: JSON.stringify(input) },
      { type: 'function_call_output', call_id, output },
    ],
  }),
  anthropic: ({ name, input }, text, id) => ({
    messages: [
      { role: 'assistant', content: [{ type: 'tool_use', id, name, input }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: [{ type: 'text', text }] }] },
    ],
  }),
  gemini: ({ name, input }, output) => ({
    contents: [
      { role: 'model', parts: [{ functionCall: { name, args: input } }] },
      { role: 'user', parts: [{ functionResponse: { name, response: { output } } }] },
    ],
  }),
};

describe.each(APIS)('order and count rules on %s', (api) => {
  const after = (made, result, id = 'earlier') => AFTER[api](made, result, id);

  it("go by the request's own history, when it names no session", async () => {
    expect([
      await decision(api, call('ship')),
      await decision(api, call('ship'), after(TESTS, '3 passed')),
      await decision(api, call('ship'), after(TESTS, '1 failed')),
      await decision(api, call('ship'), after(TESTS, `${BLOCKED}Not now.`)),
      await decision(api, call('refund')),
      await decision(api, call('refund'), after(call('refund1'), 'ok')),
      await decision(api, [call('refund'), call('refund')]),
    ]).toEqual(['deny', 'allow', 'deny', 'deny', 'allow', 'deny', 'deny,deny']);
  });

  it("go by the session's history, which a request can neither drop nor make up", async () => {
    const session = `orders-${api}`;
    const id = `tests-${api}`;
    expect([
      await decision(api, call('ship'), after(TESTS, '3 passed'), session),
      await decision(api, { ...TESTS, id }, {}, session),
      await decision(api, call('ship'), after(TESTS, '3 passed', id), session),
      await decision(api, [call('refund'), call('wipe_disk')], {}, session),
      await decision(api, call('refund'), {}, session),
      await decision(api, call('refund'), {}, session),
    ]).toEqual(['deny', 'allow', 'allow', 'deny,deny', 'allow', 'deny']);
  });
});

it('lets one of many parallel requests take the last place in a count', async () => {
  proxy.upstream.play([{ calls: [call('refund')] }]);
  const headers = { 'x-session-id': 'race' };
  const answers = await Promise.all(Array.from({ length: 8 }, () => ask(proxy, 'chat', 'whole', { headers })));
  expect(answers.flatMap(({ calls }) => calls)).toHaveLength(1);
});

const firstHold = () => eventually(async () => (await proxy.api('/holds')).body.data[0].hold_id);

it('tells the model of a denied hold, asks nobody twice, and does not count the call beside it', async () => {
  proxy.upstream.play([{ calls: [call('refund'), PUBLISH] }]);
  const asking = ask(proxy, 'chat', 'streamed', { headers: { 'x-session-id': 'denied' } });
  await proxy.api(`/holds/${await firstHold()}/deny`, { reason: 'Not on a Friday.' });
  const { text, calls, traceId } = await asking;

  expect([text, calls]).toEqual([expect.stringContaining('Not on a Friday.'), []]);
  expect(proxy.upstream.requests[1].text).toContain('Not on a Friday.');
  expect((await proxy.verdicts(traceId)).filter(({ code }) => code === 'HELD')).toHaveLength(1);
  expect(await decision('chat', call('refund'), {}, 'denied')).toBe('allow');
});

it('holds nothing beside a call that is denied', async () => {
  proxy.upstream.play([{ calls: [PUBLISH, shell('rm -rf x')] }]);
  expect((await ask(proxy, 'chat', 'whole')).text).toBe(NO_RM);
});

it('denies at once during a halt, also the calls that waited for a hold', async () => {
  const options = { headers: { 'x-session-id': 'runaway' } };
  proxy.upstream.play([{ calls: [shell('ls'), PUBLISH] }]);
  const asking = ask(proxy, 'anthropic', 'streamed', options);
  await firstHold();
  await proxy.api('/halt', { session_id: 'runaway', reason: 'Stop.' });
  const halted = { calls: [], text: expect.stringMatching(/BLOCKED: Halted by \w+: Stop\.$/) };

  expect(await asking).toMatchObject(halted);
  const refused = { status: 403, message: expect.stringMatching(/BLOCKED: Halted by \w+: Stop\./) };
  expect((await ask(proxy, 'gemini', 'whole', options)).error).toMatchObject(refused);
  expect(proxy.upstream.requests).toHaveLength(1);
  expect(await decision('chat', shell('ls'), {}, 'another')).toBe('allow');
});
