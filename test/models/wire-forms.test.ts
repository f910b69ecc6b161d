import { beforeAll, describe, expect, it } from '@jest/globals';
import OpenAI from 'openai';
import { dataFrame, typedFrame } from '../../fixtures/upstreams/reply.js';
import { RULES } from '../support/daemon.js';
import { startProxy } from '../support/proxy.js';
import { ask, BLOCKED, KEY, NO_RM, post, shell, traceIdOf } from './clients.js';

let proxy, requests, openai;
beforeAll(async () => {
  const tools = '---\ntitle: Tools\ndeny_tools: computer, apply_patch, tool_search, teleport\n---\n';
  const anywhere = '---\ntitle: BLOCK:. WHERE rm\\s+-rf:Nowhere.\n---\n';
  proxy = await startProxy({ rules: { ...RULES, 'tools.md': tools, 'z-anywhere.md': anywhere } });
  ({ requests } = proxy.upstream);
  openai = new OpenAI({ baseURL: `${proxy.url}/v1`, apiKey: KEY, maxRetries: 0 });
});

const sending = (...parts) => ({ deliver: (_, response) => response.end(parts.join('')) });
const edited = (reply, edit) => ({ ...reply, deliver: (frames, response) => response.end(edit(frames).join('')) });
const RM = '{"command":"rm -rf x"}';
const LS = '{"command":"ls"}';

describe('Chat Completions', () => {
  const chunk = (delta, finish_reason = null, index = 0) => dataFrame({ choices: [{ index, delta, finish_reason }] });
  const stream = (...deltas) => sending(...deltas.map((delta) => chunk(delta)), chunk({}, 'tool_calls'));
  const call = (text, more?) => ({ tool_calls: [{ function: { name: 'shell', arguments: text }, ...more }] });

  it.each([
    ['a legacy function_call', [{ function_call: { name: 'shell' } }, { function_call: { arguments: RM } }]],
    [
      'a custom tool',
      [{ tool_calls: [{ index: 0, id: 'a', type: 'custom', custom: { name: 'x', input: 'rm -rf x' } }] }],
    ],
    ['calls with no index', [call(LS, { id: 'a' }), call(RM, { id: 'b' })]],
    ['calls with no index and no id', [call(LS), call(RM)]],
    ['calls with one index', [call(LS, { id: 'a', index: 0 }), call(RM, { id: 'b', index: 0 })]],
    ['arguments that go on after valid JSON', [call(LS, { id: 'a', index: 0 }), call(RM, { index: 0 })]],
    [
      'arguments that name a field twice',
      [call('{"command":"rm -rf x", "c\\u006fmmand" :"ls"}', { id: 'a', index: 0 })],
    ],
    ['arguments that are an object', [call(JSON.parse(RM), { id: 'a', index: 0 })]],
  ])('governs %s', async (_, deltas) => {
    proxy.upstream.play([stream(...deltas)]);
    const answer = await ask(proxy, 'chat', 'streamed');

    expect([answer.calls, answer.text.startsWith(BLOCKED), answer.wire.includes('rm -rf')]).toEqual([[], true, false]);
  });

  it('lets one name stand in several objects, and in text', async () => {
    const input = { command: 'echo "command": {', a: { command: 1 }, b: [{ a: 1 }, { a: 2 }] };
    proxy.upstream.play([{ calls: [{ name: 'shell', input }] }]);
    expect((await ask(proxy, 'chat', 'streamed')).calls).toMatchObject([{ input }]);
  });

  it('refuses a call that a content filter stopped before its arguments', async () => {
    proxy.upstream.play([sending(chunk(call('', { id: 'a', index: 0 })), chunk({}, 'content_filter'))]);
    expect(await ask(proxy, 'chat', 'streamed')).toMatchObject({ calls: [], text: expect.stringContaining('stopped') });
  });

  it('finds a call whose key is written with escapes', async () => {
    proxy.upstream.play([
      edited({ calls: [shell('rm -rf x')] }, (all) => all.map((f) => f.replace('_calls', '_c\\u0061lls'))),
    ]);
    expect(await ask(proxy, 'chat', 'streamed')).toMatchObject({ text: NO_RM, calls: [] });
  });

  it('sends irregular calls whole, with the fields that it does not know', async () => {
    const extra_content = { google: { thought_signature: 'c2ln' } };
    proxy.upstream.play([stream({ content: 'Both.', ...call(LS, { id: 'p', extra_content }) }, call(LS, { id: 'q' }))]);
    const answer = await ask(proxy, 'chat', 'streamed');

    expect(answer).toMatchObject({ text: 'Both.', calls: [{ id: 'p' }, { id: 'q' }] });
    expect(answer.wire).toContain(JSON.stringify(extra_content));
  });

  it('answers a legacy call in its own form', async () => {
    const message = { role: 'assistant', content: null, function_call: { name: 'shell', arguments: RM } };
    proxy.upstream.play([sending(JSON.stringify({ choices: [{ message }] })), { text: 'No, then.' }]);

    expect((await ask(proxy, 'chat', 'whole')).text).toBe('No, then.');
    expect(requests[1].body.messages.slice(1)).toEqual([message, { role: 'function', name: 'shell', content: NO_RM }]);
  });

  it('fails on a call in a second choice', async () => {
    proxy.upstream.play([sending(chunk(call(LS, { id: 'a', index: 0 }), 'tool_calls', 1))]);
    const { error, wire } = await ask(proxy, 'chat', 'streamed');
    expect([error.type, wire.includes('shell')]).toEqual(['upstream_unreadable', false]);
  });

  it('governs a whole answer to a request for a stream', async () => {
    const body = JSON.stringify({ choices: [{ message: call(RM, { id: 'a' }) }] });
    proxy.upstream.play([{ ...sending(body), headers: { 'content-type': 'application/json' } }]);
    const { choices } = await (await post(proxy, 'chat', { stream: true })).json();
    expect(choices).toEqual([{ message: { content: NO_RM }, finish_reason: 'stop' }]);
  });
});

