import { expect, it } from '@jest/globals';
import { install } from '../../../src/sdk/gate.js';
import { intuticApprovalResponder } from '../../../src/sdk/trueforge.js';
import { controlPlane, gateWith } from '../support.js';

const request = (toolName, input, more = {}) => ({ threadId: 'main', toolCallId: 'call_1', toolName, input, ...more });
const denied = (text) => ({ status: 'deny', reason: expect.stringContaining(text) });
const approvals = async (options, ...requests) =>
  (await intuticApprovalResponder(options)(requests)).map(({ approval }) => approval);

it('answers each request in order, whichever verdict comes first', async () => {
  const { client } = await controlPlane({ hookGate: () => ({ allowed: true, delayMs: 50 }) });
  const respond = intuticApprovalResponder();
  install(gateWith('deny_tools: wipe', {}, client).gate);
  const items = await respond([request('list', {}), request('wipe', {}, { threadId: 't2', toolCallId: 'call_2' })]);
  expect(items).toEqual([
    { type: 'user.tool_approval', thread_id: 'main', tool_call_id: 'call_1', approval: { status: 'allow' } },
    {
      type: 'user.tool_approval',
      thread_id: 't2',
      tool_call_id: 'call_2',
      approval: denied('[Intutic Governance] BLOCKED: '),
    },
  ]);
});

it("unwraps call_tool, unless it is an MCP server's own", async () => {
  const { gate, verdicts } = gateWith('deny_tools: mcp__billing__charge');
  const wrapper = { mcp_server: 'billing', tool_name: 'charge', input: { cents: 90000 } };
  const requests = [
    request('call_tool', wrapper),
    request('call_tool', wrapper, { server: 'hub' }),
    request('call_tool', {}),
  ];
  expect(await approvals({ gate }, ...requests)).toEqual([
    denied('[sop:'),
    { status: 'allow' },
    denied('names no mcp_server'),
  ]);
  expect(verdicts[0]).toMatchObject({
    server: 'billing',
    tool: 'charge',
    input: { cents: 90000 },
    harnessType: 'trueforge',
  });
});

it.each([[null], [[1]], ['{"command":"ls"}'], [undefined]])('denies the input %j', async (input) => {
  expect(await approvals(gateWith('deny_tools: a'), request('shell', input))).toEqual([denied('could not be read')]);
});

it("takes no call of a pause as another's prerequisite", async () => {
  const options = { gate: gateWith('requires_before: backup -> migrate').gate, sessionId: 's1' };
  expect(await approvals(options, request('backup', {}), request('migrate', {}))).toEqual([
    { status: 'allow' },
    denied('needs backup'),
  ]);
  expect(await approvals(options, request('migrate', {}))).toEqual([{ status: 'allow' }]);
});

it('denies when the gate crashes, and rejects when there is none', async () => {
  const gate = { guard: () => Promise.reject(new Error('disk full')) };
  expect(await approvals({ gate }, request('a', {}))).toEqual([denied('BLOCKED: gate crashed (disk full)')]);
  await expect(approvals({}, request('a', {}))).rejects.toThrow('No gate configured');
});
