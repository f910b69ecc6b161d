import { expect, it } from '@jest/globals';
import { oneByOne, subAgent, together } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { allow, deny, JSON_TYPE, MESSAGE, respond, sendRaw } from './api.js';
import { MODEL } from './targets.js';
import { OPS, shell, unlisted, WAREHOUSE } from './tools.js';

// What the server does with no bridge beside it. Running these on a real server is what keeps the simulator true.

export const commandsRun = (target) => target.executions().map(({ tool, input }) => input.command ?? tool);

export const TWO_SUB_AGENTS = together(
  subAgent('quick', oneByOne(shell('first', { id: 'same' }))),
  subAgent('slow', [{ thinkMs: 1500, calls: [shell('second', { id: 'same' })] }]),
);

export const firstRequest = (session) =>
  eventually(async () => {
    const [request] = await session.events('tool.approval_required');
    expect(request).toBeDefined();
    return request;
  });

export const SPEC = { model: { name: MODEL }, mcp_servers: [{ name: OPS, preload: true }] };

export const openSession = async (api, agent = { spec: SPEC }) =>
  api.session((await api.must('POST', '/sessions', { agent })).id);

export const saying = (content) => [{ type: 'user.message', content }];

/** Other ways to write `/api/v1/sessions/ID/REST` that reach the same route. */
export const SPELLINGS = [
  ['an escaped letter', (id, rest) => `/%61pi/v1/sessions/${id}/%${rest.charCodeAt(0).toString(16)}${rest.slice(1)}`],
  ['an escape in the id', (id, rest) => `/api/v1/sessions/%30${id.slice(1)}/${rest}`],
  ['dot segments', (id, rest) => `/api/./v1/sessions/x/../${id}/${rest}`],
  ['escaped dot segments', (id, rest) => `/assets/%2e%2E/api/v1/sessions/${id}/${rest}`],
  ['backslashes', (id, rest) => `/api\\v1/sessions\\${id}/${rest}`],
  ['a fragment', (id, rest) => `/api/v1/sessions/${id}/${rest}#more`],
  ['an absolute URL', (id, rest) => `http://127.0.0.1/api/v1/sessions/${id}/${rest}`],
];

/** Those that reach no route. */
export const MISSPELLINGS = [
  ['a trailing slash', (id, rest) => `/api/v1/sessions/${id}/${rest}/`],
  ['a doubled slash', (id, rest) => `/api/v1/sessions/${id}//${rest}`],
  ['a doubled first slash', (id, rest) => `//x/api/v1/sessions/${id}/${rest}`],
  ['an escaped slash', (id, rest) => `/api/v1/sessions/${id}%2F${rest}`],
  ['double encoding', (id, rest) => `/%2561pi/v1/sessions/${id}/${rest}`],
  ['a parameter', (id, rest) => `/api/v1/sessions/${id}/${rest};x`],
  ['capitals', (id, rest) => `/api/v1/sessions/${id}/${rest.toUpperCase()}`],
];

export const NEW_TURN = { headers: JSON_TYPE, body: JSON.stringify({ input: [MESSAGE], stream: false }) };