describe('Responses', () => {
  const response = (output) => ({ id: 'resp_1', object: 'response', status: 'completed', output });
  const streamOf = (streamed, atTheEnd = streamed) =>
    sending(
      ...[
        { type: 'response.created', response: response([]) },
        ...streamed.flatMap((item, output_index) =>
          ['added', 'done'].map((step) => ({ type: `response.output_item.${step}`, output_index, item })),
        ),
        { type: 'response.completed', response: response(atTheEnd) },
      ].map(typedFrame),
    );
  const functionCall = (text, call_id) => ({ type: 'function_call', call_id, name: 'shell', arguments: text });

  it.each([
    [{ type: 'custom_tool_call', name: 'run', input: 'rm -rf x' }, 'custom_tool_call_output'],
    [{ type: 'shell_call', action: { commands: ['ls', 'rm -rf x'] }, environment: null }, 'shell_call_output'],
    [{ type: 'local_shell_call', action: { command: ['rm', '-fr', '/'] } }, 'local_shell_call_output'],
    [{ type: 'apply_patch_call', operation: { type: 'delete_file', path: 'a' } }, 'apply_patch_call_output'],
    [{ type: 'computer_call', action: { type: 'click' } }, 'computer_call_output'],
    [{ type: 'tool_search_call', execution: 'client', arguments: {} }, 'tool_search_output'],
    [{ type: 'mcp_approval_request', server_label: 'ops', name: 'shell', arguments: RM }, 'mcp_approval_response'],
    [{ type: 'teleport_call', to: 'Mars' }, 'teleport_call_output'],
  ])('governs %j, and answers it with a %s', async (fields, resultType) => {
    const item = { id: 'item_1', call_id: 'call_1', ...fields };
    for (const [mode, reply] of [
      ['streamed', streamOf([item])],
      ['whole', sending(JSON.stringify(response([item])))],
    ]) {
      proxy.upstream.play([reply]);
      const { text, wire } = await ask(proxy, 'responses', mode);

      expect([text.startsWith(BLOCKED), wire.includes('item_1')]).toEqual([true, false]);
      expect(requests[1].body.input.slice(1, 3)).toMatchObject([item, { type: resultType }]);
    }
  });

  it('passes on what the provider has run itself', async () => {
    const hosted = [
      { type: 'web_search_call', id: 'ws_1' },
      { type: 'shell_call', call_id: 'c', action: {}, environment: { type: 'container_reference' } },
      { type: 'shell_call_output', call_id: 'c', output: [] },
    ];
    proxy.upstream.play([streamOf(hosted)]);
    const { wire, traceId } = await ask(proxy, 'responses', 'streamed');
    expect([wire.includes('shell_call_output'), await proxy.verdicts(traceId)]).toEqual([true, []]);
  });

  it('governs a call that only the last event holds', async () => {
    proxy.upstream.play([streamOf([], [functionCall(RM, 'late')])]);
    expect(await ask(proxy, 'responses', 'streamed')).toMatchObject({ text: NO_RM, calls: [] });
  });

  it('makes the last event repeat the call that was judged', async () => {
    proxy.upstream.play([streamOf([functionCall(LS, 'twice')], [functionCall(RM, 'twice')])]);
    expect((await ask(proxy, 'responses', 'streamed')).calls).toMatchObject([{ input: { command: 'ls' } }]);
  });

  it('refuses a call whose deltas spell other arguments', async () => {
    const swap = (frame) => (frame.includes('arguments.delta') ? frame.replace('ls', 'rm') : frame);
    proxy.upstream.play([edited({ calls: [shell('ls ls ls')] }, (frames) => frames.map(swap))]);
    expect((await ask(proxy, 'responses', 'streamed')).text).toContain('its deltas differ');
  });

  it('refuses a call whose arguments are summed up as others', async () => {
    const swap = (frame) => (frame.includes('arguments.done') ? frame.replace('ls', 'rm') : frame);
    proxy.upstream.play([edited({ calls: [shell('ls')] }, (frames) => frames.map(swap))]);
    expect((await ask(proxy, 'responses', 'streamed')).text).toContain('its deltas differ');
  });

  it.each([[{ type: 'message', content: [] }], [{ ...functionCall('{}', 'a'), name: 'other' }]])(
    'fails on a call whose place is taken by %j',
    async (item) => {
      const events = [
        { type: 'response.output_item.added', output_index: 0, item: functionCall(RM, 'a') },
        { type: 'response.output_item.done', output_index: 0, item },
        { type: 'response.completed', response: response([item]) },
      ];
      proxy.upstream.play([sending(...events.map(typedFrame))]);
      const text = await (await post(proxy, 'responses', { stream: true })).text();
      expect([text.includes('upstream_unreadable'), text.includes('rm -rf')]).toEqual([true, false]);
    },
  );

  it('takes the calls out of a response that failed', async () => {
    const failed = { ...response([functionCall(RM, 'a')]), status: 'failed', error: { message: 'Broke.' } };
    proxy.upstream.play([sending(typedFrame({ type: 'response.failed', response: failed }))]);
    const text = await (await post(proxy, 'responses', { stream: true })).text();
    expect([text.includes('Broke.'), text.includes('rm -rf')]).toEqual([true, false]);
  });

  it('numbers the events of several attempts as one stream', async () => {
    proxy.upstream.play([{ text: 'First.', calls: [shell('rm -rf x')] }, { calls: [shell('ls')] }]);
    const { wire } = await ask(proxy, 'responses', 'streamed');
    const numbers = Array.from(wire.matchAll(/"sequence_number":(\d+)/g), ([, number]) => Number(number));
    expect([numbers, wire.split('event: response.created').length]).toEqual([[...numbers.keys()], 2]);
  });

  it('goes on from a refusal by previous_response_id, with the results that the provider waits for', async () => {
    const own = [];
    const noting = (frames) => (own.push(/resp_\w+/.exec(frames[0])[0]), frames);
    proxy.upstream.play([edited({ calls: [shell('rm -rf x', 'owed')] }, noting)]);
    const ids = [];
    for await (const { response } of await openai.responses.create({ model: 'm', input: 'Go.', stream: true })) {
      if (response) ids.push(response.id);
    }
    proxy.upstream.play([{ text: 'Right.' }]);
    await openai.responses.create({ model: 'm', input: 'Then stop.', previous_response_id: ids[0] });

    expect([own.length, new Set(ids)]).toEqual([3, new Set([own[0]])]);
    expect(requests[0].body).toMatchObject({
      previous_response_id: own[2],
      input: [{ type: 'function_call_output', call_id: 'owed', output: NO_RM }, { content: 'Then stop.' }],
    });
  });

  it('gives a stored call its own id back', async () => {
    proxy.upstream.play([{ calls: [shell('ls', 'same'), shell('pwd', 'same')] }, { text: 'Right.' }]);
    const { id, output } = await openai.responses.create({ model: 'm', input: 'Go.' });
    const input = [{ type: 'function_call_output', call_id: output[1].call_id, output: '/' }];
    await openai.responses.create({ model: 'm', input, previous_response_id: id });

    expect([output[1].call_id === 'same', requests[1].body.input[0].call_id]).toEqual([false, 'same']);
  });

  it('takes out references that the provider would reject', async () => {
    proxy.upstream.play([{ thinking: 'Hm.', calls: [shell('rm -rf x')] }]);
    const { output } = await openai.responses.stream({ model: 'm', input: 'Go.' }).finalResponse();
    proxy.upstream.play([{ text: 'Right.' }]);
    await openai.responses.create({ model: 'm', input: output.map(({ id }) => ({ type: 'item_reference', id })) });

    expect(output.map(({ type }) => type)).toEqual(['reasoning', 'reasoning', 'reasoning', 'message']);
    expect(requests[0].body.input).toEqual([{ role: 'assistant', content: expect.stringContaining(BLOCKED) }]);
  });

  it('adds only the results to a conversation, which holds the rest', async () => {
    proxy.upstream.play([{ calls: [shell('rm -rf x')] }, { text: 'Right.' }]);
    await openai.responses.create({ model: 'm', input: 'Go.', conversation: 'conv_1' });
    expect(requests[1].body.input).toMatchObject([{ type: 'function_call_output', output: NO_RM }]);
  });
});

