import { randomUUID } from 'node:crypto';
import Anthropic from '@anthropic-ai/sdk';
import { beforeAll, describe, expect, it } from '@jest/globals';
import OpenAI from 'openai';
import { signatureOf } from '../../fixtures/upstreams/reply.js';
import { PLACEHOLDERS } from '../../src/scanning/secrets/placeholder.js';
import { scratch } from '../support/cli.js';
import { RULES } from '../support/daemon.js';
import { startProxy } from '../support/proxy.js';
import { ask, GITHUB_TOKEN, KEY, MODES, NO_RM, post, shell } from './clients.js';
import { BOUND_MODEL, conversation, entriesOf } from './conversations.js';
import { onSeeing, reason } from './filters/modules.js';

const rules = {
  ...RULES,
  'order.md': '---\ntitle: Order\nrequires_before: verify -> refund\nmax_calls: archive <= 1\n---\n',
};

/** `replica` shares the proxy's secret and none of its memory, as after a restart. `stranger` shares neither. */
let proxy, replica, stranger;
beforeAll(async () => {
  proxy = await startProxy({ rules });
  const { upstream, cwd } = proxy;
  [replica, stranger] = await Promise.all([startProxy({ rules, upstream, cwd }), startProxy({ rules, upstream })]);
});

const WIPE = { thinking: 'Wipe it.', text: 'On it.', calls: [shell('rm -rf build')] };
const AGAIN = { thinking: 'Try once more.', text: 'Again.', calls: [shell('rm -rf dist')] };
const LIST = { thinking: 'Look first.', text: 'One by one.', calls: [shell('ls')] };
const DONE = { thinking: 'That is all.', text: 'Done.' };
const unsigned = ({ thinking, ...said }) => said;

const begin = (api, mode, more = '') => conversation(api, mode, `Tidy up ${randomUUID()}.${more}`);
const times = ({ text }, part) => text.split(part).length - 1;

/** The provider's cache, and its binding of thinking, both need each request to begin with the one before. */
function expectToExtend(later, earlier) {
  expect(entriesOf(later).slice(0, entriesOf(earlier).length)).toEqual(entriesOf(earlier));
  expect(later.text).not.toContain('TFBridge');
}

describe.each(MODES)('%s, %s', (api, mode) => {
  it.each([
    ['a call', [WIPE, LIST]],
    ['text', [WIPE, DONE]],
    ['a call, at the third try', [WIPE, AGAIN, LIST]],
    ['a call with no thinking', [WIPE, unsigned(LIST)]],
    ['text with no thinking', [WIPE, unsigned(DONE)]],
    ['text, with no thinking at all', [WIPE, DONE].map(unsigned)],
  ])('keeps a refusal in front of the model after a re-ask that ended in %s', async (_, script) => {
    const agent = begin(api, mode);
    const asked = (await agent.turn(proxy, script)).at(-1);
    const [second] = await agent.turn(proxy, [LIST]);
    const [third] = await agent.turn(proxy, [DONE]);

    expectToExtend(second, asked);
    expectToExtend(third, second);
    expect(times(second, NO_RM)).toBe(script.length - 1);
    expect(JSON.stringify(agent.history)).not.toMatch(/rm -rf|Intutic/);
  });

  it('says nothing twice, and loses nothing, of what was streamed before the re-ask', async () => {
    const agent = begin(api, mode);
    await agent.turn(proxy, [{ ...WIPE, text: 'Wiping now.' }, AGAIN, { ...LIST, text: 'Again. Listing.' }]);
    const [next] = await agent.turn(proxy, [DONE]);

    expect(['Wiping', 'now.', 'Again.', 'Listing.'].map((word) => times(next, word))).toEqual([1, 1, 2, 1]);
    if (api !== 'chat') expect([WIPE, AGAIN, LIST].map((said) => times(next, signatureOf(said)))).toEqual([1, 1, 1]);
  });

  it('tells the model which calls a notice was about', async () => {
    const agent = begin(api, mode);
    await agent.turn(proxy, [WIPE, AGAIN, { thinking: 'A last try.', calls: [shell('rm -rf cache')] }]);
    const [second] = await agent.turn(proxy, [LIST]);
    const [third] = await agent.turn(proxy, [DONE]);

    for (const part of ['rm -rf build', 'rm -rf dist', 'rm -rf cache', NO_RM]) expect(second.text).toContain(part);
    expectToExtend(third, second);
    expect(JSON.stringify(agent.history)).not.toContain('rm -rf');
  });

  it('goes on at a proxy that cannot read what the client brings', async () => {
    const agent = begin(api, mode);
    await agent.turn(proxy, [WIPE, LIST]);
    await agent.turn(proxy, [{ ...LIST, thinking: 'And again.' }]);
    const [next] = await agent.turn(stranger, [DONE]);
    expect([next.text.includes(' one.'), times(next, 'rm -rf')]).toEqual([true, 0]);
    expect(next.text).not.toContain('TFBridge');
  });

  it.each([
    ['a re-ask', [WIPE, DONE].map(unsigned)],
    ['a notice', [unsigned(WIPE)]],
  ])('shows %s to no other caller, and in no other conversation', async (_, script) => {
    const agent = begin(api, mode);
    await agent.turn(proxy, script);
    const other = begin(api, mode);
    other.history.push(...agent.history.slice(1).map(({ id, ...sameWords }) => sameWords));

    expect((await other.turn(proxy, [DONE]))[0].text).not.toContain('rm -rf');
    expect((await agent.turn(proxy, [unsigned(DONE)], 'another-provider-key'))[0].text).not.toContain('rm -rf');
    expect((await agent.turn(proxy, [DONE]))[0].text).toContain('rm -rf');
  });

  it.each([
    ['short', ''],
    ['long', ' Be careful.'.repeat(4000)],
  ])('does not count refused calls as made, in a %s conversation', async (_, more) => {
    const [verify, archive, refund] = ['verify', 'archive', 'refund'].map((name) => ({ name, input: {} }));
    const agent = begin(api, mode, more);
    await agent.turn(proxy, [{ ...WIPE, calls: [verify, archive, ...WIPE.calls] }, LIST]);

    expect(await agent.turn(proxy, [{ calls: [archive] }])).toHaveLength(1);
    expect(await agent.turn(proxy, [{ calls: [refund] }, DONE])).toHaveLength(2);
  });

  it('works in a conversation that holds a secret', async () => {
    const agent = begin(api, mode, ` The token is ${GITHUB_TOKEN}.`);
    const using = (said) => (request) => {
      const [placeholder] = request.text.match(PLACEHOLDERS);
      return { ...said, text: `With ${placeholder} then.`, calls: said.calls && [shell(`rm -rf ${placeholder}`)] };
    };
    const [, asked] = await agent.turn(proxy, (request) => using(times(request, NO_RM) ? { text: '' } : WIPE)(request));
    const [next] = await agent.turn(proxy, [DONE]);

    expectToExtend(next, asked);
    expect([times(next, GITHUB_TOKEN), times(next, 'then.')]).toEqual([0, 2]);
  });
});

