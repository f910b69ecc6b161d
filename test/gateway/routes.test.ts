import { expect, it } from '@jest/globals';
import { MESSAGE } from '../live/api.js';
import { MISSPELLINGS, SPELLINGS } from '../live/server-cases.js';
import { gatewayToStub, json } from './support.js';

const HARMLESS = [
  'POST /api/v1/auth/logout',
  'DELETE /api/v1/agents/a1',
  'DELETE /api/v1/mcp-servers/ops/authorize',
  'POST /api/v1/settings/model-providers',
  'PUT /api/v1/settings/model-providers',
  'DELETE /api/v1/settings/model-providers/openai',
  'POST /api/v1/settings/mcp-servers',
  'PUT /api/v1/settings/mcp-servers',
  'POST /api/v1/settings/skills',
  'PUT /api/v1/settings/skills',
  'PUT /api/v1/settings/sandbox-providers',
  'POST /api/v1/schedules',
  'PUT /api/v1/schedules/c1',
  'DELETE /api/v1/schedules/c1',
  'POST /api/v1/schedules/runs',
  'POST /api/internal/list-permissions',
  'GET /api/v1/anything/new',
  'OPTIONS /api/v1/sessions',
];

const UNKNOWN = [
  'POST /api/v1/sessions/s1/approvals',
  'PUT /api/v1/sessions/s1',
  'PATCH /api/v1/agents/a1',
  'POST /api/v2/sessions',
  'POST /api/internal/schedules/runs',
  'POST /api/internal/import/agents',
  'DELETE /api/v1/agents/..%2Fsessions%2Fs1',
  'POST /api/holds/h1/approve',
  'PROPPATCH /',
];

const sendLine = (send, line) => send(...line.split(' '), line.startsWith('P') ? json({}) : {});

const lines = ({ received }) => received.map(({ method, url }) => `${method} ${url}`);

it('passes reads and harmless writes, and refuses the writes that it does not know', async () => {
  const { send, behind } = await gatewayToStub();
  for (const line of UNKNOWN) {
    const { status, error } = await sendLine(send, line);
    expect([status, error.message]).toEqual([403, expect.stringContaining(`"${line}"`)]);
    expect(error.message).toContain('BRIDGE_GATEWAY_EXTRA_WRITES');
  }
  for (const line of HARMLESS) await sendLine(send, line);
  expect(lines(behind)).toEqual(HARMLESS);
});

it('passes the writes that the operator lists, but gives up none of its own routes', async () => {
  const env = { BRIDGE_GATEWAY_EXTRA_WRITES: 'PUT /api/v1/notes/*,\n POST /api/v1/*' };
  const { send, behind } = await gatewayToStub({ env });
  const statuses = [];
  for (const line of [
    'PUT /api/v1/notes/1',
    'PUT /api/v1/notes/1/2',
    'DELETE /api/v1/notes/1',
    'POST /api/v1/sessions',
  ]) {
    statuses.push((await send(...line.split(' '), line.startsWith('P') ? { body: 'text' } : {})).status);
  }
  expect(statuses).toEqual([200, 403, 403, 415]);
  expect(behind.received).toMatchObject([{ url: '/api/v1/notes/1', body: 'text' }]);
});

it('takes every spelling of a route for that route, and forwards the plain one', async () => {
  const { send, behind } = await gatewayToStub();
  behind.answer = (response) => response.writeHead(422).end();
  for (const [name, spell] of SPELLINGS) {
    // Only a route whose body the gateway reads can give a 415.
    expect([name, (await send('POST', spell('01s', 'turns'), { body: '{}' })).status]).toEqual([name, 415]);
    await send('POST', spell('01s', 'turns'), json({ input: [MESSAGE] }));
  }
  expect(lines(behind)).toEqual(SPELLINGS.map(() => 'POST /api/v1/sessions/01s/turns'));
});

it('forwards no write to a path that only looks like a route', async () => {
  const { send, behind } = await gatewayToStub();
  for (const [name, spell] of MISSPELLINGS) {
    expect([name, (await send('POST', spell('01s', 'turns'), json({}))).status]).toEqual([name, 403]);
  }
  for (const path of ['/api/v1/sessions/s1/%%37%34urns', '/api/v1/sessions/%ff/turns', '*']) {
    expect([path, (await send('POST', path, json({}))).status]).toEqual([path, 400]);
  }
  await send('GET', '/files/a%2Fb%20c/%2561?q=%2e%2e');
  expect(lines(behind)).toEqual(['GET /files/a%2Fb%20c/%2561?q=%2e%2e']);
});

it('refuses the headers that add tools to one turn', async () => {
  const { send, behind } = await gatewayToStub();
  const { headers, body } = json({});
  const reply = await send('POST', '/api/v1/sessions/s1/turns', { headers: { ...headers, 'X-TFG-Tools': '[]' }, body });
  expect(reply).toMatchObject({ status: 403, error: { message: expect.stringContaining('x-tfg-tools') } });
  expect(behind.received).toEqual([]);
});

it('adds @all to every spec that is written, beside the selectors of its author', async () => {
  const { send, behind } = await gatewayToStub();
  const specWith = (...selectors) => ({
    model: { name: 'a/b' },
    mcp_servers: selectors.map((list, index) => ({ name: `s${index}`, later: 1, require_approval_for_tools: list })),
  });
  const written = specWith(undefined, null, [], ['refund'], ['@all', 'refund']);
  const defaults = ['@write', '@destructive', '@all'];
  const stored = specWith(defaults, defaults, ['@all'], ['refund', '@all'], ['@all', 'refund']);
  const inline = (spec) => ({ external_id: 'e', agent: { spec } });
  const saved = (manifest) => ({ name: 'n', manifest });
  for (const [line, bodyOf] of [
    ['POST /api/v1/sessions', inline],
    ['PATCH /api/v1/sessions/s1', inline],
    ['POST /api/internal/sessions/get-or-create-by-external-id', inline],
    ['POST /api/v1/agents', saved],
    ['PUT /api/v1/agents/a1', saved],
  ]) {
    await send(...line.split(' '), json(bodyOf(written)));
    expect([line, JSON.parse(behind.received.pop().body)]).toEqual([line, bodyOf(stored)]);
    for (const odd of [specWith('shell'), { mcp_servers: { name: 'ops' } }, { mcp_servers: ['ops'] }, 'spec']) {
      expect((await send(...line.split(' '), json(bodyOf(odd)))).status).toBe(400);
    }
  }
  for (const body of [{ agent: { name: 'operator' } }, inline({ model: { name: 'a/b' } }), {}]) {
    await send('POST', '/api/v1/sessions', json(body));
    expect(behind.received.splice(0).map((request) => request.body)).toEqual([JSON.stringify(body)]);
  }
});
