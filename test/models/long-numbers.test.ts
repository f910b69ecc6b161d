import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { startControlPlane } from '../../fixtures/control-plane.js';
import { ExactNumber, stringifyJson } from '../../src/util/json.js';
import { eventually, scratch } from '../support/cli.js';
import { startProxy } from '../support/proxy.js';
import { GITHUB_TOKEN, MODES, post } from './clients.js';
import { placeholdersIn } from './secrets/support.js';

const [KEPT, OTHER] = ['1234567890123456789', '1234567890123456788'];
const sop = (rules) => `---\n${rules}\n---\n`;
const rules = {
  'keep.md': sop(`deny_tools: ban\nwhen: input.id == ${KEPT}`),
  'review.md': sop('review_before: publish'),
  'sum.md': sop('max_sum: pay.wei <= 9007199254740992\nper: input.id'),
  'keep.test.yaml': `
- { tool: ban, input: { id: ${KEPT} }, expect: deny }
- { tool: ban, input: { id: ${OTHER} }, expect: allow }`,
};
const withId = (name, digits, more = {}) => ({ name, input: { id: new ExactNumber(digits), ...more } });

/** A stream has the arguments in pieces. */
function withPiecesJoined(answer) {
  const pieces = [...answer.matchAll(/"(?:arguments|partial_json)":("(?:[^"\\]|\\.)*")/g)];
  return answer + pieces.map(([, piece]) => JSON.parse(piece)).join('');
}

describe('a number that a double would round', () => {
  const notices = [];
  const receiver = createServer(async (request, response) => {
    notices.push(await text(request));
    response.end();
  });
  let plane;
  let proxy;
  beforeAll(async () => {
    await once(receiver.listen(0, '127.0.0.1'), 'listening');
    plane = await startControlPlane();
    const BRIDGE_WEBHOOK_URL = `http://127.0.0.1:${receiver.address().port}`;
    const env = { ...plane.env, BRIDGE_WEBHOOK_URL, BRIDGE_PROXY_HOLD_WAIT_MS: '0' };
    proxy = await startProxy({ rules, env, local: false });
  });
  afterAll(async () => {
    await proxy.stop('SIGKILL');
    receiver.close().closeAllConnections();
    await plane.close();
  });

  const PROMPTS = {
    chat: (content) => ({ messages: [{ role: 'user', content }] }),
    responses: (input) => ({ input }),
    anthropic: (content) => ({ messages: [{ role: 'user', content }] }),
    gemini: (text) => ({ contents: [{ role: 'user', parts: [{ text }] }] }),
  };

  it.each(MODES)('loses no digit on %s, %s, in a request and an answer that are rewritten', async (api, mode) => {
    const stream = mode === 'streamed';
    const sent = [];
    // The token is masked, the first call is refused, and the id of the second has been seen before.
    proxy.upstream.play((request) => ({
      calls: [{ ...withId('ban', sent.push(request.text) === 1 ? KEPT : OTHER), id: 'call_1' }],
    }));
    const body = { model: 'gpt-4o', ...PROMPTS[api](GITHUB_TOKEN), stream, seed: new ExactNumber('9007199254740993') };
    const answer = await (await post(proxy, api, stringifyJson(body), { stream })).text();

    expect(sent).toEqual(Array(2).fill(expect.stringContaining('"seed":9007199254740993')));
    expect(sent[0]).not.toContain(GITHUB_TOKEN);
    expect(sent[1].replaceAll('\\', '')).toContain(`{"id":${KEPT}}`);
    expect(withPiecesJoined(answer)).toContain(`{"id":${OTHER}}`);
  });

  it.each(MODES)('loses no digit on %s, %s, in a call whose secret is restored', async (api, mode) => {
    const stream = mode === 'streamed';
    proxy.upstream.play((request) => ({ calls: [withId('note', KEPT, { token: placeholdersIn(request)[0] })] }));
    const answer = await (await post(proxy, api, { ...PROMPTS[api](GITHUB_TOKEN), stream })).text();
    expect(withPiecesJoined(answer)).toContain(`{"id":${KEPT},"token":"${GITHUB_TOKEN}"}`);
  });

  it('is shown exactly to the approver, the hook gate, the webhook and the log', async () => {
    proxy.upstream.play([{ calls: [withId('publish', KEPT)] }]);
    await post(proxy, 'anthropic', PROMPTS.anthropic('Go.'));
    const exact = `{"id":${KEPT}}`;
    expect((await proxy.cli('holds', 'list')).stdout).toContain(`"id": ${KEPT}\n`);
    for (const args of [
      ['holds', 'list', '--json'],
      ['log', '--tool', 'publish'],
      ['log', '--tool', 'publish', '--json'],
    ])
      expect((await proxy.cli(...args)).stdout).toContain(exact);
    expect(stringifyJson(plane.requests.findLast(({ route }) => route === 'hook-gate').body)).toContain(exact);
    await eventually(() =>
      expect(notices.find((notice) => notice.includes('hold.created'))).toContain(`"input":${exact}`),
    );
  });

  it('is summed and counted by every digit', async () => {
    const pays = async (id, wei) => {
      proxy.upstream.play([{ calls: [withId('pay', id, { wei: new ExactNumber(wei) })] }, { text: 'No.' }]);
      return (await (await post(proxy, 'chat', PROMPTS.chat('Go.'))).text()).includes('tool_calls');
    };
    expect(await pays(KEPT, '9007199254740993')).toBe(false);
    expect(await pays(KEPT, '9007199254740992')).toBe(true);
    expect(await pays(OTHER, '9007199254740992')).toBe(true);
    expect(await pays(KEPT, '1')).toBe(false);
  });

  it('is read exactly in explain, in examples and in a backtest', async () => {
    const policy = (...args) => proxy.cli('policy', ...args, '--sops', proxy.sops);
    const explained = async (id) => JSON.parse((await policy('explain', 'ban', `{"id":${id}}`, '--json')).stdout);
    expect(JSON.stringify(await explained(KEPT))).toContain('"deny"');
    expect(JSON.stringify(await explained(OTHER))).not.toContain('"deny"');
    expect(await policy('test')).toMatchObject({ code: 0, stderr: '' });

    const moved = scratch({ 'keep.md': sop(`deny_tools: pay\nwhen: input.id == ${OTHER}`) });
    proxy.upstream.play([{ calls: [withId('pay', OTHER, { wei: 0 })] }]);
    await post(proxy, 'chat', PROMPTS.chat('Go.'));
    const { stdout } = await proxy.cli('policy', 'backtest', '--sops', moved);
    expect(stdout).toContain(`{"id":${OTHER},"wei":0}`);
  });
});