describe.each(MODES.filter(([api]) => api !== 'chat'))('%s, %s, on another replica', (api, mode) => {
  it('finds the refusal in what the client sends back', async () => {
    const agent = begin(api, mode);
    const asked = (await agent.turn(proxy, [WIPE, AGAIN, LIST])).at(-1);
    const [second] = await agent.turn(replica, [DONE]);
    const [third] = await agent.turn(proxy, [DONE]);

    expectToExtend(second, asked);
    expectToExtend(third, second);
  });
});

describe.each([['streamed'], ['whole']])('thinking that is bound to its conversation, %s', (mode) => {
  it('is rejected by the stand-in, and through the proxy, once the client changes what came before', async () => {
    const agent = begin('anthropic', mode);
    await agent.turn(proxy, [WIPE, LIST]);
    agent.history[0].content = 'Something else.';
    await expect(agent.turn(proxy, [DONE])).rejects.toThrow('bound to a different conversation');
  });

  const ORDERS = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) => [1, 2, 4].map((bit) => (bits & bit ? 'replica' : 'proxy')));

  describe.each([
    ['a re-ask with no thinking', [WIPE, unsigned(LIST)]],
    ['a notice', [WIPE, AGAIN, { ...WIPE, thinking: 'A last try.' }]],
  ])('stays valid after %s', (_, script) => {
    it.each(ORDERS)('when the next turns go to %s, %s and %s', async (...order) => {
      const agent = begin('anthropic', mode);
      await agent.turn(proxy, script);
      for (const [at, name] of order.entries()) {
        const [sent] = await agent.turn({ proxy, replica }[name], [{ ...LIST, thinking: `Step ${at}.` }]);
        expect(times(sent, '"Step ')).toBe(at);
        if (order[0] === 'proxy') expect(sent.text).toContain('rm -rf build');
      }
    });
  });

  it("stays valid after a filter's notice, which the client never sees", async () => {
    const filters = scratch({ 'notice.wasm': onSeeing('sonnet-5', '(i32.const 3)', reason('Think again.')) });
    const filtered = await startProxy({ upstream: proxy.upstream, env: { BRIDGE_FILTERS_DIR: filters } });
    const agent = begin('anthropic', mode);
    const [first] = await agent.turn(filtered, [DONE]);
    const [second] = await agent.turn(filtered, [DONE]);

    expectToExtend(second, first);
    expect([times(second, 'Think again.'), JSON.stringify(agent.history).includes('Think again.')]).toEqual([2, false]);
  });
});