/** What a client behind a gateway relies on. */
function casesOfClients(target) {
  it('creates a session with the default selectors filled in, replaces its spec, and deletes it', async () => {
    const { request } = target.api;
    const { status, data } = await request('POST', '/sessions', { agent: { spec: SPEC } });
    expect([status, data.agent.type, data.title]).toEqual([201, 'inline', null]);
    expect(data.agent.spec.mcp_servers[0].require_approval_for_tools).toEqual(['@write', '@destructive']);

    const path = `/sessions/${data.id}`;
    const spec = { ...SPEC, mcp_servers: [{ name: WAREHOUSE, require_approval_for_tools: ['shell', '@all'] }] };
    expect((await request('PATCH', path, { agent: { spec } })).data.agent.spec).toMatchObject(spec);
    expect((await request('PATCH', path, {})).data.agent.spec).toMatchObject(spec);
    const statuses = [];
    for (const method of ['DELETE', 'GET', 'DELETE']) statuses.push((await request(method, path)).status);
    expect(statuses).toEqual([204, 404, 204]);
  });

  it('binds a session to a saved agent by name, whose spec the session cannot replace', async () => {
    const { request } = target.api;
    const name = 'bridge-live-named';
    expect((await request('POST', '/sessions', { agent: { name } })).status).toBe(404);
    const { status, data: agent } = await request('POST', '/agents', { name, manifest: SPEC });
    expect(status).toBe(201);
    expect((await request('POST', '/sessions', { agent: { name, spec: SPEC } })).status).toBe(400);
    const { path } = await openSession(target.api, { name });
    expect((await request('GET', path)).data.agent).toEqual({ type: 'reference', id: agent.id, name });
    expect((await request('PATCH', path, { agent: { spec: SPEC } })).status).toBe(422);
  });

  it('streams the turn that a message starts, and ends it with its metrics', async () => {
    const session = await openSession(target.api);
    const input = saying(target.promptFor([{ content: 'Hello.' }]));
    const stream = await session.streamTurn(input, 'none');
    await eventually(() => expect(stream.ended).toBe(true));
    expect(stream.frames[0]).toMatchObject({ type: 'turn.created', previous_turn_id: null, input });
    const metrics = { total_input_tokens: 2400, total_output_tokens: 20, total_tokens: 2420 };
    const state = { status: 'done', output: { content: 'Hello.' }, metrics };
    expect(stream.frames.at(-1)).toMatchObject({ type: 'turn.done', state });
    expect(await target.api.must('GET', `${session.path}/turns/${stream.frames[0].turn_id}`)).toMatchObject({ state });
  });

  it('gives a turn the tip, the named turn or none as its parent', async () => {
    const session = await openSession(target.api);
    const prompt = target.promptFor([]);
    async function turnAfter(previous) {
      const { data } = await session.startTurn(saying([{ type: 'text', text: prompt }]), previous);
      expect(data.state.status).toBe('running');
      await session.ended();
      return data.id;
    }
    const first = await turnAfter('auto');
    const second = await turnAfter(undefined);
    for (const previous of ['auto', first, 'none']) await turnAfter(previous);
    expect((await session.turns()).map((turn) => turn.previous_turn_id)).toEqual([null, first, second, first, null]);
  });

  it('pauses on a tool with no annotations once @all is beside the other selectors', async () => {
    const mcp_servers = [{ name: OPS, preload: true, require_approval_for_tools: ['@write', '@destructive', '@all'] }];
    const session = await openSession(target.api, { spec: { ...SPEC, mcp_servers } });
    await session.startTurn(saying(target.promptFor(oneByOne(unlisted('wipe_disk', {})))));
    await session.paused();
    expect(commandsRun(target)).toEqual([]);
  });

  it.each([...SPELLINGS.map((row) => [...row, 200]), ...MISSPELLINGS.map((row) => [...row, 404])])(
    'reads a path with %s',
    async (_name, spell, status) => {
      const session = await target.run([]);
      await session.ended();
      expect((await sendRaw(target.url, 'POST', spell(session.id, 'turns'), NEW_TURN)).status).toBe(status);
      await session.ended();
      expect(await session.turns()).toHaveLength(status === 200 ? 2 : 1);
    },
  );

  it('takes a byte-order mark, a +json type, escaped letters and the last of a repeated key', async () => {
    const session = await target.run([]);
    await session.ended();
    const body = `\uFEFF{"stream":true,"\\u0073tream":false,"input":${JSON.stringify([MESSAGE])}}`;
    const headers = { 'content-type': 'application/vnd.api+json' };
    const { data } = await sendRaw(target.url, 'POST', `/api/v1${session.path}/turns`, { headers, body });
    expect(data.input).toEqual([MESSAGE]);
    await session.ended();
  });

  it('ignores a body that is sent as text, and starts a turn all the same', async () => {
    const session = await target.run([]);
    await session.ended();
    const headers = { 'content-type': 'text/plain' };
    const { status } = await sendRaw(target.url, 'POST', `/api/v1${session.path}/turns`, { ...NEW_TURN, headers });
    expect(status).toBe(200);
    expect((await session.turns()).map(({ input = [] }) => input.length)).toEqual([1, 0]);
  });
}

