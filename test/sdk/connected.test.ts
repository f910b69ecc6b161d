import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { Gate, GateConnectionError, IntuticGateHold } from '../../src/sdk/gate.js';
import { startBridge } from '../agents/support.js';
import { ROOT, scratch } from '../support/cli.js';
import { RULES } from '../support/daemon.js';
import { afterTest, link, node, outcome, project, sop } from './support.js';

const rules = { ...RULES, 'order.md': sop('requires_before: backup -> prune\nmax_calls: refund <= 1') };

describe('a connected gate', () => {
  let bridge;
  beforeAll(async () => void (bridge = await startBridge({ rules, outlivesTest: true })));
  afterAll(() => bridge.stop('SIGKILL'));

  function connected(config = {}) {
    const [verdicts, problems] = [[], []];
    const listeners = { onVerdict: (each) => verdicts.push(each), onProblem: ({ message }) => problems.push(message) };
    const gate = new Gate({ bridgeUrl: bridge.url(), bridgeKey: bridge.agentKey, ...listeners, ...config });
    afterTest(() => gate.close());
    return { gate, verdicts, problems };
  }

  async function serving(handle) {
    const server = createServer(handle);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    afterTest(() => server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}`;
  }

  it('is stopped by a halt on its agent, and tells onVerdict', async () => {
    const { gate, verdicts } = connected();
    await gate.ready();
    await gate.guard('list', {}, { agent: 'ops' });
    await bridge.api('/halt', { json: { agent: 'ops' } });
    expect(await outcome(gate.guard('list', { password: 'plum-482913' }, { agent: 'ops' }))).toBe('HALTED');
    await bridge.api('/unhalt', { json: { agent: 'ops' } });
    expect(verdicts).toMatchObject([{ code: 'ALLOWED' }, { code: 'HALTED', source: 'library', masked: true }]);
    expect(inspect(gate, { depth: 9 })).not.toContain(bridge.agentKey);
  });

  it('gives each gate a session of its own, in which a plain guard has run by the next', async () => {
    const [{ gate }, { gate: other }] = [connected(), connected()];
    await gate.guard('backup', {});
    expect([await outcome(gate.guard('prune', {})), await outcome(other.guard('prune', {}))]).toEqual([
      'allowed',
      'SOP_RULE',
    ]);
  });

  it('refuses input that changed while it was judged, and does not count it', async () => {
    const { gate } = connected();
    const input = { order: 1 };
    const guarding = outcome(gate.guard('refund', input));
    input.order = 2;
    expect([await guarding, await outcome(gate.guard('refund', input))]).toEqual(['INPUT_CHANGED', 'allowed']);
    expect(await outcome(gate.guard('list', { rows: new Map() }))).toBe('UNREADABLE_CALL');
    expect(await outcome(gate.guard('shell', { command: 'x'.repeat(2 ** 19) }))).toBe('COMMAND_TOO_LARGE');
  });

  it("leaves a hold to the bridge's approvers, and names it when it can wait no longer", async () => {
    const { gate, problems } = connected({ holdTimeoutMs: 50, onHold: () => true });
    const errors = [];
    for (const context of [{}, { hold: 'approved' }, { signal: AbortSignal.abort() }]) {
      await gate.guard('publish_site', {}, { sessionId: 'short', ...context }).catch((error) => errors.push(error));
    }
    const { hold_id } = await bridge.holdIn('short');
    expect(errors.map((error) => error instanceof IntuticGateHold && error.holdId)).toEqual(Array(3).fill(hold_id));
    expect(problems).toEqual([expect.stringContaining('onHold is not used')]);
  });

  it.each([
    ['has an unknown key', () => ({ bridgeKey: 'ak_wrong' }), /401.*unknown/],
    [
      'loses the connection',
      async () => ({ bridgeUrl: await serving(({ socket }) => socket.destroy()) }),
      /Cannot reach/,
    ],
    ['gets no answer', async () => ({ bridgeUrl: await serving(() => undefined), gateDeadlineMs: 50 }), /no answer/],
    ['gets a web page', async () => ({ bridgeUrl: await serving((_, reply) => reply.end('<p>')) }), /BRIDGE_URL/],
    ['gets other JSON', async () => ({ bridgeUrl: await serving((_, reply) => reply.end('{}')) }), /BRIDGE_URL/],
  ])('refuses, with the cause, when it %s', async (_, config, cause) => {
    const { gate } = connected(await config());
    await expect(gate.guard('list', {})).rejects.toMatchObject({
      code: 'GOVERNANCE_UNAVAILABLE',
      message: expect.stringMatching(cause),
    });
    await expect(gate.ready()).rejects.toThrow(GateConnectionError);
  });

  it.each([
    [{ bridgeKey: 'ak_1' }, /BRIDGE_URL is not/],
    [{ bridgeUrl: 'http://127.0.0.1:1' }, /needs a key/],
    [{ bridgeUrl: 'localhost:8795', bridgeKey: 'ak_1' }, /must be the bridge's address/],
  ])('does not start with %j', (config, cause) => expect(() => new Gate(config)).toThrow(cause));

  it('goes on waiting for a hold while the bridge restarts', async () => {
    const first = await startBridge();
    const { gate } = connected({ bridgeUrl: first.url(), bridgeKey: first.agentKey });
    const guarding = outcome(gate.guard('publish_site', {}, { sessionId: 'restart' }));
    const { hold_id } = await first.holdIn('restart');
    await first.stop('SIGKILL');
    const next = await first.restart({ env: { BRIDGE_PORT: new URL(first.url()).port } });
    await next.api(`/holds/${hold_id}/approve`, { json: {} });
    expect(await guarding).toBe('allowed');
  });

  describe.each(['@mastra/core', 'mastra-core-1.59'])('with %s', (core) => {
    // Mastra's own store is kept in a file between processes.
    const AGENT = `
    import { existsSync, readFileSync, writeFileSync } from 'node:fs';
    import { Mastra } from '@mastra/core';
    import { Agent } from '@mastra/core/agent';
    import { InMemoryStore } from '@mastra/core/storage';
    import { createTool } from '@mastra/core/tools';
    import { Gate } from 'trueforge-bridge/gate';
    import { governAgent } from 'trueforge-bridge/mastra';

    const call = { type: 'tool-call', toolCallId: 'call_1', toolName: 'publish_site', input: '{"site":"docs"}' };
    const doGenerate = async ({ prompt }) => ({
      ...(prompt.some(({ role }) => role === 'tool')
        ? { content: [{ type: 'text', text: 'Done.' }], finishReason: 'stop' }
        : { content: [call], finishReason: 'tool-calls' }),
      usage: {},
      warnings: [],
    });
    const model = { specificationVersion: 'v2', provider: 'p', modelId: 'm', supportedUrls: {}, doGenerate };
    const publish_site = createTool({ id: 'publish_site', description: '', execute: async () => (console.log('ran'), 'ok') });
    const agent = new Agent({ id: 'web', name: 'web', instructions: '', model, tools: { publish_site } });
    const storage = new InMemoryStore();
    new Mastra({ agents: { agent }, storage, logger: false });
    governAgent(agent, { gate: new Gate(), suspendOnHold: true });

    const [runId, workflows] = [process.argv[2], await storage.getStore('workflows')];
    if (existsSync('runs.json')) {
      for (const { workflowName, runId, snapshot } of JSON.parse(readFileSync('runs.json', 'utf8'))) {
        await workflows.persistWorkflowSnapshot({ workflowName, runId, snapshot });
      }
      console.log((await agent.approveToolCallGenerate({ runId, toolCallId: 'call_1' })).finishReason);
    } else {
      console.log((await agent.generate('Go.', { runId })).finishReason);
      writeFileSync('runs.json', JSON.stringify((await workflows.listWorkflowRuns()).runs));
    }`;

    it('a held call is approved after its agent has restarted, and runs once', async () => {
      const folder = project({ 'agent.js': AGENT });
      link(folder, '@mastra/core', join(ROOT, 'node_modules', core));
      const env = { ...bridge.connection, MASTRA_TELEMETRY_DISABLED: '1' };
      const start = async () => {
        const { code, stdout, stderr } = await node(folder, ['agent.js', core], env);
        return code === 0 ? stdout : stderr;
      };
      expect(await start()).toBe('suspended\n');
      await bridge.settle(await bridge.holdIn(`run:${core}`), 'approve');
      expect(await start()).toBe('ran\nstop\n');
      // From the same snapshot, as a second worker would.
      expect(await start()).toBe('suspended\n');
      expect(await bridge.codesIn(`run:${core}`)).toEqual(['HELD', 'HOLD_APPROVED', 'HELD']);
    }, 180_000);
  });
});

describe('rules as text', () => {
  it('are read as files are, beside a folder that is named', async () => {
    const sopsDir = scratch({ 'folder.md': sop('deny_tools: c') });
    const texts = { 'a.md': `\uFEFF${sop('deny_tools: a').replaceAll('\n', '\r\n')}`, b: `\n${sop('deny_tools: b')}` };
    const gate = new Gate({ rules: texts, sopsDir });
    afterTest(() => gate.close());
    const reasons = ['a', 'b', 'c'].map((tool) => gate.guard(tool, {}).catch(({ reason }) => reason.split(' ')[0]));
    expect(await Promise.all(reasons)).toEqual(['a', 'b', 'folder'].map((id) => `[sop:${id}.deny_tools]`));
  });

  it.each([
    ['deny_tools: a', /rules:1.*---/],
    ['Be careful.', /rules:1.*no front matter/],
    [sop('deny_tool: a'), /rules:2/],
    [{ a: undefined }, /not text/],
    [{}, /nothing to enforce/],
  ])('%j is refused at the start', (text, cause) => expect(() => new Gate({ rules: text })).toThrow(cause));
});
