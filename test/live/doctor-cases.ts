import { expect, it } from '@jest/globals';
import { oneByOne, together } from '../../fixtures/simulator/index.js';
import { startDaemon } from '../support/daemon.js';
import { doctor } from '../support/doctor.js';
import { allow } from './api.js';
import { MODEL, MODELS } from './targets.js';
import { OPS, shell, unlisted, WAREHOUSE } from './tools.js';

const AGENT = 'bridge-live-agent';
const WIPE = unlisted('wipe_disk', { disk: 'sda' });
const READ = unlisted('read_file', { path: 'notes.txt' });

const specWith = (ops = {}, more = {}) => ({
  model: { name: MODEL },
  mcp_servers: [{ name: OPS, preload: true, ...ops }],
  ...more,
});

export function casesOfTheDoctor(target) {
  const save = (manifest) => target.api.must('POST', '/agents', { name: AGENT, manifest });
  const stored = async ({ id }) => (await target.api.must('GET', `/agents/${id}`)).manifest;
  const toolsRun = () => target.executions().map(({ tool }) => tool);

  it('names the agent, server and tool that will never pause (report 2)', async () => {
    await save(specWith({ require_approval_for_tools: ['@write', '@destructive'] }));
    const { code, faults } = await doctor(target.url);
    expect(code).toBe(1);
    expect(faults).toMatchObject([
      { agent: AGENT, server: OPS, tool: 'wipe_disk', reason: expect.stringContaining('no annotations') },
      { agent: AGENT, server: OPS, tool: 'read_file', reason: expect.stringContaining('read-only') },
    ]);

    const session = await target.run(oneByOne(WIPE, READ, shell('ls')), { agent: AGENT });
    await session.paused();
    expect(toolsRun()).toEqual(faults.map(({ tool }) => tool));
  });

  it('leaves out tools that are disabled or selected by name', async () => {
    await save(specWith({ disable_tools: ['@read-only'], require_approval_for_tools: ['shell', 'wipe_disk'] }));
    expect(await doctor(target.url)).toMatchObject({ code: 0, faults: [] });
  });

  it('says that the daemon cannot gate a sandbox, which --fix leaves on (report 3)', async () => {
    const agent = await save(specWith({}, { config: { sandbox: { enabled: true } } }));
    expect(await doctor(target.url, ['--fix'])).toMatchObject({
      code: 1,
      faults: [{ kind: 'sandbox', agent: AGENT, tool: 'exec', reason: expect.stringContaining('cannot stop it') }],
    });
    expect((await stored(agent)).config.sandbox.enabled).toBe(true);
  });

  it('sets @all, keeps every other field, and changes nothing a second time (report 4)', async () => {
    const agent = await save({
      model: { name: MODEL, params: { temperature: 0.2, house_style: { nested: [1, null, 'é'] } } },
      instructions: 'Be brief.\nAsk first.',
      mcp_servers: [
        { name: OPS, require_approval_for_tools: [], disable_tools: ['read_file'], preload_tools: ['shell'] },
        { name: WAREHOUSE, require_approval_for_tools: ['shell', '@all'] },
      ],
      config: { iteration_limit: 7, generative_ui: { enabled: false } },
    });
    const providers = await target.api.must('GET', '/settings/model-providers');
    const expected = structuredClone(agent.manifest);
    expected.mcp_servers[0].require_approval_for_tools = ['@all'];

    expect(await doctor(target.url, ['--fix'])).toMatchObject({
      code: 0,
      changes: [{ target: 'agent', name: AGENT, status: 'applied', edits: [{ from: [], to: ['@all'] }] }],
    });
    expect(await stored(agent)).toEqual(expected);
    expect(await target.api.must('GET', '/settings/model-providers')).toEqual(providers);
    expect(await doctor(target.url, ['--fix'])).toMatchObject({ code: 0, changes: [] });
  });

  it('lets the daemon stop a tool that ran unseen before --fix', async () => {
    await save(specWith());
    await startDaemon(target.url);
    await (await target.run(oneByOne(WIPE), { agent: AGENT })).ended();
    expect(toolsRun()).toEqual(['wipe_disk']);

    expect(await doctor(target.url, ['--fix'])).toMatchObject({ code: 0 });
    const session = await target.run(oneByOne(WIPE), { agent: AGENT });
    await session.ended();
    expect(toolsRun()).toEqual(['wipe_disk']);
    expect(session.told[0].content).toContain('Disks are wiped by people.');
  });

  it("finds and fixes a session's inline agent, and starts no turn", async () => {
    const session = await target.run([], { spec: specWith({ disable_tools: ['read_file'] }) });
    await session.ended();
    expect((await doctor(target.url)).faults).toMatchObject([{ agent: `inline:${session.id}`, tool: 'wipe_disk' }]);

    const { spec } = (await target.api.must('GET', session.path)).agent;
    expect(await doctor(target.url, ['--fix'])).toMatchObject({ code: 0, changes: [{ id: session.id }] });
    spec.mcp_servers[0].require_approval_for_tools = ['@write', '@destructive', '@all'];
    expect((await target.api.must('GET', session.path)).agent.spec).toEqual(spec);
    expect(await session.turns()).toHaveLength(1);
  });

  it('waits for a pause that tighter selectors would break (trap 15)', async () => {
    const agent = await save(specWith());
    const session = await target.run(together(shell('ls'), READ), { agent: AGENT });
    const pause = await session.paused();
    expect(await doctor(target.url, ['--fix'])).toMatchObject({
      code: 1,
      changes: [{ status: 'deferred', reason: expect.stringContaining(session.id) }],
    });
    expect(await stored(agent)).toEqual(agent.manifest);

    await session.answer(pause, [allow('call_1')]);
    await session.ended();
    expect(toolsRun().sort()).toEqual(['read_file', 'shell']);
    expect(await doctor(target.url, ['--fix'])).toMatchObject({ code: 0, changes: [{ status: 'applied' }] });
  });

  it('does not wait for a pause that lists all its calls, which then resumes well', async () => {
    await save(specWith());
    const session = await target.run(oneByOne(shell('ls')), { agent: AGENT });
    const pause = await session.paused();
    expect(await doctor(target.url, ['--fix'])).toMatchObject({ code: 0, changes: [{ status: 'applied' }] });
    await session.answer(pause, [allow('call_1')]);
    await session.ended();
    expect(toolsRun()).toEqual(['shell']);
  });

  it('with --force changes the agent all the same, and a new-turn pause then does break', async () => {
    await save(specWith());
    const session = await target.run(together(shell('ls'), READ), { agent: AGENT });
    const pause = await session.paused();
    expect(await doctor(target.url, ['--fix', '--force'])).toMatchObject({ code: 0, changes: [{ status: 'applied' }] });
    await session.answer(pause, [allow('call_1')]);
    await session.ended(pause.state.status === 'paused' ? 'done' : 'error');
  });

  it('meets the refusals and the redaction that the simulator has', async () => {
    const { request, must } = target.api;
    const { id, manifest } = await save(specWith());
    const put = async (body) => (await request('PUT', `/agents/${id}`, body)).status;
    expect([
      await put({ manifest, name: AGENT }),
      await put({ manifest: specWith({ require_approval_for_tools: ['@read-only'] }) }),
      await put({ manifest: { model: { name: 'nobody/nothing' } } }),
      await put({ manifest: specWith({ name: 'no-such-server' }) }),
      (await request('GET', `/agents/${AGENT}`)).status,
      (await request('GET', '/mcp-servers/no-such-server/tools')).status,
    ]).toEqual([400, 400, 422, 422, 404, 404]);

    const provider = { type: 'custom', name: 'bridge-live', base_url: 'http://127.0.0.1:9/v1', models: MODELS };
    const putProvider = (auth) => request('PUT', '/settings/model-providers', { manifest: { ...provider, auth } });
    const { auth } = (await putProvider({ api_key: 'example-key-001' })).data.manifest;
    expect(auth).toEqual({ api_key: 'exa-***REDACTED***-001' });
    expect((await putProvider(auth)).data.manifest.auth).toEqual(auth);
    await must('PUT', '/settings/model-providers', { manifest: provider });
    expect((await putProvider(auth)).status).toBe(400);
  });
}
