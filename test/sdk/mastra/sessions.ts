import { describe, expect, it } from '@jest/globals';
import { z } from 'zod';
import { governAgent, guardTool, intuticHooks } from '../../../src/sdk/mastra.js';
import { controlPlane, gateWith } from '../support.js';
import { modelThat, run, scripted, shellTool } from './rig.js';

const RULE = 'requires_before: verify -> change';
const RUN = expect.stringMatching(/^run:[\w-]{36}$/);
const steps = (...tools) => scripted(tools.map((tool) => [[tool, { command: tool }]]));
const mapValues = (tools, change) => Object.fromEntries(Object.entries(tools).map(([key, it]) => [key, change(it)]));
const sessionsOf = (verdicts) => [...new Set(verdicts.map(({ session_id }) => session_id))];

/** Whose history a call is judged by, when it has no memory thread. */
export function sessions(mastra) {
  const { Agent, InMemoryStore, Mastra, MockMemory, RequestContext, createStep, createWorkflow } = mastra;
  const agentWith = (config) => new Agent({ id: 'ops', name: 'Ops', instructions: 'Work.', ...config });
  const toolsFor = (ran, more?) => ({
    verify: shellTool(mastra, ran, { id: 'verify' }),
    change: shellTool(mastra, ran, { id: 'change', ...more }),
  });
  const guardEach = (tools, options) => mapValues(tools, (tool) => guardTool(tool, options));
  const flowOf = (...tools) => {
    const flow = createWorkflow({ id: 'flow', inputSchema: z.any(), outputSchema: z.any() });
    for (const tool of tools) flow.map(async () => ({ command: tool.id })).then(createStep(tool));
    return flow.commit();
  };

  const wrappingAgain = ({ tools }) => ({
    tools: { ...tools, change: { ...tools.change, execute: (input, context) => tools.change.execute(input, context) } },
  });
  const WITH_RUN_ID = {
    governAgent: (tools, options, more) => governAgent(agentWith({ tools, ...more }), options),
    guardTool: (tools, options, more) => agentWith({ tools: guardEach(tools, options), ...more }),
    'governAgent and hooks': (tools, options, more) =>
      governAgent(agentWith({ tools, hooks: intuticHooks(options), ...more })),
    'governAgent, with a tool from a step': ({ verify, change }, options, more) => {
      const defaultOptions = { prepareStep: ({ tools }) => ({ tools: { ...tools, change } }) };
      return governAgent(agentWith({ tools: { verify }, defaultOptions, ...more }), options);
    },
    'governAgent, with a tool that a step wraps again': (tools, options, more) =>
      governAgent(agentWith({ tools, defaultOptions: { prepareStep: wrappingAgain }, ...more }), options),
  };
  const ADAPTERS = {
    ...WITH_RUN_ID,
    hooks: (tools, options, more) => agentWith({ tools, hooks: intuticHooks(options), ...more }),
    'hooks over guardTool': (tools, options, more) =>
      agentWith({ tools: guardEach(tools, {}), hooks: intuticHooks(options), ...more }),
  };

  describe.each(Object.keys(ADAPTERS))('sessions, with %s', (name) => {
    /** One run verifies, a second changes, and a third does both. */
    async function threeRuns(method, { options = {}, client = undefined, call = {} } = {}) {
      const ran = [];
      const { gate, verdicts } = gateWith(RULE, {}, client);
      const models = [steps('verify'), steps('change'), steps('verify', 'change')];
      const agent = ADAPTERS[name](toolsFor(ran), { gate, ...options }, { model: () => models[0] });
      for (; models.length > 0; models.shift()) await run(agent, method, call);
      return [ran.join(), sessionsOf(verdicts)];
    }
    const APART = ['verify,verify,change', [RUN, RUN, RUN]];

    it.each(['generate', 'stream'])('gives each run of %s its own history', async (method) => {
      expect(await threeRuns(method)).toEqual(APART);
    });

    it("shares one history under sessionId, or the client's session", async () => {
      const together = ['verify,change,verify,change', ['s1']];
      expect(await threeRuns('generate', { options: { sessionId: 's1' } })).toEqual(together);
      const { client } = await controlPlane({}, { sessionId: 's1' });
      expect(await threeRuns('generate', { client })).toEqual(together);
    });

    if (name in WITH_RUN_ID) {
      it('keeps apart runs that share a request context', async () => {
        expect(await threeRuns('generate', { call: { requestContext: new RequestContext() } })).toEqual(APART);
      });
    }
  });

  describe('sessions', () => {
    it.each(['governAgent', 'guardTool'])('keeps the history of a run across an approval, with %s', async (name) => {
      const ran = [];
      const { gate, verdicts } = gateWith(RULE);
      const tools = toolsFor(ran, { requireApproval: true });
      const agent = ADAPTERS[name](tools, { gate }, { model: steps('verify', 'change') });
      new Mastra({ agents: { agent }, storage: new InMemoryStore(), logger: false });
      const { runId } = await run(agent, 'generate');
      await agent.approveToolCallGenerate({ runId });
      expect([ran, sessionsOf(verdicts)]).toEqual([['verify', 'change'], [`run:${runId}`]]);
    });

    it("counts a sub-agent's calls in its parent's run", async () => {
      const ran = [];
      const { gate, verdicts } = gateWith('max_calls: verify <= 1');
      const worker = agentWith({ id: 'worker', model: steps('verify'), tools: toolsFor(ran) });
      const delegate = [['agent-worker', { prompt: 'Work.' }]];
      const agent = governAgent(agentWith({ model: scripted([delegate, delegate]), agents: { worker } }), { gate });
      await Promise.all([run(agent, 'generate'), run(agent, 'generate')]);
      expect([ran.length, sessionsOf(verdicts)]).toEqual([2, [RUN, RUN]]);
    });

    it('gives each run of a workflow its own history', async () => {
      const ran = [];
      const { verify, change } = guardEach(toolsFor(ran), { gate: gateWith(RULE).gate });
      const statuses = [];
      for (const flow of [flowOf(verify), flowOf(change), flowOf(verify, change)]) {
        new Mastra({ workflows: { flow }, logger: false });
        statuses.push((await (await flow.createRun()).start({ inputData: {} })).status);
      }
      expect([ran.join(), statuses]).toEqual(['verify,verify,change', ['success', 'failed', 'success']]);
    });

    it.each(['governAgent', 'hooks'])("counts a workflow's steps in the run that called it, with %s", async (name) => {
      const ran = [];
      const { gate, verdicts } = gateWith(RULE);
      const { verify, change } = toolsFor(ran);
      const flow = flowOf(guardTool(change, { gate }));
      const model = scripted([[['verify', { command: 'verify' }]], [['workflow-flow', { inputData: {} }]]]);
      const agent = ADAPTERS[name]({ verify }, { gate }, { model, workflows: { flow } });
      new Mastra({ agents: { agent }, workflows: { flow }, logger: false });
      await run(agent, 'generate');
      expect([ran, sessionsOf(verdicts)]).toEqual([['verify', 'change'], [RUN]]);
    });

    it.each([
      ['tool', 'change'],
      ['agent', 'worker'],
      ['workflow', 'flow'],
    ])('gives each run of a network one history, which its %s shares', async (primitiveType, primitiveId) => {
      const ran = [];
      const { gate, verdicts } = gateWith(RULE);
      const tools = toolsFor(ran);
      const verifying = { primitiveType: 'tool', primitiveId: 'verify', prompt: '{"command":"verify"}' };
      const changing = { primitiveType, primitiveId, prompt: '{"command":"change"}' };
      const end = { primitiveId: 'none', primitiveType: 'none', prompt: '' };
      let routes;
      const model = modelThat((prompt) => {
        const isRouting = JSON.stringify(prompt.at(-1)).includes('primitiveId');
        const route = (isRouting && routes.shift()) || end;
        return JSON.stringify({ ...route, selectionReason: '', completionReason: '', isComplete: routes.length === 0 });
      });
      const agents = { worker: agentWith({ id: 'worker', model: steps('change'), tools }) };
      const workflows = { flow: flowOf(guardTool(tools.change, { gate })) };
      const agent = governAgent(agentWith({ model, tools, agents, workflows, memory: new MockMemory() }), { gate });
      new Mastra({ agents: { agent }, storage: new InMemoryStore(), logger: false });
      for (routes of [[verifying], [changing], [verifying, changing]]) {
        await (await agent.network('Go.', { maxSteps: 3 })).pipeTo(new WritableStream());
      }
      expect([ran.join(), sessionsOf(verdicts).length]).toEqual(['verify,verify,change', 3]);
    });
  });
}