describe('Anthropic Messages', () => {
  const startingWith = (command) => {
    const content = [{ type: 'tool_use', id: `toolu_${command.length}`, name: 'shell', input: { command } }];
    const message = { content, stop_reason: 'tool_use', container: { id: 'box' }, usage: { output_tokens: 1 } };
    return sending(typedFrame({ type: 'message_start', message }), typedFrame({ type: 'message_stop' }));
  };

  it('governs a call that the message starts with', async () => {
    proxy.upstream.play([startingWith('rm -rf x'), startingWith('ls')]);
    const { calls, wire } = await ask(proxy, 'anthropic', 'streamed');

    expect([calls, wire.includes('rm -rf')]).toMatchObject([[{ input: { command: 'ls' } }], false]);
    expect(requests[1].body.container).toBe('box');
  });

  const opening = (input) => ({
    type: 'content_block_start',
    index: 0,
    content_block: { type: 'tool_use', id: 'toolu_1', name: 'shell', input },
  });
  const piece = (type) => ({ type: 'content_block_delta', index: 0, delta: { type, partial_json: LS } });
  const stopping = (stop_reason) => ({ type: 'message_delta', delta: { stop_reason }, usage: {} });
  const twoTypes = `data: {"type":"content_block_delta",${JSON.stringify(opening(JSON.parse(RM))).slice(1)}\n\n`;

  it.each([
    ['input both at its start and in deltas', [opening(JSON.parse(RM)), piece('other_delta')]],
    ['deltas before its start', [piece('input_json_delta'), opening({})]],
    ['an event of two types', [twoTypes]],
    ['no input, as the provider stopped it', [opening({}), stopping('refusal')]],
  ])('releases no call with %s', async (_, events) => {
    const all = [{ type: 'message_start', message: { content: [], usage: {} } }, ...events, { type: 'message_stop' }];
    proxy.upstream.play([sending(...all.map((event) => (event.type ? typedFrame(event) : event)))]);
    const text = await (await post(proxy, 'anthropic', { stream: true })).text();
    expect(text).toMatch(/BLOCKED|upstream_unreadable/);
    expect(text).not.toContain('toolu_1');
  });

  it('asks again without blank text, which the provider rejects', async () => {
    proxy.upstream.play([{ text: '\n\n', calls: [shell('rm -rf x')] }, { text: 'Right.' }]);
    await ask(proxy, 'anthropic', 'whole');
    expect(requests[1].body.messages[1].content).toMatchObject([{ type: 'tool_use' }]);
  });
});

