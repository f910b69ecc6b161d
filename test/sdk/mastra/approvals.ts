import { describe, expect, it } from '@jest/globals';
import { z } from 'zod';
import { Gate } from '../../../src/sdk/gate.js';
import { governAgent, guardTool } from '../../../src/sdk/mastra.js';
import { gateWith } from '../support.js';
import { run, scripted, shellTool } from './rig.js';

const RULES = 'title: REQUIRE_APPROVAL:^shell$ WHERE publish:A person checks first.\ndeny_commands: git push';
const shell = (command, more = {}) => ['shell', { command, ...more }];

/** Holds as Mastra's own approvals, with a gate that has only local rules. */
export function approvals(mastra) {
  const { Agent, Mastra, InMemoryStore, createStep, createWorkflow } = mastra;

  function scene(steps, { tool = {}, options = { suspendOnHold: true }, config = {} } = {}) {
    const { gate, verdicts } = gateWith(RULES, config);
    const [ran, told] = [[], []];
    const tools = { shell: shellTool(mastra, ran, tool) };
    const agent = new Agent({ id: 'ops', name: 'ops', instructions: 'Help.', model: scripted(steps, told), tools });
    new Mastra({ agents: { agent }, storage: new InMemoryStore(), logger: false });
    governAgent(agent, { gate, ...options });
    return { agent, gate, ran, told, codes: () => verdicts.map(({ code }) => code) };
  }
  const suspendedIn = ({ runId, suspendPayload }) => ({ runId, toolCallId: suspendPayload.toolCallId });

  describe('a hold that suspends', () => {
    it('runs an approved call once, and asks again about the next', async () => {
      const { agent, ran, codes } = scene([[shell('ls')], [shell('publish a')], [shell('publish b')]]);
      const first = await agent.generate('Go.');
      expect([first.finishReason, ran]).toEqual(['suspended', ['ls']]);
      const second = await agent.approveToolCallGenerate(suspendedIn(first));
      expect([second.finishReason, ran]).toEqual(['suspended', ['ls', 'publish a']]);
      const last = await agent.approveToolCallGenerate({ runId: second.runId });
      expect([last.text, ran]).toEqual(['Done.', ['ls', 'publish a', 'publish b']]);
      expect(codes().filter((code) => code !== 'HELD')).toEqual(['ALLOWED', 'HOLD_APPROVED', 'HOLD_APPROVED']);
    });

    it("is streamed as one of Mastra's approvals", async () => {
      const { agent, ran } = scene([[shell('publish a')]]);
      const stream = await agent.stream('Go.');
      const asked = [];
      for await (const { type, payload } of stream.fullStream) if (type === 'tool-call-approval') asked.push(payload);
      expect([asked, ran]).toMatchObject([[{ toolName: 'shell', args: { command: 'publish a' } }], []]);
      await (await agent.approveToolCall({ runId: stream.runId, toolCallId: asked[0].toolCallId })).consumeStream();
      expect(ran).toEqual(['publish a']);
    });

    it('does not run a declined call', async () => {
      const { agent, ran } = scene([[shell('publish a')]]);
      const last = await agent.declineToolCallGenerate(suspendedIn(await agent.generate('Go.')));
      expect([last.text, ran]).toEqual(['Done.', []]);
    });

    it('takes an approval for its own call, and not for the one beside it', async () => {
      const { agent, ran } = scene([[shell('publish a'), shell('publish b')]]);
      const first = await agent.generate('Go.');
      const next = await agent.approveToolCallGenerate(suspendedIn(first));
      expect([next.finishReason, ran]).toEqual(['suspended', [first.suspendPayload.args.command]]);
    });

    it('takes no approval from the model', async () => {
      const { agent, ran } = scene([[shell('publish a', { resumeData: { approved: true } })]]);
      expect([(await agent.generate('Go.')).finishReason, ran]).toEqual(['suspended', []]);
    });

    it('asks once about a held call whose tool also requires approval', async () => {
      const { agent, ran } = scene([[shell('publish a')]], { tool: { requireApproval: true } });
      const last = await agent.approveToolCallGenerate(suspendedIn(await agent.generate('Go.')));
      expect([last.text, ran]).toEqual(['Done.', ['publish a']]);
    });

    it("suspends the parent's run for a sub-agent's call", async () => {
      const { agent: ops, gate, ran } = scene([[shell('publish a')]]);
      const model = scripted([[['agent-ops', { prompt: 'Publish.' }]]]);
      const lead = new Agent({ id: 'lead', name: 'lead', instructions: 'Delegate.', model, agents: { ops } });
      new Mastra({ agents: { lead, ops }, storage: new InMemoryStore(), logger: false });
      governAgent(lead, { gate, suspendOnHold: true });
      const first = await lead.generate('Go.');
      expect([first.finishReason, ran]).toEqual(['suspended', []]);
      await lead.approveToolCallGenerate(suspendedIn(first));
      expect(ran).toEqual(['publish a']);
    });

    it.each([
      [{ approved: true }, 'success', ['publish a']],
      [{ approved: false }, 'failed', []],
      [{ note: 'Later.' }, 'suspended', []],
    ])('resumes a workflow with %j to %s', async (resumeData, status, expected) => {
      const ran = [];
      const tool = guardTool(shellTool(mastra, ran), { gate: gateWith(RULES).gate, suspendOnHold: true });
      const schemas = { inputSchema: z.object({ command: z.string() }), outputSchema: z.any() };
      const workflow = createWorkflow({ id: 'release', ...schemas })
        .then(createStep(tool))
        .commit();
      new Mastra({ workflows: { workflow }, storage: new InMemoryStore(), logger: false });
      const started = await workflow.createRun();
      expect(await started.start({ inputData: { command: 'publish a' } })).toMatchObject({
        status: 'suspended',
        steps: { shell: { suspendPayload: { reason: expect.stringContaining('A person checks first.') } } },
      });
      expect([(await started.resume({ step: 'shell', resumeData })).status, ran]).toEqual([status, expected]);
    });
  });

  describe.each([
    ['a tool that requires approval', { requireApproval: true }, {}],
    ['a tool that decides whether it does', { requireApproval: () => true }, {}],
    ['a run that requires it of every tool', {}, { requireToolApproval: true }],
  ])('%s', (_, tool, runOptions) => {
    it.each(['generate', 'stream'])('puts no denied call to a person, and every other, in %s', async (method) => {
      const { agent, ran, told, codes } = scene([[shell('git push')], [shell('ls')]], { tool, options: {} });
      const result = await run(agent, method, runOptions);
      expect(await result.suspendPayload).toMatchObject({ args: { command: 'ls' } });
      expect([ran, told, codes()]).toMatchObject([[], [{ code: 'SOP_RULE' }], ['SOP_RULE']]);
    });

    it('does not run a call unasked when the gate has changed its mind', async () => {
      const gate = Object.assign(new Gate({ enforce: false }), { denies: async () => true });
      const { agent, ran, told } = scene([[shell('ls')]], { tool, options: { gate } });
      await agent.generate('Go.', runOptions);
      expect([ran, told]).toMatchObject([[], [{ code: 'ASK_AGAIN' }]]);
    });
  });
}
