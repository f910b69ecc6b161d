import { describe, expect, it } from '@jest/globals';
import { parseHookEvent, readHookEvent } from '../../src/adapters/agents/hooks/events.js';
import { claude, codex, gemini, running } from './support.js';

const read = (event) => readHookEvent(event, () => '/app');

it.each([
  ['claude-code', claude(), true],
  ['claude-code', claude({ permission_mode: 'bypassPermissions' }), false],
  ['codex', codex(), false],
  ['gemini-cli', gemini(), false],
])('knows an event of %s, and whether it can ask', (agent, event, canAsk) => {
  expect(read(event)).toMatchObject({ agent, canAsk, request: { agent, session_id: 'one', input: { command: 'ls' } } });
});

it("takes an MCP tool's server from what Gemini CLI says of it", () => {
  const event = gemini({ tool_name: 'mcp_my_shop_pay', mcp_context: { server_name: 'my_shop', tool_name: 'pay' } });
  expect(read(event).request).toMatchObject({ server: 'my_shop', tool: 'pay', alias: 'mcp_my_shop_pay' });
});

describe('the folder of a command', () => {
  it.each([
    ['/app', undefined],
    ['/app/.intutic/sops', '.intutic/sops'],
    ['/app/..data', '..data'],
    ['/home/dev/.ssh', '/home/dev/.ssh'],
  ])('is %s, and is given as %s', (cwd, given) => expect(read(codex({ cwd })).request.input.cwd).toBe(given));

  it('starts from the project that the transcript names, where nothing else does', () => {
    const event = claude({ cwd: '/srv/my.app/lib', transcript_path: '/home/dev/.claude/projects/-srv-my-app/1.jsonl' });
    expect(readHookEvent(event).request.input.cwd).toBe('lib');
    expect(readHookEvent({ ...event, transcript_path: undefined }).request.input.cwd).toBe('/srv/my.app/lib');
  });

  it.each([
    ['Grep', { pattern: 'key' }, 'lib'],
    ['Grep', { pattern: 'key', path: 'a' }, 'lib'],
    ['Grep', { pattern: 'key', path: '/app/a' }, undefined],
    ['Read', { file_path: '/app/lib/a' }, undefined],
    ['WebFetch', { url: 'https://example.com' }, undefined],
  ])('for %s with %j, is %s', (tool_name, tool_input, given) => {
    expect(read(claude({ cwd: '/app/lib', tool_name, tool_input })).request.input.cwd).toBe(given);
  });

  it('is never the one that the model made up', () => {
    const tool_input = { command: 'cat a', dir_path: 'keys' };
    expect(read(gemini({ cwd: '/app', tool_input: { ...tool_input, cwd: 'src' } })).request.input).toEqual(tool_input);
  });

  it('is not given to an MCP tool, which runs elsewhere', () => {
    expect(read(codex({ cwd: '/app/lib', tool_name: 'mcp__ops__shell' })).request.input).toEqual({ command: 'ls' });
  });
});

it.each([
  [claude({ hook_event_name: 'PostToolUse', tool_response: { stdout: '2 failed, as they should' } }), true],
  [claude({ hook_event_name: 'PostToolUse', tool_response: { backgroundTaskId: 'b1' } }), false],
  [claude({ hook_event_name: 'PostToolUse', tool_response: { interrupted: true } }), false],
  [claude({ hook_event_name: 'PostToolUseFailure', error: 'Exit code 3' }), false],
  [gemini({ hook_event_name: 'AfterTool', tool_response: { llmContent: '', error: { message: 'No.' } } }), false],
  [gemini({ hook_event_name: 'AfterTool', tool_input: { command: 'npm test', is_background: true } }), false],
  [codex({ hook_event_name: 'PostToolUse', tool_response: 'ok' }), undefined],
])('reads from %j that success is %s', (event, ok) => expect(read(event).outcome.ok).toBe(ok));

it('keeps both ends of a long result, since a test run sums up at its end', () => {
  const tool_response = `first${'.'.repeat(5_000_000)}3 failed`;
  const { result } = read(codex(running('npm test', { hook_event_name: 'PostToolUse', tool_response }))).outcome;
  expect([result.slice(0, 5), result.slice(-8), result.length < 300_000]).toEqual(['first', '3 failed', true]);
});

it.each([
  ['', 'not valid JSON'],
  ['[]', 'not a JSON object'],
  ['{"tool_name":"Read","tool_name":"Bash"}', 'names a field twice'],
  [JSON.stringify(claude({ hook_event_name: 'Stop' })), 'only for the events PreToolUse'],
  ...['hook_event_name', 'session_id', 'tool_name', 'tool_input'].map((name) => [
    JSON.stringify(claude({ [name]: undefined })),
    `has no ${name}`,
  ]),
])('refuses %s', (text, cause) => expect(() => read(parseHookEvent(text))).toThrow(cause));
