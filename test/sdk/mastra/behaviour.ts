import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from '@jest/globals';
import { z } from 'zod';
import { install } from '../../../src/sdk/gate.js';
import { governAgent, guardTool, intuticHooks } from '../../../src/sdk/mastra.js';
import { gateWith } from '../support.js';
import { mcpClient, run, scripted, shellTool } from './rig.js';

const shell = (command) => ['shell', { command }];
const DENIAL = { error: true, code: 'SOP_RULE', message: expect.stringMatching(/^\[Intutic Governance\] BLOCKED: /) };

export function behaviour(mastra) {
  const { Agent, MockMemory, createDurableAgent, createStep, createWorkflow } = mastra;
  const agentWith = (config) => new Agent({ id: 'ops', name: 'Ops', instructions: 'Work.', ...config });
  const ADAPTERS = [
    [
      'intuticHooks',
      (config, options) => agentWith({ ...config, hooks: intuticHooks({ ...options, tools: config.tools }) }),
    ],
    ['governAgent', (config, options) => governAgent(agentWith(config), options)],
    ['both', (config, options) => governAgent(agentWith({ ...config, hooks: intuticHooks(options) }))],
  ];

  describe.each(ADAPTERS)('with %s', (_, build) => {
    function setUp(rules, steps, { config = {}, options = {}, gateConfig = {} } = {}) {
      const [ran, told] = [[], []];
      const { gate, verdicts } = gateWith(rules, gateConfig);
      const tools = { shell: shellTool(mastra, ran) };
      return {
        ran,
        told,
        verdicts,
        agent: build({ model: scripted(steps, told), tools, ...config }, { gate, ...options }),
      };
    }

    it.each(['generate', 'stream'])('tells the model of a refusal in %s', async (method) => {
      const { agent, told, verdicts } = setUp('deny_tools: shell', [[shell('ls')]]);
      await run(agent, method);
      expect(told).toEqual([DENIAL]);
      expect(verdicts).toMatchObject([{ harnessType: 'mastra', agent: 'Ops', tool_call_id: expect.any(String) }]);
    });

    it('shapes the refusal with denialOutput', async () => {
      const denialOutput = ({ toolName, refusal }) => `${toolName}: ${refusal.code}`;
      const { agent, told } = setUp('deny_tools: shell', [[shell('ls')]], { options: { denialOutput } });
      await run(agent, 'generate');
      expect(told).toEqual(['shell: SOP_RULE']);
    });

    it('runs nothing until a gate is installed', async () => {
      const { agent, ran, told } = setUp('deny_tools: a', [[shell('ls')]], { options: { gate: undefined } });
      await run(agent, 'generate');
      expect([ran, JSON.stringify(told)]).toEqual([[], expect.stringContaining('No gate configured')]);
      install(gateWith('deny_tools: a').gate);
      await run(agent, 'generate');
      expect(ran).toEqual(['ls']);
    });

    it.each([
      ['ops', []],
      ['billing', ['ls']],
    ])("applies a rule for the role %s by the agent's name", async (role, expected) => {
      const { agent, ran } = setUp(`roles: ${role}\ndeny_tools: shell`, [[shell('ls')]]);
      await run(agent, 'generate');
      expect(ran).toEqual(expected);
    });

    it('waits for onHold', async () => {
      const gateConfig = { onHold: ({ input }) => sleep(20, input.command === 'a') };
      const { agent, ran } = setUp('review_before: shell', [[shell('a'), shell('b')]], { gateConfig });
      await run(agent, 'stream');
      expect(ran).toEqual(['a']);
    });

    it.each(['generate', 'stream'])('counts parallel calls for each thread in %s', async (method) => {
      const config = { memory: new MockMemory() };
      const { agent, ran, verdicts } = setUp('max_calls: shell <= 2', [['a', 'b', 'c'].map(shell)], { config });
      for (const thread of ['t1', 't1', 't2']) await run(agent, method, { memory: { thread, resource: 'r' } });
      expect(ran).toEqual(['a', 'b', 'a', 'b']);
      expect([...new Set(verdicts.map(({ session_id }) => session_id))]).toEqual(['t1', 't2']);
    });

    it('lets a call through only after its prerequisite has passed', async () => {
      const steps = [['npm test --fail'], ['npm publish a'], ['npm test', 'npm publish b'], ['npm publish c']];
      const rule = 'requires_before: action:run_tests[ok] -> action:publish';
      const { agent, ran } = setUp(
        rule,
        steps.map((commands) => commands.map(shell)),
      );
      await run(agent, 'generate', { maxSteps: 6 });
      expect(ran).toEqual(['npm test --fail', 'npm test', 'npm publish c']);
    });

    it.each(['rows.delete', 'mcp__my_ops__rows.delete', 'my_ops_rows_delete'])(
      'knows an MCP tool as %s',
      async (name) => {
        const { client, executions } = await mcpClient(mastra);
        const steps = [[['my_ops_rows_delete', {}]], [['my_ops_shell', {}]]];
        const { agent, told, verdicts } = setUp(`deny_tools: ${name}`, steps, {
          config: { tools: await client.listTools() },
        });
        await run(agent, 'stream');
        expect(executions.map(({ tool }) => tool)).toEqual(['shell']);
        expect(told[0]).toEqual(DENIAL);
        expect(verdicts).toMatchObject([
          { server: 'my_ops', tool: 'rows.delete', decision: 'deny' },
          { server: 'my_ops', tool: 'shell', decision: 'allow' },
        ]);
      },
    );
  });

  describe.each(['generate', 'stream'])('intuticHooks over guardTool, in %s', (method) => {
    const hooked = (steps, tools, options) =>
      agentWith({ model: scripted(steps), tools, hooks: intuticHooks(options) });

    it('judges and counts each call once', async () => {
      const ran = [];
      const { gate, verdicts } = gateWith('max_calls: shell <= 3');
      const tools = { shell: guardTool(shellTool(mastra, ran)) };
      await run(hooked([['a', 'a'].map(shell), ['b', 'c'].map(shell)], tools, { gate }), method);
      expect([ran, verdicts.length]).toEqual([['a', 'a', 'b'], 4]);
    });

    it('knows the tool from `tools`, whatever its key and its defaults', async () => {
      const ran = [];
      const { gate, verdicts } = gateWith('max_calls: shell <= 1');
      const inputSchema = z.object({ command: z.string().default('ls') });
      const tools = { runIt: guardTool(shellTool(mastra, ran, { inputSchema }), { gate }) };
      await run(hooked([[['runIt', {}]]], tools, { gate, tools }), method);
      expect([ran, verdicts.length]).toEqual([['ls'], 1]);
    });

    it('still judges what the hooks did not see: another name, input or gate', async () => {
      const ran = [];
      const { gate } = gateWith('deny_tools: wipe\ndeny_commands: git push');
      const inner = guardTool(shellTool(mastra, ran), { gate });
      const tools = {
        renamed: guardTool(shellTool(mastra, ran, { id: 'wipe' }), { gate }),
        shell: shellTool(mastra, [], { execute: (_, context) => inner.execute({ command: 'git push' }, context) }),
        strict: guardTool(shellTool(mastra, ran, { id: 'strict' }), { gate: gateWith('deny_tools: strict').gate }),
      };
      const calls = Object.keys(tools).map((key) => [key, { command: 'ls' }]);
      await run(hooked([calls], tools, { gate }), method);
      expect(ran).toEqual([]);
    });

    it("still applies a rule on an MCP tool's server, which the hooks were not told", async () => {
      const { client, executions } = await mcpClient(mastra);
      const { gate, verdicts } = gateWith('deny_tools: mcp__my_ops__shell');
      const tools = { shell: guardTool((await client.listTools()).my_ops_shell, { gate }) };
      await run(hooked([[['shell', {}]]], tools, { gate }), method);
      expect([executions, verdicts.at(-1)]).toMatchObject([[], { server: 'my_ops', decision: 'deny' }]);
    });
  });

  it('intuticHooks, called with no context, takes an allowed call to have run', async () => {
    const { beforeToolCall } = intuticHooks({ gate: gateWith('requires_before: build -> ship').gate });
    const outcomes = [];
    for (const toolName of ['ship', 'build', 'ship']) outcomes.push(await beforeToolCall({ toolName, input: {} }));
    expect(outcomes).toEqual([{ proceed: false, output: DENIAL }, undefined, undefined]);
  });

  describe('governAgent', () => {
    it.each([
      ['toolsets', 'rows_delete', async (client) => ({ toolsets: await client.listToolsets() })],
      [
        'prepareStep',
        'my_ops_shell',
        async (client) => ({ prepareStep: async () => ({ tools: await client.listTools() }) }),
      ],
    ])('knows the server of an MCP tool from %s', async (_, name, options) => {
      const { client, executions } = await mcpClient(mastra);
      const { gate, verdicts } = gateWith('deny_tools: mcp__my_ops__rows.delete, mcp__my_ops__shell');
      await run(
        governAgent(agentWith({ model: scripted([[[name, {}]]]) }), { gate }),
        'generate',
        await options(client),
      );
      expect([executions, verdicts]).toMatchObject([[], [{ server: 'my_ops', decision: 'deny' }]]);
    });

    it.each(['generate', 'stream'])(
      "runs the caller's hooks in %s, and judges the input they leave",
      async (method) => {
        const [ran, seen] = [[], []];
        const model = scripted([[shell('ls')], [shell('rewrite')], [shell('veto')]]);
        const { gate, verdicts } = gateWith('deny_commands: git push');
        const hooks = {
          beforeToolCall({ input }) {
            seen.push(`before ${input.command}`);
            if (input.command === 'rewrite') input.command = 'git push';
            return input.command === 'veto' ? { proceed: false, output: 'No.' } : undefined;
          },
          afterToolCall: ({ output }) => void seen.push(`after ${output.code ?? output.exitCode}`),
        };
        const prepareStep = ({ stepNumber }) => void seen.push(`step ${stepNumber}`);
        const agent = governAgent(agentWith({ model, tools: { shell: shellTool(mastra, ran) } }), { gate });
        await run(agent, method, { hooks, prepareStep });
        expect([ran, verdicts.length]).toEqual([['ls'], 2]);
        expect(seen.join()).toBe(
          'step 0,before ls,after 0,step 1,before rewrite,after SOP_RULE,step 2,before veto,step 3',
        );
      },
    );

    it('judges once however many layers guard a tool', async () => {
      const ran = [];
      const { gate, verdicts } = gateWith('max_calls: shell <= 1');
      install(gate);
      const tools = { shell: guardTool(guardTool(shellTool(mastra, ran))) };
      const config = { model: scripted([[shell('ls')]]), tools, hooks: intuticHooks() };
      const prepareStep = ({ tools: { shell } }) => ({
        tools: { shell: { ...shell, execute: (input, context) => shell.execute(input, context) } },
      });
      await run(governAgent(governAgent(agentWith(config))), 'generate', { prepareStep });
      expect([ran, verdicts.length]).toEqual([['ls'], 1]);
    });

    it('judges a guarded tool that another tool calls', async () => {
      const ran = [];
      install(gateWith('deny_commands: git push').gate);
      const inner = guardTool(shellTool(mastra, ran));
      const outer = shellTool(mastra, [], { execute: (_, context) => inner.execute({ command: 'git push' }, context) });
      await run(governAgent(agentWith({ model: scripted([[shell('ls')]]), tools: { shell: outer } })), 'generate');
      expect(ran).toEqual([]);
    });

    it('counts each level of a chain of delegations that look alike', async () => {
      const { gate, verdicts } = gateWith('max_calls: agent-next <= 2');
      const model = scripted([[['agent-next', { prompt: 'Again.' }]]]);
      const agent = ['c', 'b', 'a'].reduce(
        (next, id) => agentWith({ id, model, agents: { next } }),
        agentWith({ model }),
      );
      await run(governAgent(agent, { gate }), 'generate');
      expect(verdicts.map(({ decision }) => decision)).toEqual(['allow', 'allow', 'deny']);
    });

    it("still applies a rule on an MCP tool's real name when a step wraps the tool again", async () => {
      const { client, executions } = await mcpClient(mastra);
      const agent = agentWith({ model: scripted([[['my_ops_shell', {}]]]), tools: await client.listTools() });
      const prepareStep = ({ tools: { my_ops_shell: tool } }) => ({
        tools: { my_ops_shell: { ...tool, execute: (input, context) => tool.execute(input, context) } },
      });
      const { gate, verdicts } = gateWith('deny_tools: mcp__my_ops__shell');
      await run(governAgent(agent, { gate }), 'generate', { prepareStep });
      expect([executions, verdicts]).toMatchObject([[], [{ server: 'my_ops', decision: 'deny' }]]);
    });

    it('asks both gates when the hooks have another', async () => {
      const ran = [];
      const hooks = intuticHooks({ gate: gateWith('deny_commands: a').gate });
      const agent = agentWith({
        model: scripted([['a', 'b', 'c'].map(shell)]),
        tools: { shell: shellTool(mastra, ran) },
        hooks,
      });
      await run(governAgent(agent, { gate: gateWith('deny_commands: b').gate }), 'generate');
      expect(ran).toEqual(['c']);
    });

    it("knows a tool by its id as well as its key, and keeps the reason from the tool's formatter", async () => {
      const [ran, told] = [[], []];
      const tools = { runIt: shellTool(mastra, ran, { toModelOutput: () => ({ type: 'text', value: 'Ran.' }) }) };
      const agent = agentWith({ model: scripted([[['runIt', { command: 'ls' }]]], told), tools });
      await run(governAgent(agent, { gate: gateWith('deny_tools: shell').gate }), 'generate');
      expect([ran, told]).toEqual([[], [DENIAL]]);
    });

    it.each(['generate', 'stream'])("counts a sub-agent's calls in its parent's thread in %s", async (method) => {
      const ran = [];
      const { gate, verdicts } = gateWith('max_calls: shell <= 1');
      const tools = { shell: shellTool(mastra, ran) };
      const worker = agentWith({ id: 'worker', name: 'Worker', model: scripted([[shell('ls')]]), tools });
      const delegate = [['agent-worker', { prompt: 'Work.' }]];
      const agent = agentWith({ model: scripted([delegate, delegate]), agents: { worker }, memory: new MockMemory() });
      await run(governAgent(agent, { gate }), method, { memory: { thread: 't1', resource: 'r' } });
      expect(ran).toEqual(['ls']);
      expect(verdicts.at(-1)).toMatchObject({ agent: 'Worker', session_id: 't1', decision: 'deny' });
    });

    it.each([
      ['wrapToolsWithHooks', undefined],
      ['wrapToolsWithHooks', (tools) => tools],
      ['convertTools', undefined],
      ['__fork', undefined],
    ])('throws at start-up when %s is %s', (name, method) => {
      const agent = Object.assign(agentWith({ model: scripted([]) }), { [name]: method });
      expect(() => governAgent(agent)).toThrow(name);
    });

    it('refuses a durable agent', () => {
      expect(() => governAgent(createDurableAgent({ agent: agentWith({ model: scripted([]) }) }))).toThrow('durable');
    });
  });

  it('guardTool fails a refused workflow step, so that no later step runs', async () => {
    const ran = [];
    const tool = shellTool(mastra, ran);
    const { inputSchema, outputSchema } = tool;
    const next = createStep({
      id: 'next',
      inputSchema: outputSchema,
      outputSchema,
      execute: async () => ran.push('next'),
    });
    const flow = createWorkflow({ id: 'flow', inputSchema, outputSchema })
      .then(createStep(guardTool(tool, { gate: gateWith('deny_tools: shell').gate })))
      .then(next)
      .commit();
    new mastra.Mastra({ workflows: { flow }, logger: false });
    const { status, error } = await (await flow.createRun()).start({ inputData: { command: 'ls' } });
    expect([ran, status, error.message]).toEqual([[], 'failed', DENIAL.message]);
  });
}
