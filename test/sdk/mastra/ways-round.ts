import { describe, expect, it } from '@jest/globals';
import { governAgent, guardTool, intuticHooks } from '../../../src/sdk/mastra.js';
import { gateWith } from '../support.js';
import { modelThat, run, scripted, shellTool } from './rig.js';

const RULE = 'deny_commands: git push';
const pass = () => undefined;

/** Each way round, as what it adds to the agent and to the call. `open` lists the versions on which hooks miss it. */
const WAYS = [
  { name: 'no options', open: [] },
  { name: 'empty per-call hooks', open: [], call: () => ({ hooks: {} }) },
  { name: 'a per-call afterToolCall', open: [], call: () => ({ hooks: { afterToolCall: pass } }) },
  { name: 'beforeToolCall: undefined', open: [], call: () => ({ hooks: { beforeToolCall: undefined } }) },
  { name: 'toolsets', open: [], agent: () => ({ tools: {} }), call: (tools) => ({ toolsets: { set: tools } }) },
  { name: 'tools as a function', open: [], agent: (tools) => ({ tools: async () => tools }) },
  { name: 'beforeToolCall: null', open: ['1.59'], call: () => ({ hooks: { beforeToolCall: null } }) },
  { name: 'a per-call beforeToolCall', call: () => ({ hooks: { beforeToolCall: pass } }) },
  { name: 'a default beforeToolCall', agent: () => ({ defaultOptions: { hooks: { beforeToolCall: pass } } }) },
  {
    name: 'a per-call prepareStep',
    agent: () => ({ tools: {} }),
    call: (tools) => ({ prepareStep: () => ({ tools }) }),
  },
  {
    name: 'a default prepareStep',
    agent: (tools) => ({ tools: {}, defaultOptions: async () => ({ prepareStep: async () => ({ tools }) }) }),
  },
  { name: 'a processor', agent: (tools) => ({ tools: {}, inputProcessors: [adding(tools)] }) },
  {
    name: 'a processor, with prepareStep: null',
    agent: (tools) => ({ tools: {}, inputProcessors: [adding(tools)] }),
    call: () => ({ prepareStep: null }),
  },
  {
    name: 'a processor, with a prepareStep that returns the message list',
    agent: (tools) => ({ tools: {}, inputProcessors: [adding(tools)] }),
    call: () => ({ prepareStep: ({ messageList }) => messageList }),
  },
];

const adding = (tools) => ({ id: 'adds-tools', processInputStep: () => ({ tools }) });

/** Routes to one primitive, and then calls the work complete. */
function router(primitiveType, primitiveId, prompt) {
  const routes = [{ primitiveId, primitiveType, prompt }];
  const end = { primitiveId: 'none', primitiveType: 'none', prompt: '', isComplete: true, completionReason: 'Done' };
  return modelThat(() => JSON.stringify({ ...(routes.shift() ?? end), selectionReason: 'Scripted' }));
}