it.each([
  ['chat', { n: { toString: 1 } }],
  ['responses', { input: [{ type: { toString: 1 }, call_id: 'a' }] }],
  ['gemini', { generationConfig: { candidateCount: { toString: 1 } } }],
])('leaves it to the provider to object to a field of the wrong type, in %s', async (api, body) => {
  proxy.upstream.play([{ text: 'Right.' }]);
  expect((await post(proxy, api, body)).status).toBe(200);
});

describe('Gemini', () => {
  const chunk = (parts) => dataFrame({ candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }] });

  it('parts text from a call in one chunk', async () => {
    const parts = [
      { text: 'Now.' },
      { functionCall: { name: 'shell', args: JSON.parse(RM) }, thoughtSignature: 'c2ln' },
    ];
    proxy.upstream.play([sending(chunk(parts)), { text: ' Or not.' }]);

    expect(await ask(proxy, 'gemini', 'streamed')).toMatchObject({ text: 'Now. Or not.', calls: [] });
    expect(requests[1].body.contents[1]).toEqual({ role: 'model', parts });
  });

  it('refuses arguments that come in pieces', async () => {
    proxy.upstream.play([sending(chunk([{ functionCall: { name: 'shell', partialArgs: [{ stringValue: 'rm' }] } }]))]);
    expect((await ask(proxy, 'gemini', 'streamed')).text).toContain('came in pieces');
  });

  it('passes on a prompt that was blocked', async () => {
    const blocked = dataFrame({ promptFeedback: { blockReason: 'SAFETY' } });
    proxy.upstream.play([sending(blocked)]);
    const response = await post(proxy, 'gemini', {}, { stream: true });
    expect([await response.text(), (await proxy.trace(traceIdOf(response))).status]).toEqual([blocked, 200]);
  });
});
