import { join } from 'node:path';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { cli, eventually, ROOT, scratch } from '../support/cli.js';
import { startProxy } from '../support/proxy.js';
import { bearer, HELD, newKey, raceForBudget, SMALL, stalled } from './budget-race.js';
import { APIS, ask, BLOCKED, MODES, pathOf, post, shell, traceIdOf } from './clients.js';

const codeOf = async (response) => [response.status, (await response.json()).error.type];
const budgetOf = async (proxy, name) => (await proxy.api('/spend')).body.budgets.find(({ key }) => key === name);

describe('a proxy that holds the provider keys', () => {
  let proxy, key;
  beforeAll(async () => {
    proxy = await startProxy({ env: { ...HELD, OPENAI_API_KEY: 'not-for-the-proxy' } });
    key = await newKey(proxy, 'ci', '--workspace', 'web', '--member', 'builds', '--daily', '100');
  });

  it.each(APIS)("sends its own key in place of each of the client's credentials: %s", async (api) => {
    proxy.upstream.play([{ text: 'Hi.' }]);
    const headers = { ...bearer(key), 'x-api-key': key, ...(api === 'gemini' && { 'x-goog-api-key': key }) };
    const url = proxy.url + pathOf(api) + (api === 'gemini' ? `?key=${key}` : '');
    const response = await fetch(url, { method: 'POST', headers, body: '{"model":"gpt-4o"}' });
    const sent = JSON.stringify(proxy.upstream.requests);
    expect(response.status).toBe(200);
    expect(sent.match(/held-\w+|vk_|not-for/g)).toEqual([
      `held-${{ anthropic: api, gemini: 'google' }[api] ?? 'openai'}`,
    ]);
  });

  it('turns away a missing key, an own key and another workspace, and asks no provider', async () => {
    proxy.upstream.play([]);
    const tries = [{ authorization: '' }, {}, { ...bearer(key), 'x-workspace-id': 'other' }];
    expect(await Promise.all(tries.map((headers) => post(proxy, 'chat', {}, { headers }).then(codeOf)))).toEqual([
      [401, 'missing_key'],
      [401, 'vk_required'],
      [403, 'workspace_mismatch'],
    ]);
    expect(proxy.upstream.requests).toEqual([]);
  });

  it('gives a virtual key no way into the API', async () => {
    expect((await fetch(`${proxy.url}/api/spend`, { headers: bearer(key) })).status).toBe(401);
  });

  it.each(MODES)('counts and prices tokens alike: %s, %s', async (api, mode) => {
    const reasoning = api === 'anthropic' ? undefined : 300;
    proxy.upstream.play([{ text: 'Hi.', usage: { input: 10_000, cached: 4000, output: 1000, reasoning } }]);
    const { traceId } = await ask(proxy, api, mode, { headers: { 'x-api-key': key, ...bearer(key) } });
    expect(await proxy.trace(traceId)).toMatchObject({
      ...{ workspace: 'web', member: 'builds', key: 'ci', complianceScore: 1, tokenUtility: 'USEFUL' },
      ...{ rawInputTokens: 10_000, cacheReadInputTokens: 4000, outputTokens: 1000 },
      ...(reasoning && { reasoningTokens: reasoning }),
      actualCostUsd: { anthropic: 0.0114, gemini: 0.00442 }[api] ?? 0.03,
    });
  });

  it('meters embeddings', async () => {
    proxy.upstream.play([{ deliver: (_, response) => response.end('{"data":[],"usage":{"prompt_tokens":500000}}') }]);
    const body = '{"model":"text-embedding-3-small","input":"x"}';
    const response = await fetch(`${proxy.url}/v1/embeddings`, { method: 'POST', headers: bearer(key), body });
    expect(await proxy.trace(traceIdOf(response))).toMatchObject({ api: 'embeddings', actualCostUsd: 0.01 });
  });

  it("charges the price of OpenAI's priority tier", async () => {
    proxy.upstream.play([{ usage: { input: 100_000, output: 0 } }]);
    const response = await post(proxy, 'chat', { model: 'gpt-5', service_tier: 'priority' }, { headers: bearer(key) });
    expect((await proxy.trace(traceIdOf(response))).actualCostUsd).toBe(0.25);
  });

  it('refuses a model with no price under a budget, until it is given one', async () => {
    proxy.upstream.play([{ usage: { input: 1000, output: 1000 } }]);
    const send = () => post(proxy, 'chat', { model: 'in-house' }, { headers: bearer(key) });
    expect(await codeOf(await send())).toEqual([403, 'model_not_allowed']);
    await proxy.cli('prices', 'set', 'in-house', '--input', '1', '--output', '2');
    await proxy.api('/spend');
    expect((await proxy.trace(traceIdOf(await send()))).actualCostUsd).toBe(0.003);
  });

  it('charges a client that leaves its estimate, and one that the provider refused nothing', async () => {
    proxy.upstream.play([
      { text: 'One two', deliver: (frames, response) => response.write(frames.slice(0, 2).join('')) },
      { deliver: (_, response) => response.writeHead(500).end('{}') },
    ]);
    const left = await post(proxy, 'chat', { ...SMALL, stream: true }, { headers: bearer(key) });
    await left.body.cancel();
    const failed = await post(proxy, 'chat', SMALL, { headers: bearer(key) });
    expect(await proxy.trace(traceIdOf(left))).toMatchObject({
      actualCostUsd: null,
      estimatedCostUsd: expect.closeTo(0.12, 3),
    });
    expect(await proxy.trace(traceIdOf(failed))).toMatchObject({ actualCostUsd: 0 });
  });

  it('finds room for a picture in a budget that its base64 would not fit as text', async () => {
    const headers = bearer(await newKey(proxy, 'pictures', '--daily', '1'));
    const url = `data:image/png;base64,${Buffer.alloc(2_000_000, 'picture').toString('base64')}`;
    const messages = [{ role: 'user', content: [{ type: 'image_url', image_url: { url } }] }];
    proxy.upstream.play([{ text: 'A cat.' }]);
    expect((await post(proxy, 'chat', { ...SMALL, messages }, { headers })).status).toBe(200);
  });

  it('charges for all of a long stream that ends before its usage', async () => {
    const deliver = (frames, response) => response.end(frames[0] + frames[1].repeat(9999));
    proxy.upstream.play([{ text: 'One two', deliver }]);
    const cut = await post(proxy, 'chat', { model: 'gpt-4o', stream: true }, { headers: bearer(key) });
    await cut.text();
    expect((await proxy.trace(traceIdOf(cut))).estimatedCostUsd).toBeCloseTo(0.12, 3);
  });

  it('blocks a refused call when there is no budget to ask again, and then refuses the next request', async () => {
    const headers = bearer(await newKey(proxy, 'small', '--daily', '0.2'));
    proxy.upstream.play([{ calls: [shell('rm -rf /srv')], usage: { input: 0, output: 10_000 } }]);
    const blocked = await post(proxy, 'chat', { ...SMALL, messages: [] }, { headers });
    expect((await blocked.json()).choices[0].message.content).toContain(BLOCKED);
    await proxy.trace(traceIdOf(blocked));

    const refused = await post(proxy, 'chat', SMALL, { headers });
    expect(await codeOf(refused)).toEqual([429, 'BUDGET_EXCEEDED']);
    expect([refused.headers.get('retry-after'), refused.headers.get('x-should-retry')]).toEqual([
      expect.stringMatching(/^\d+$/),
      'false',
    ]);
    expect(proxy.upstream.requests).toHaveLength(1);
    expect(await proxy.trace(traceIdOf(refused))).toMatchObject({ enforcementAction: 'KILL', actualCostUsd: 0 });
    expect(await budgetOf(proxy, 'small')).toMatchObject({ used_usd: 0.1, reserved_usd: 0, left_usd: 0.1 });
  });

  it('shows the same spend in the traces, the totals and the metrics', async () => {
    proxy.upstream.play([{}]);
    for (let n = 0; n < 2; n++) await proxy.trace(traceIdOf(await post(proxy, 'chat', {}, { headers: bearer(key) })));
    const { data } = (await proxy.api('/traces')).body;
    const { next } = (await proxy.api('/traces?limit=1')).body;
    expect((await proxy.api(`/traces?before=${next}`)).body.data).toEqual(data.slice(1));

    const sum = (values) => values.reduce((total, value) => total + value);
    const { this_month, by_member, by_model } = (await proxy.api('/spend')).body;
    const metrics = await (await fetch(`${proxy.url}/metrics`)).text();
    for (const parts of [
      data.map((trace) => trace.actualCostUsd ?? trace.estimatedCostUsd),
      ...[by_member, by_model].map((rows) => rows.map(({ cost_usd }) => cost_usd)),
      metrics.match(/(?<=^bridge_proxy_spend_usd_total\S+ ).+/gm).map(Number),
    ]) {
      expect(sum(parts)).toBeCloseTo(this_month.cost_usd, 6);
    }
    expect(metrics).toContain('bridge_budget_used_ratio{scope="key",period="daily"}');
  });

  it("serves the providers' SDKs under exec, with no settings of their own", async () => {
    proxy.upstream.play([{ text: 'Hi.' }]);
    const script = `
      const messages = [{ role: 'user', content: 'Hello.' }];
      const clients = [
        new (await import('openai')).OpenAI(),
        new (await import('@anthropic-ai/sdk')).Anthropic(),
        new (await import('@google/genai')).GoogleGenAI({}),
      ];
      // Their defaults are real hosts.
      const urls = [clients[0].baseURL, clients[1].baseURL, clients[2].apiClient.getBaseUrl()];
      if (!urls.every((url) => url.startsWith(process.env.INTUTIC_PROXY_URL))) throw new Error(urls.join());
      await clients[0].chat.completions.create({ model: 'gpt-4o', messages });
      await clients[1].messages.create({ model: 'claude-haiku-4-5', max_tokens: 9, messages });
      await clients[2].models.generateContent({ model: 'gemini-2.5-flash', contents: 'Hello.' });`;
    const cwd = scratch();
    await cli(['init', '--proxy-url', proxy.url], { cwd });
    const node = [process.execPath, '--input-type=module', '-e', script];
    const inRoot = ['sh', '-c', 'cd "$0" && exec "$@"', join(ROOT, 'test')];
    const { code, stderr } = await cli(['exec', '--', ...inRoot, ...node], { cwd, env: { BRIDGE_PROXY_KEY: key } });
    expect([code, stderr]).toEqual([0, '']);
    expect(proxy.upstream.requests.map(({ api }) => api)).toEqual(['chat', 'anthropic', 'gemini']);
  });

  it('stops taking a key once it is revoked', async () => {
    await proxy.cli('keys', 'revoke', 'ci');
    await eventually(async () => expect((await post(proxy, 'chat', {}, { headers: bearer(key) })).status).toBe(401));
    expect(proxy.process.stdout).not.toMatch(/vk_\w{20}|held-/);
  });
});