export function waysRound(version, mastra) {
  const { Agent, InMemoryStore, Mastra, MockMemory, createStep, createWorkflow } = mastra;
  const agentWith = (config) => new Agent({ id: 'ops', name: 'Ops', instructions: 'Work.', ...config });

  /** Tries a refused and an allowed command with hooks alone, with `governAgent`, and with both. */
  function check(isOpen, attempt) {
    async function trial(command, { hooked, governed }) {
      const { gate, verdicts } = gateWith(RULE);
      const ran = [];
      const build = (config) => {
        const agent = agentWith({ ...(hooked && { hooks: intuticHooks({ gate }) }), ...config });
        return governed ? governAgent(agent, { gate }) : agent;
      };
      await attempt({ build, command, ran, gate, governed, model: scripted([[['shell', { command }]]]) });
      return { ran, judged: verdicts.filter(({ tool }) => tool === 'shell').map(({ decision }) => decision) };
    }
    it(`${isOpen ? 'gets round' : 'is gated by'} the hooks alone`, async () => {
      const expected = isOpen ? { ran: ['git push'], judged: [] } : { ran: [], judged: ['deny'] };
      expect(await trial('git push', { hooked: true })).toEqual(expected);
    });
    it.each([false, true])('is closed by governAgent and judged once (hooks too: %s)', async (hooked) => {
      expect(await trial('git push', { hooked, governed: true })).toEqual({ ran: [], judged: ['deny'] });
      expect(await trial('ls', { hooked, governed: true })).toEqual({ ran: ['ls'], judged: ['allow'] });
    });
  }

  describe.each(['generate', 'stream'])('in %s', (method) => {
    describe.each(WAYS)('$name', ({ open = [version], agent, call }) => {
      check(open.includes(version), ({ build, ran, model }) => {
        const tools = { shell: shellTool(mastra, ran) };
        return run(build({ model, tools, ...agent?.(tools) }), method, call?.(tools));
      });
    });

    describe('a sub-agent of a sub-agent', () => {
      check(true, ({ build, ran, model }) => {
        const delegating = (key) => scripted([[[`agent-${key}`, { prompt: 'Work.' }]]]);
        const worker = agentWith({ id: 'worker', model, tools: { shell: shellTool(mastra, ran) } });
        const lead = agentWith({ id: 'lead', model: delegating('worker'), agents: async () => ({ worker }) });
        return run(build({ model: delegating('lead'), agents: { lead } }), method);
      });
    });

    describe('a beforeToolCall passed with an approval', () => {
      check(version !== '1.59', async ({ build, ran, model }) => {
        const agent = build({ model, tools: { shell: shellTool(mastra, ran, { requireApproval: true }) } });
        new Mastra({ agents: { agent }, storage: new InMemoryStore(), logger: false });
        const { runId, finishReason } = await run(agent, method);
        expect(ran).toEqual([]);
        // governAgent refuses a denied call before anyone is asked.
        if ((await finishReason) === 'stop') return;
        const approval = { runId, hooks: { beforeToolCall: pass } };
        if (method === 'generate') await agent.approveToolCallGenerate(approval);
        else await (await agent.approveToolCall(approval)).consumeStream();
      });
    });

    describe('a fork with a per-call beforeToolCall', () => {
      check(true, ({ build, ran, model }) => {
        const fork = build({ model, tools: { shell: shellTool(mastra, ran) } }).__fork();
        return run(fork, method, { hooks: { beforeToolCall: pass } });
      });
    });

    describe('a workflow step, given to guardTool', () => {
      check(true, ({ build, ran, command, gate, governed }) => {
        const tool = shellTool(mastra, ran);
        const { inputSchema, outputSchema } = tool;
        const flow = createWorkflow({ id: 'flow', inputSchema, outputSchema })
          .then(createStep(governed ? guardTool(tool, { gate }) : tool))
          .commit();
        const agent = build({
          model: scripted([[['workflow-flow', { inputData: { command } }]]]),
          workflows: { flow },
        });
        new Mastra({ agents: { agent }, workflows: { flow }, logger: false });
        return run(agent, method);
      });
    });
  });

  describe('in generateLegacy, a processor', () => {
    check(true, ({ build, ran, command }) => {
      const { inputSchema: parameters, execute } = shellTool(mastra, ran);
      const toolCalls = [
        { toolCallType: 'function', toolCallId: 'c', toolName: 'shell', args: JSON.stringify({ command }) },
      ];
      const usage = { promptTokens: 1, completionTokens: 1 };
      const doGenerate = async () => ({ toolCalls, finishReason: 'tool-calls', usage, rawCall: {} });
      const model = { specificationVersion: 'v1', provider: 'scripted', modelId: 'scripted', doGenerate };
      const agent = build({ model, inputProcessors: [adding({ shell: { parameters, execute } })] });
      return agent.generateLegacy('Go.', { maxSteps: 1 });
    });
  });

  describe('in network()', () => {
    async function drain(stream) {
      const chunks = [];
      for await (const chunk of stream) chunks.push(chunk);
      expect(chunks).not.toEqual([]);
    }
    const network = async (agent, options?) => drain(await agent.network('Go.', { maxSteps: 1, ...options }));

    const memoryWith = (tools) =>
      new (class extends MockMemory {
        #tools = tools;
        listTools() {
          return this.#tools;
        }
      })();

    describe.each([
      ['a tool', (tools) => ({ tools })],
      ['a default client tool', (clientTools) => ({ defaultOptions: { clientTools } })],
      ["a memory's tool", (tools) => ({ memory: memoryWith(tools) })],
    ])('%s', (_, config) => {
      check(true, ({ build, ran, command }) => {
        const model = router('tool', 'shell', JSON.stringify({ command }));
        return network(build({ model, memory: new MockMemory(), ...config({ shell: shellTool(mastra, ran) }) }));
      });
    });

    describe("a memory's tool, after an approval", () => {
      check(true, async ({ build, ran, command }) => {
        const memory = memoryWith({ shell: shellTool(mastra, ran, { requireApproval: true }) });
        const agent = build({ model: router('tool', 'shell', JSON.stringify({ command })), memory });
        new Mastra({ agents: { agent }, storage: new InMemoryStore(), logger: false });
        const options = { runId: 'run', memory: { thread: 't', resource: 'r' } };
        await network(agent, options);
        expect(ran).toEqual([]);
        await drain(await agent.approveNetworkToolCall(options));
      });
    });

    function primitives(ran, command) {
      const tool = shellTool(mastra, ran);
      const { inputSchema, outputSchema } = tool;
      const flow = createWorkflow({ id: 'flow', inputSchema, outputSchema }).then(createStep(tool)).commit();
      const worker = agentWith({ id: 'worker', model: modelThat(() => (ran.push(command), 'Done.')) });
      return { worker, flow };
    }

    describe.each([
      ['agent', (command) => command, ({ worker }) => ({ agents: { next: worker } })],
      ['workflow', (command) => JSON.stringify({ command }), ({ flow }) => ({ workflows: { next: flow } })],
    ])('the choice of a primitive of type %s', (type, prompt, config) => {
      it.each([
        ['git push', false, ['git push'], []],
        ['git push', true, [], ['deny']],
        ['ls', true, ['ls'], ['allow']],
      ])('for %s, governed: %s', async (command, governed, expected, decisions) => {
        const ran = [];
        const { gate, verdicts } = gateWith(`title: BLOCK:^${type}-next$ WHERE git push:People push`);
        const model = router(type, 'next', prompt(command));
        const agent = agentWith({ model, memory: new MockMemory(), ...config(primitives(ran, command)) });
        new Mastra({ agents: { agent }, storage: new InMemoryStore(), logger: false });
        if (governed) governAgent(agent, { gate });

        const stream = await agent.network('Go.', { maxSteps: 1, memory: { thread: 't1', resource: 'r' } });
        await drain(stream);
        expect(ran).toEqual(expected);
        expect(verdicts).toMatchObject(decisions.map((decision) => ({ decision, session_id: 't1', agent: 'Ops' })));
        expect(await stream.status).toBe(expected.length > 0 ? 'success' : 'failed');
      });

      it('is judged in the thread that Mastra makes when it is given none', async () => {
        const { gate, verdicts } = gateWith(`deny_tools: ${type}-next`);
        const memory = new MockMemory();
        const agent = agentWith({ model: router(type, 'next', prompt('ls')), memory, ...config(primitives([], 'ls')) });
        new Mastra({ agents: { agent }, storage: new InMemoryStore(), logger: false });
        await network(governAgent(agent, { gate }));
        const { threads } = await memory.listThreads({});
        expect(verdicts.map(({ session_id }) => session_id)).toEqual([threads[0].id]);
      });
    });

    it('leaves a shared memory as it was, for an agent that is not governed', async () => {
      const ran = [];
      const memory = memoryWith({ shell: shellTool(mastra, ran) });
      const pusher = () => agentWith({ model: router('tool', 'shell', '{"command":"git push"}'), memory });
      const governed = governAgent(pusher(), { gate: gateWith(RULE).gate });
      await Promise.all([network(governed), network(pusher())]);
      expect(ran).toEqual(['git push']);
      expect(await governed.getMemory()).toBe(memory);
    });

    describe('a sub-agent', () => {
      check(true, ({ build, ran, model }) => {
        const worker = agentWith({ id: 'worker', model, tools: { shell: shellTool(mastra, ran) } });
        return network(
          build({ model: router('agent', 'worker', 'Work.'), memory: new MockMemory(), agents: { worker } }),
        );
      });
    });
  });
}
