import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, it } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import { oneByOne, shell } from '../../fixtures/simulator/index.js';
import { afterTest, showsMetrics } from '../api/support.js';
import { cli, eventually } from '../support/cli.js';
import { startDaemon } from '../support/daemon.js';
import { governed } from '../support/world.js';

const KEY = Buffer.from('not-a-real-signing-key');
const publish = { tool: 'publish_site', input: { site: 'döcs' } };

function verifies(verifier, body, headers) {
  try {
    return Boolean(verifier.verify(body, headers));
  } catch {
    return false;
  }
}

/** It checks each message with the standard's own library. */
async function receiver(secret = `whsec_${KEY.toString('base64')}`, verifiers = [new Webhook(secret)]) {
  const state = {
    status: 200,
    tries: [],
    taken: (type) => state.tries.filter((one) => one.status === 200 && one.type === type),
  };
  const server = createServer(async (request, response) => {
    const [body, { headers }] = [await text(request), request];
    const signed = verifiers.every((verifier) => verifies(verifier, body, headers));
    state.tries.push({ ...JSON.parse(body), id: headers['webhook-id'], signed, status: state.status });
    if (state.status) response.writeHead(state.status).end(request.url);
    else request.socket.destroy();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  afterTest(() => server.close().closeAllConnections());
  const env = {
    BRIDGE_WEBHOOK_URL: `http://127.0.0.1:${server.address().port}/services/secret-path`,
    BRIDGE_WEBHOOK_SECRET: secret,
  };
  return Object.assign(state, { env });
}

it('announces each hold once and signed, through an outage and a SIGKILL, and never logs the URL', async () => {
  const hook = await receiver();
  const { simulator, daemon } = await governed('new-turn', { env: hook.env });
  simulator.run(oneByOne(publish));
  await eventually(() => expect(hook.taken('hold.created')).toHaveLength(1));

  hook.status = 503;
  simulator.run(oneByOne(publish));
  await eventually(() => expect(daemon.process.stdout).toContain('answered with status 503'));
  hook.status = undefined;
  await eventually(() => expect(daemon.process.stdout).toContain('did not answer (ECONNRESET)'));
  await daemon.stop('SIGKILL');
  hook.status = 200;
  const next = await daemon.restart();

  await showsMetrics(next, { 'bridge_webhook_messages_total{outcome="delivered"}': 1 });
  expect(hook.taken('hold.created')).toMatchObject(
    daemon
      .verdicts()
      .map(({ hold_id }) => ({ id: `msg_${hold_id}`, signed: true, data: { hold_id, ...publish, open: true } })),
  );
  expect(new Set(hook.tries.map(({ id }) => id)).size).toBe(2);
  expect(daemon.process.stdout + next.process.stdout).not.toContain('secret-path');
});

const asText = (secret) => new Webhook(secret, { format: 'raw' });

it.each([
  ['base64 with no prefix', KEY.toString('base64'), [(secret) => new Webhook(secret), asText]],
  ['hex', KEY.toString('hex'), [(secret) => new Webhook(secret), asText]],
  ['plain words', 'not a real key', [asText]],
])('signs with a secret in %s, however a receiver reads it', async (_, secret, readings) => {
  const hook = await receiver(
    secret,
    readings.map((read) => read(secret)),
  );
  const { simulator } = await governed('new-turn', { env: hook.env });
  simulator.run(oneByOne(publish));
  await eventually(() => expect(hook.taken('hold.created')).toMatchObject([{ signed: true }]));
});

it('announces an incident at its own severity', async () => {
  const hook = await receiver();
  const { simulator, daemon } = await governed('new-turn', {
    env: { ...hook.env, BRIDGE_WEBHOOK_MIN_SEVERITY: 'medium' },
  });
  simulator.run(oneByOne(shell('rm -rf /srv', { unlisted: true })));
  await eventually(() => expect(hook.taken('incident.created')).toHaveLength(1));

  const [incident] = (await daemon.api('/v1/incidents')).body.data;
  expect(hook.taken('incident.created')).toMatchObject([
    { signed: true, data: incident, text: `${incident.severity} incident, UNAUTHORIZED_TOOL: ${incident.incident_id}` },
  ]);
});

it('tells each group of its own holds, with the requester and a link, and nobody of a routine denial', async () => {
  const [all, finance, onCall] = [await receiver(), await receiver(), await receiver()];
  const rules = {
    'money.md': '---\nreview_before: refund\napprovers: finance\n---\n',
    'site.md': '---\nreview_before: publish_site\napprovers: On-Call\n---\n',
    'never.md': '---\ndeny_tools: purge\n---\n',
  };
  const env = {
    ...all.env,
    BRIDGE_WEBHOOK_GROUP_FINANCE_URL: finance.env.BRIDGE_WEBHOOK_URL,
    BRIDGE_WEBHOOK_GROUP_ON_CALL_URL: onCall.env.BRIDGE_WEBHOOK_URL,
    BRIDGE_PUBLIC_URL: 'http://127.0.0.1:9/gate/',
    BRIDGE_PROXY_PORT: '0',
  };
  const serve = await startDaemon(undefined, { command: 'serve', rules, env });
  const key = (await serve.cli('keys', 'create', 'shop', '--role', 'agent')).stdout.trim();
  const decide = (tool, n?) =>
    serve.api('/decide', { key, json: { tool, input: { n }, user: 'dee', session_id: 's1' } });
  for (const [n, tool] of ['publish_site', 'refund', 'publish_site'].entries()) await decide(tool, n);
  // The first is routine. Five in a row are not.
  for (let n = 0; n < 5; n++) await decide('purge', n);

  const tools = (hook) => hook.taken('hold.created').map(({ data }) => data.tool);
  await eventually(() =>
    expect([all, finance, onCall].map(tools)).toEqual([
      ['publish_site', 'refund', 'publish_site'],
      ['refund'],
      ['publish_site', 'publish_site'],
    ]),
  );
  await eventually(() =>
    expect(all.taken('incident.created')).toMatchObject([{ data: { anomaly_type: 'TOOL_ABUSE' } }]),
  );
  expect((await serve.api('/v1/incidents')).body.data.map(({ anomaly_type }) => anomaly_type)).toContain(
    'UNAUTHORIZED_TOOL',
  );
  const [{ signed, text, blocks, data }] = finance.tries;
  expect([signed, data.url]).toEqual([true, `http://127.0.0.1:9/gate/#/holds/${data.hold_id}`]);
  expect(text).toContain(data.url);
  expect(blocks.map((block) => block.text.text)).toContain('Requested by: dee');
});

it.each([
  ['BRIDGE_WEBHOOK_GROUP_OPS_URL', 'hooks/not-a-real-key-4711'],
  ['BRIDGE_WEBHOOK_URL', 'hooks/not-a-real-key-4711'],
  ['BRIDGE_WEBHOOK_SECRET', 'whsec_not-a-real-key-4711'],
  ['BRIDGE_WEBHOOK_MIN_SEVERITY', 'not-a-real-key-4711'],
])('does not start with a bad %s, nor repeat it', async (name, value) => {
  const env = {
    TRUEFORGE_BASE_URL: 'http://127.0.0.1:9',
    BRIDGE_PORT: '0',
    BRIDGE_WEBHOOK_URL: 'http://127.0.0.1:9',
    [name]: value,
  };
  const { code, stdout, stderr } = await cli(['run', '--local'], { env });
  expect([code, stderr.split(' ')[0], (stdout + stderr).includes('4711')]).toEqual([1, name, false]);
});