describe.each([['streamed'], ['whole']])("Anthropic's threads, %s", (mode) => {
  function newThread() {
    let thread = { type: 'create' };
    return async (at, script, content) => {
      at.upstream.play(script);
      const { messages } = new Anthropic({ baseURL: at.url, apiKey: KEY, maxRetries: 0 }).beta;
      const body = { model: BOUND_MODEL, max_tokens: 9, thread, messages: [{ role: 'user', content }] };
      const message = await (mode === 'streamed' ? messages.stream(body).finalMessage() : messages.create(body));
      thread = { type: 'continue', previous_message_id: message.id };
      return message.content.flatMap(({ id }) => (id ? { type: 'tool_result', tool_use_id: id, content: 'ok' } : []));
    };
  }

  it('go on after a re-ask, a refusal and a call that got a new id', async () => {
    const say = newThread();
    const results = await say(proxy, [WIPE, LIST], 'Tidy up.');
    expect(await say(proxy, [WIPE], results)).toEqual([]);
    expect(proxy.upstream.requests).toHaveLength(3);

    const renamed = await say(proxy, [{ calls: [shell('ls', 'not usable')] }], 'Then list it.');
    expect(entriesOf(proxy.upstream.requests[0])).toMatchObject([
      { content: [{ type: 'tool_result', content: NO_RM }] },
      { content: 'Then list it.' },
    ]);
    expect(renamed[0].tool_use_id).not.toBe('not usable');
    expect(await say(proxy, [DONE], renamed)).toEqual([]);
  });

  it("go on at another replica, through the SDK's own replay", async () => {
    let at = proxy;
    const moving = (url, init) => fetch(String(url).replace(proxy.url, at.url), init);
    const client = new Anthropic({ baseURL: proxy.url, apiKey: KEY, maxRetries: 0, fetch: moving });
    const thread = client.beta.messages.thread({ model: BOUND_MODEL, max_tokens: 9 });
    const say = (content) => {
      const message = { role: 'user', content };
      return mode === 'streamed' ? thread.stream([message]).finalMessage() : thread.send([message]);
    };
    proxy.upstream.play([WIPE, DONE, { text: 'Still here.' }]);
    await say('Tidy up.');
    at = replica;
    expect((await say('Go on.')).content).toMatchObject([{ text: 'Still here.' }]);
  });
});

it('puts hidden turns back for a client that sends only the ids of items', async () => {
  const { responses } = new OpenAI({ baseURL: `${proxy.url}/v1`, apiKey: KEY, maxRetries: 0 });
  const input = [{ role: 'user', content: randomUUID() }];
  proxy.upstream.play([{ ...WIPE, text: '' }, DONE]);
  const { output } = await responses.stream({ model: 'm', input }).finalResponse();
  const references = output.map(({ id }) => ({ type: 'item_reference', id }));
  await responses.create({ model: 'm', input: [...input, ...references] });

  const [, asked, next] = proxy.upstream.requests;
  expect(entriesOf(next)).toEqual([...entriesOf(asked), ...references.slice(1)]);
});

it.each([
  ['anthropic', '/v1/messages/count_tokens', 'messages'],
  ['responses', '/v1/responses/compact', 'input'],
  ['responses', '/v1/responses/input_tokens', 'input'],
  ['gemini', '/v1beta/models/gemini-2.5-flash:countTokens', 'contents'],
])('gives the provider its own signatures in %s at %s', async (api, path, field) => {
  const agent = begin(api, 'whole');
  const [, asked] = await agent.turn(proxy, [WIPE, LIST]);
  const body = JSON.stringify({ model: 'gpt-4o', [field]: agent.history });
  await fetch(proxy.url + path, { method: 'POST', headers: { authorization: `Bearer ${KEY}` }, body });
  expectToExtend(proxy.upstream.requests[2], asked);
});

it.each([
  ['chat', /"id":"chatcmpl-\w+/g],
  ['responses', /"id":"resp_\w+/g],
  ['anthropic', /"id":"msg_\w+/g],
  ['gemini', /"responseId":"\w+/g],
])('gives a stream of several attempts one id, in %s', async (api, ids) => {
  for (const last of [LIST, WIPE]) {
    proxy.upstream.play([WIPE, AGAIN, last]);
    const { wire } = await ask(proxy, api, 'streamed');
    expect([proxy.upstream.requests.length, new Set(wire.match(ids)).size]).toEqual([3, 1]);
  }
});

it('counts the tokens of a stored response from its last attempt', async () => {
  const { responses } = new OpenAI({ baseURL: `${proxy.url}/v1`, apiKey: KEY, maxRetries: 0 });
  proxy.upstream.play([WIPE, DONE]);
  const { id } = await responses.stream({ model: 'm', input: randomUUID() }).finalResponse();
  const next = { model: 'm', input: 'Go on.', previous_response_id: id };
  await responses.inputTokens.count(next);
  await responses.create(next);

  const [counted, sent] = proxy.upstream.requests.slice(2).map(({ body }) => body.previous_response_id);
  expect(counted).toBe(sent);
  expect(sent).not.toBe(id);
});

it.each([['TFBridge'], ['TFBridgeAAAA'], ['TFBridge/////wAA'], [`TFBridgeAAAAAQ${'A'.repeat(90)}`]])(
  'passes on a request whose signature is the damaged %s',
  async (signature) => {
    proxy.upstream.play([DONE]);
    const content = [
      { type: 'thinking', signature },
      { type: 'text', text: 'Hello.' },
    ];
    expect((await post(proxy, 'anthropic', { messages: [{ role: 'assistant', content }] })).status).toBe(200);
  },
);
