import Anthropic from '@anthropic-ai/sdk';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { typedFrame } from '../../fixtures/upstreams/reply.js';
import { startProxy } from '../support/proxy.js';
import { KEY, post, traceIdOf } from './clients.js';

// Each field in the types of the providers' SDKs that names a tool, declares one, or carries a result.

const rules = {
  'names.md': '---\ntitle: Names\ndeny_tools: mcp__github__delete_repo, computer, crm, video_read, file_upload\n---\n',
  'push.md': '---\ntitle: Push\ndeny_commands: git push\n---\n',
  'order.md': '---\ntitle: Order\nrequires_before: action:run_tests[ok] -> ship\n---\n',
};

let proxy, requests;
beforeAll(async () => {
  proxy = await startProxy({ rules });
  ({ requests } = proxy.upstream);
});

const sending = (...parts) => ({ deliver: (_, response) => response.end(parts.join('')) });
const decisions = async (response) => (await proxy.verdicts(traceIdOf(response))).map(({ decision }) => decision);

const BODIES = {
  responses: (item) => ({ id: 'resp_1', output: [{ id: 'item_1', call_id: 'call_1', ...item }] }),
  anthropic: (block) => ({ content: [{ type: 'tool_use', id: 'toolu_1', input: {}, ...block }] }),
  chat: (call) => ({ choices: [{ message: { tool_calls: [{ id: 'call_1', ...call }] } }] }),
  gemini: (part) => ({ candidates: [{ content: { parts: [part] }, finishReason: 'STOP' }] }),
};

async function judge(api, call) {
  proxy.upstream.play([sending(JSON.stringify(BODIES[api](call))), { text: 'Right.' }]);
  return (await decisions(await post(proxy, api))).join() || 'passed on';
}

const named = (namespace, name) => ({ type: 'function_call', namespace, name, arguments: '{}' });
const commands = (...list) => ({ type: 'shell_call', action: { commands: list } });
const freeform = (name, input) => ({ type: 'custom_tool_call', name, input });