export function casesOfBothContracts(target) {
  casesOfClients(target);

  it('streams a message empty, then its deltas, and stores it whole', async () => {
    const session = await target.run([{ content: 'Checking.', calls: [shell('df -h')] }]);
    const stream = await session.subscribe(await session.paused());
    await eventually(() => expect(stream.frames.map(({ type }) => type)).toContain('tool.approval_required'));
    stream.close();

    const [stored] = await session.events('model.message');
    const [empty, ...deltas] = stream.frames.filter(({ id }) => id === stored.id);
    expect(Object.keys(empty).sort()).toEqual(['created_at', 'frameId', 'id', 'thread_id', 'type']);
    const pieces = deltas.flatMap(({ tool_calls = [] }) => tool_calls);
    expect(pieces.map((piece) => piece.function.arguments).join('')).toBe('{"command":"df -h"}');
    expect(stored).toMatchObject({
      content: 'Checking.',
      tool_calls: [{ id: 'call_1', tool_info: pieces[0].tool_info }],
    });
    expect((await firstRequest(session)).tool_calls).toEqual([{ id: 'call_1', source_event_id: stored.id }]);
  });

  it('nests the reason for a denial in JSON twice', async () => {
    const session = await target.run(oneByOne(shell('reboot')));
    await session.answer(await session.paused(), [deny('call_1', 'Not now')]);
    await session.ended();
    const [{ content }] = await session.events('tool.response');
    expect(JSON.parse(JSON.parse(content).error[0].text)).toEqual({ error: 'User denied tool call: Not now' });
    expect(session.told).toMatchObject([{ id: 'call_1', content }]);
    expect(commandsRun(target)).toEqual([]);
  });

  it('hides a wrapped call behind call_tool', async () => {
    const session = await target.run(oneByOne(shell('uptime', { wrapped: true })));
    await session.answer(await session.paused(), [allow('call_1')]);
    await session.ended();
    const [{ tool_calls }] = await session.events('model.message');
    expect(tool_calls[0].tool_info).toEqual({ type: 'truefoundry-system', name: 'call_tool' });
    expect(target.executions()).toEqual([{ server: OPS, tool: 'shell', input: { command: 'uptime' } }]);
  });

  it('keeps the true name of an alias in tool_info', async () => {
    const session = await target.run(oneByOne(shell('vacuum', { server: WAREHOUSE, alias: 'shell1' })));
    await session.paused();
    expect((await session.events('model.message'))[0].tool_calls).toMatchObject([
      { function: { name: 'shell1' }, tool_info: { type: 'mcp', name: 'shell', server_name: WAREHOUSE } },
    ]);
  });

  it('pauses on broken arguments, which then fail, and runs empty ones as {}', async () => {
    const session = await target.run(
      together(shell('', { arguments: '{"command": "da' }), shell('', { arguments: '' })),
    );
    await session.answer(await session.paused(), [allow('call_1'), allow('call_2')]);
    await session.ended();
    expect(target.executions().map(({ input }) => input)).toEqual([{}]);
    expect(session.told.find(({ id }) => id === 'call_1').content).toContain('JSON');
  });

  it('never keeps two calls under one id', async () => {
    const session = await target.run(together(shell('ls', { id: 'twin' }), shell('rm -rf data', { id: 'twin' })));
    const turn = await session.paused();
    const [{ tool_calls: asked }] = await session.events('tool.approval_required');
    await session.answer(
      turn,
      asked.map(({ id }) => allow(id)),
    );
    await session.ended();
    // The server's range of model libraries has old ones that keep the last call, and new ones that rename it.
    const isRenamed = !target.simulator && asked.some(({ id }) => id !== 'twin');
    expect(commandsRun(target).sort()).toEqual(isRenamed ? ['ls', 'rm -rf data'] : ['rm -rf data']);
  });

  it('runs an unlisted call on resume even when the listed one is denied', async () => {
    const session = await target.run(together(shell('umount'), unlisted('wipe_disk', {})));
    const turn = await session.paused();
    expect((await session.answer(turn, [deny('call_1'), deny('call_2')])).error.message).toContain(
      'no pending approval',
    );
    expect(commandsRun(target)).toEqual([]);
    await session.answer(turn, [deny('call_1')]);
    await session.ended();
    expect(commandsRun(target)).toEqual(['wipe_disk']);
  });

  it('stops an unlisted call that is given a response, and stores no result for it', async () => {
    const session = await target.run(together(shell('umount'), unlisted('wipe_disk', {})));
    await session.answer(await session.paused(), [allow('call_1'), respond('call_2', 'Stopped')]);
    await session.ended();
    expect(commandsRun(target)).toEqual(['umount']);
    expect(session.told.find(({ id }) => id === 'call_2').content).toBe('Stopped');
    expect(await session.events('tool.response')).toMatchObject([{ tool_call_id: 'call_1' }]);
  });

  it('lets two threads wait on the same call id', async () => {
    const session = await target.run(TWO_SUB_AGENTS);
    const turn = await session.paused();
    const threads = (await session.events('tool.approval_required')).map(({ thread_id }) => thread_id);
    expect(new Set(threads).size).toBe(2);
    await session.answer(turn, [allow('same', threads[0]), { ...deny('same'), thread_id: threads[1] }]);
    await session.ended();
    expect(commandsRun(target)).toEqual(['first']);
    expect(await session.events('thread.done')).toHaveLength(2);
  });

  it('ends a turn in error when the model fails, and stores no message', async () => {
    const session = await target.run([{ error: 'Overloaded' }]);
    expect((await session.ended('error')).state.message).toContain('Overloaded');
    expect(await session.events('model.message')).toEqual([]);
  });

  it('cancels a running turn on request', async () => {
    const session = await target.run([{ thinkMs: 5000, calls: [shell('ls')] }]);
    await target.api.request('POST', `${session.path}/cancel`, {});
    expect((await session.ended('cancelled')).state.reason).toBe('client-cancelled');
  });

  it('pages the sessions by a keyset that holds while rows move', async () => {
    const sessions = [];
    for (let count = 0; count < 4; count++) sessions.push(await target.run([]));
    await Promise.all(sessions.map((session) => session.ended()));
    const ids = (await target.api.all('/sessions')).map(({ id }) => id);
    const { pagination } = await target.api.request('GET', '/sessions?limit=2');
    await target.api.session(ids[2]).startTurn([MESSAGE]);
    await target.api.session(ids[2]).ended();

    const rest = await target.api.request('GET', `/sessions?limit=2&page_token=${pagination.next_page_token}`);
    expect(rest.data.map(({ id }) => id)).toEqual([ids[3]]);
    expect((await target.api.all('/sessions?limit=3&order=asc')).map(({ id }) => id)).toEqual(
      [3, 1, 0, 2].map((index) => ids[index]),
    );
  });

  it('pages the events of a session newest first, across its turns', async () => {
    const session = await target.run(oneByOne(unlisted('read_file', {})));
    await session.ended();
    await session.startTurn([MESSAGE]);
    await session.ended();
    const oldestFirst = [];
    for (const { id } of await session.turns()) {
      const events = await target.api.all(`${session.path}/turns/${id}/events?limit=4`);
      oldestFirst.push(...events.map((event) => ({ turn_id: id, event })));
    }
    expect(await target.api.all(`${session.path}/events?limit=3`)).toEqual(oldestFirst.reverse());
  });

  it.each([
    ['/sessions?limit=26', 400],
    ['/sessions?page_token=nonsense', 400],
    ['S/events?limit=501', 400],
    ['S/events?last_turn_id=missing', 404],
    ['S/turns/missing', 404],
    ['/sessions/missing', 404],
  ])('answers GET %s with %d', async (path, status) => {
    const session = await target.run([]);
    await session.ended();
    const reply = await target.api.request('GET', path.replace(/^S/, session.path));
    expect(reply).toMatchObject({ status, error: { message: expect.any(String) } });
  });
}