it('lets no web page use a loopback proxy, though a program may with the same key', async () => {
  const proxy = await startProxy();
  proxy.upstream.play([{}]);
  const headers = { origin: 'https://site.example' };
  expect(await codeOf(await post(proxy, 'chat', {}, { headers }))).toEqual([401, 'vk_required']);
  expect((await post(proxy, 'chat', {})).status).toBe(200);
  expect(proxy.upstream.requests).toHaveLength(1);
});

describe('budgets', () => {
  it('hold between two processes on one store', async () => void (await raceForBudget({})));

  it('still count what was spent and what was under way after SIGKILL', async () => {
    const first = await startProxy({ env: HELD });
    const headers = bearer(await newKey(first, 'ci', '--monthly', '0.3'));
    first.upstream.play([{ usage: { input: 0, output: 10_000 } }, stalled().reply]);
    await first.trace(traceIdOf(await post(first, 'chat', SMALL, { headers })));
    const lost = post(first, 'chat', SMALL, { headers }).catch(() => undefined);
    await eventually(() => expect(first.upstream.requests).toHaveLength(2));
    await Promise.all([first.stop('SIGKILL'), lost]);

    const second = await startProxy({ cwd: first.cwd, env: HELD });
    expect(await budgetOf(second, 'ci')).toMatchObject({ used_usd: 0.1, reserved_usd: expect.closeTo(0.12, 3) });
    expect(await codeOf(await post(second, 'chat', SMALL, { headers }))).toEqual([429, 'BUDGET_EXCEEDED']);
  });
});