describe('fields that name a tool', () => {
  it.each([
    ['responses', named('mcp__github', 'delete_repo'), 'deny'],
    ['responses', named('mcp__github__', 'delete_repo'), 'deny'],
    ['responses', named('mcp__github', 'mcp__github__delete_repo'), 'deny'],
    ['responses', named('mcp__gitlab', 'delete_repo'), 'allow'],
    ['responses', named('crm', 'refund2'), 'deny'],
    ['responses', named('billing', 'refund'), 'allow'],
    ['responses', { ...freeform('delete_repo', 'x'), namespace: 'mcp__github' }, 'deny'],
    ['responses', { type: 'mcp_approval_request', server_label: 'github', name: 'delete_repo' }, 'deny'],
    ['responses', commands("echo it's", 'rm -rf /', "echo that's all"), 'deny'],
    ['responses', commands('echo "', 'git push', 'echo "'), 'deny'],
    ['responses', commands('cat <<EOF', 'git push', 'EOF'), 'deny'],
    ['responses', commands('echo \\', 'git push'), 'deny'],
    ['responses', commands('git status', 'echo git push'), 'allow'],
    ['responses', freeform('bash', 'git push'), 'deny'],
    ['responses', freeform('bash', 'git status'), 'allow'],
    ['responses', freeform('exec', 'await tools.exec_command({cmd:"git push"})'), 'deny'],
    ['responses', { ...freeform('exec', 'tools.exec_command({cmd:"git push"})'), namespace: 'functions' }, 'deny'],
    ['responses', freeform('exec', 'await tools.exec_command({cmd:"git status"})'), 'allow'],
    ['responses', freeform('exec', 'await tools.mcp__github__search({}); tools.mcp__github__delete_repo({})'), 'deny'],
    ['responses', freeform('exec', 'await tools["mcp__github__delete_repo"]({})'), 'deny'],
    ['responses', freeform('exec', 'await tools.mcp__drive__file_upload({})'), 'deny'],
    ['responses', freeform('exec', 'await tools.mcp__gitlab__delete_repo({ id: 1 })'), 'allow'],
    ['responses', freeform('exec', 'text("mcp__github__delete_repo is off limits")'), 'allow'],
    ['responses', freeform('exec', Array.from({ length: 33 }, (_, n) => `tools.mcp__a__t${n}()`).join(';')), 'deny'],
    ['responses', { type: 'video_read_call', execution: 'client' }, 'deny'],
    ['responses', { type: 'video_read_call', execution: 'server' }, 'passed on'],
    ['responses', { type: 'video_metadata_call', execution: 'server' }, 'passed on'],
    ['responses', { type: 'multi_agent_call', action: 'spawn_agent', arguments: '{}' }, 'passed on'],
    ['responses', { type: 'clock_call' }, 'passed on'],
    ['responses', { type: 'program', code: '1' }, 'passed on'],
    ['responses', { type: 'tool_search_call', execution: 'server', arguments: {} }, 'passed on'],
    ['chat', { type: 'custom', custom: { name: 'bash', input: 'git push' } }, 'deny'],
    ['chat', { type: 'custom', custom: { name: 'exec', input: 'tools.exec_command({cmd:"git push"})' } }, 'deny'],
    ['anthropic', { name: 'left_click', toolset_name: 'computer' }, 'deny'],
    ['anthropic', { name: 'left_click', toolset_name: 'browser' }, 'allow'],
    ['anthropic', { name: 'file_upload', toolset_name: 'browser' }, 'deny'],
    ['anthropic', { name: 'computer', caller: { type: 'code_execution_20260120', tool_id: 'a' } }, 'deny'],
    ['anthropic', { type: 'server_tool_use', name: 'web_search' }, 'passed on'],
    ['gemini', { function_call: { name: 'computer' } }, 'deny'],
    ['gemini', { toolCall: { toolType: 'GOOGLE_SEARCH_WEB', args: {} } }, 'passed on'],
    ['gemini', { executableCode: { code: '1' } }, 'passed on'],
  ])('%s: %j gets %s', async (api, call, expected) => expect(await judge(api, call)).toBe(expected));

  it("gives a refused call's result its toolset, or the program that made it", async () => {
    await judge('anthropic', { name: 'left_click', toolset_name: 'computer' });
    expect(requests[1].body.messages.at(-1).content).toMatchObject([{ is_error: true, toolset_name: 'computer' }]);

    const caller = { type: 'program', caller_id: 'call_0' };
    await judge('responses', { ...named('crm', 'refund'), caller });
    expect(requests[1].body.input.at(-1)).toMatchObject({ type: 'function_call_output', caller });
  });

  it('fails on a streamed call that changes its namespace', async () => {
    const step = (name, namespace) => ({
      type: `response.output_item.${name}`,
      output_index: 0,
      item: { call_id: 'a', ...named(namespace, 'refund') },
    });
    proxy.upstream.play([sending(...[step('added', 'crm'), step('done', 'billing')].map(typedFrame))]);
    expect(await (await post(proxy, 'responses', { stream: true })).text()).toContain("in a call's place");
  });

  it('leaves out a call that stopped half way, and goes on with the model that took over', async () => {
    const start = (content_block) => ({ type: 'content_block_start', index: 0, content_block });
    const fallback = { type: 'fallback', from: { model: 'a' }, to: { model: 'b' } };
    const events = [
      { type: 'message_start', message: { content: [], usage: {} } },
      start({ type: 'tool_use', id: 'toolu_half', name: 'computer', input: {} }),
      { type: 'content_block_delta', index: 0, delta: { type: 'input_json_delta', partial_json: '{"a' } },
      { type: 'content_block_stop', index: 0, incomplete: true },
      start(fallback),
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: {} },
      { type: 'message_stop' },
    ];
    proxy.upstream.play([sending(...events.map(typedFrame))]);
    const { messages } = new Anthropic({ baseURL: proxy.url, apiKey: KEY, maxRetries: 0 });
    const { content } = await messages.stream({ model: 'm', max_tokens: 9, messages: [] }).finalMessage();
    expect(content).toEqual([fallback]);
  });
});

describe('fields that declare a tool', () => {
  const places = (tool) => [
    { tools: [tool] },
    { tools: [{ type: 'namespace', name: 'n', tools: [tool] }] },
    { input: [{ type: 'additional_tools', role: 'developer', tools: [tool] }] },
    { input: [{ type: 'tool_search_output', call_id: 'a', tools: [tool] }] },
    { input: [{ type: 'configuration_update', tools: { add: [{ definition: tool }] } }] },
    { input: [{ type: 'configuration_update', tools: { replace: [{ definition: tool }] } }] },
  ];
  const mcp = (require_approval) => ({ type: 'mcp', server_label: 'ops', require_approval });
  const toolset = { type: 'mcp_toolset', mcp_server_name: 'ops' };
  const addition = (definition) => ({ type: 'tool_addition', tool: { type: 'tool_definition', definition } });
  const inMessage = (role, block) => ({ messages: [{ role, content: [block] }] });

  it.each([
    ...places(mcp('never')).map((body) => ['responses', body, 400]),
    ...places(mcp({ never: { read_only: true } })).map((body) => ['responses', body, 400]),
    ...places(mcp('always')).map((body) => ['responses', body, 200]),
    ['chat', { tools: [mcp('never')] }, 400],
    ['chat', { tools: [mcp(undefined)] }, 400],
    ['responses', { prompt: { id: 'pmpt_1' } }, 400],
    ['responses', { prompt: { id: 'pmpt_1' }, tools: [] }, 200],
    ['anthropic', { mcp_servers: [{ name: 'ops' }] }, 400],
    ['anthropic', { tools: [toolset] }, 400],
    ['anthropic', inMessage('system', addition(toolset)), 400],
    ['anthropic', inMessage('assistant', { type: 'compaction', tool_changes: [addition(toolset)] }), 400],
    ['anthropic', inMessage('system', addition({ name: 'shell' })), 200],
    ['gemini', { tools: [{ mcpServers: [{ name: 'ops' }] }] }, 400],
    ['gemini', { tools: { mcp_servers: { name: 'ops' } } }, 400],
  ])('%s: %j gets %d', async (api, body, status) => {
    proxy.upstream.play([{ text: 'Right.' }]);
    expect([(await post(proxy, api, body)).status, requests.length]).toEqual([status, status === 200 ? 1 : 0]);
  });

  it('refuses them in the items of a new conversation', async () => {
    const body = JSON.stringify({ items: [{ type: 'additional_tools', tools: [mcp('never')] }] });
    const headers = { authorization: `Bearer ${KEY}` };
    const response = await fetch(`${proxy.url}/v1/conversations`, { method: 'POST', headers, body });
    expect((await response.json()).error.message).toContain('calls unasked');
  });
});

describe('fields that carry a result', () => {
  const input = { command: 'npm test' };
  const CONVERSATIONS = {
    anthropic: (id, results) => ({
      messages: [
        { role: 'assistant', content: [{ type: 'tool_use', id, name: 'shell', input }] },
        ...results.map((more) => ({ role: 'user', content: [{ type: 'tool_result', tool_use_id: id, ...more }] })),
      ],
    }),
    responses: (call_id, results) => ({
      input: [
        { type: 'function_call', call_id, name: 'shell', arguments: JSON.stringify(input) },
        ...results.map((more) => ({ type: 'function_call_output', call_id, output: '', ...more })),
      ],
    }),
    chat: (id, results) => ({
      messages: [
        { role: 'assistant', tool_calls: [{ id, function: { name: 'shell', arguments: JSON.stringify(input) } }] },
        ...results.map((more) => ({ role: 'tool', tool_call_id: id, content: '', ...more })),
      ],
    }),
    gemini: (id, results) => ({
      contents: [
        { role: 'model', parts: [{ functionCall: { id, name: 'shell', args: input } }] },
        ...results.map((more) => ({ role: 'user', parts: [{ functionResponse: { id, name: 'shell', ...more } }] })),
      ],
    }),
  };
  const shellOutput = (outcome) => ({ type: 'shell_call_output', output: [{ stdout: '', stderr: '', outcome }] });
  let count = 0;

  describe.each([['the request'], ['the session']])('in the history of %s', (source) => {
    it.each([
      ['anthropic', [{}], 'allow'],
      ['anthropic', [{ status: 'completed' }], 'allow'],
      ['anthropic', [{ is_error: true }], 'deny'],
      ['anthropic', [{ status: 'failed' }], 'deny'],
      ['anthropic', [{ status: 'running' }], 'deny'],
      ['anthropic', [{ status: 'running' }, { status: 'failed' }], 'deny'],
      ['anthropic', [{ status: 'running' }, { status: 'completed' }], 'allow'],
      ['responses', [{ status: 'completed' }], 'allow'],
      ['responses', [{ call_id: undefined, name: 'shell' }], 'allow'],
      ['responses', [{ status: 'incomplete' }], 'deny'],
      ['responses', [{ status: 'in_progress' }], 'deny'],
      ['responses', [{ status: 'in_progress' }, { status: 'completed' }], 'allow'],
      ['responses', [shellOutput({ type: 'exit', exit_code: 0 })], 'allow'],
      ['responses', [shellOutput({ type: 'exit', exit_code: 1 })], 'deny'],
      ['responses', [shellOutput({ type: 'timeout' })], 'deny'],
      ['responses', [{ output: 'Wall time: 10 seconds\nProcess running with session ID 3\nOutput:' }], 'deny'],
      ['responses', [{ output: 'Script running with cell ID 2' }], 'deny'],
      ['anthropic', [{ content: 'Command running in background with ID: b1.' }], 'deny'],
      ['chat', [{}], 'allow'],
      ['chat', [{ status: 'error' }], 'deny'],
      ['gemini', [{ response: { output: '' } }], 'allow'],
      ['gemini', [{ response: { error: 'No.' } }], 'deny'],
      ['gemini', [{ response: {}, willContinue: true }], 'deny'],
      ['gemini', [{ response: {}, willContinue: true }, { response: {} }], 'allow'],
    ])('%s: after tests with the results %j, shipping gets %s', async (api, results, expected) => {
      const id = `tests_${++count}`;
      const headers = source === 'the session' ? { 'x-session-id': id } : {};
      proxy.upstream.play([{ calls: [{ name: 'shell', input, id }] }, { calls: [{ name: 'ship', input: {} }] }, {}]);
      await post(proxy, api, {}, { headers });
      expect(await decisions(await post(proxy, api, CONVERSATIONS[api](id, results), { headers }))).toEqual([expected]);
    });
  });
});
