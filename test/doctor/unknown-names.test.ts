import { expect, it } from '@jest/globals';
import { furnish } from '../../fixtures/simulator/index.js';
import { unknownNames } from '../../src/tools/doctor/unknown-names.js';
import { cli, scratch } from '../support/cli.js';
import { simulate } from '../support/world.js';
import { candidate } from '../tools/support.js';

const refund = { name: 'refund', inputSchema: { properties: { amount: {}, customer: {} } } };
const tools = new Map([
  ['billing', [refund]],
  ['ops', [{ name: 'shell' }, { name: 'rows.delete' }]],
]);
const warnings = (front, more = {}) =>
  unknownNames(candidate({ a: front }).sops, { agents: ['DevOps'], tools, ...more }).map(({ message }) => message);

it.each([
  ['review_before: refunds', 'refund'],
  ['deny_tools: mcp__biling__refund', 'mcp__billing__refund'],
  ['deny_tools: mcp__ops__refund', 'refund'],
  ['deny_tools: billing_refund', 'refund'],
  ['deny_tools: shell\nroles: dev-ops', 'DevOps'],
  ['allow_tools: refund, shel', 'shell'],
  ['plan_steps: shel, action:deploy', 'shell'],
  ['requires_before: shel -> refund', 'shell'],
  ['forbid_after: refnd -> action:deploy', 'refund'],
  ['forbid_with: secrets(), shel', 'shell'],
  ['max_calls: refunds <= 1', 'refund'],
  ['max_sum: refunds.amount <= 1', 'refund'],
  ['max_sum: refund.amout <= 1', 'amount'],
  ['max_calls: refund <= 1\nper: input.custmer', 'customer'],
  ['deny_tools: refund\nwhen: has(input.amout)', 'amount'],
  ['title: BLOCK:^Refund$:No.', 'refund'],
  ['title: BLOCK:^(shell|refunds|bash)$:No.', 'refund'],
  ['hook_rule: {"id":"x","tools":["shell","Refund"]}', 'refund'],
  ['hook_rule: {"id":"x","tools":["shell"],"roles":["devop"]}', 'DevOps'],
  ['deny_sql: write\nwhen: server != "bilings"', 'billing'],
  ['deny_sql: write\nwhen: agent in ["devops"]', 'DevOps'],
  ['deny_sql: write\nwhen: tool == "mcp__ops__shell"', 'shell'],
  ['tool_arguments: refnd.note = text', 'refund'],
  ['deny_tools: refunds\nmode: shadow', 'refund'],
])('warns of %j, and suggests %s', (front, likely) => {
  expect(warnings(front)).toEqual([expect.stringContaining(`Did you mean "${likely}"?`)]);
});

it.each([
  'deny_tools: Refund, mcp__ops__rows.delete, exec, create_sub_agent\nroles: devops',
  'review_before: action:deploy\nwhen: input.anything == 1',
  'deny_tools: refund, shell\nwhen: has(input.command)',
  'title: WARN:.* WHERE x:Noted.',
  'max_sum: rows.delete.count <= 5',
  'deny_tools: refunds\nstatus: DRAFT',
])('has nothing to say of %j', (front) => {
  expect(warnings(front)).toEqual([]);
});

it('says which server it could not ask', () => {
  expect(warnings('deny_tools: pay', { tools: new Map([['bank', undefined]]) })).toEqual([
    'deny_tools: "pay" matches no tool on this server. The tools of bank could not be listed.',
  ]);
});

it('does not call a set-up clean while its rules name what is not there', async () => {
  const simulator = await simulate('new-turn');
  furnish(simulator);
  for (const name of ['support', 'analyst']) simulator.setup.agents.delete(name);
  const cwd = scratch({ 'sops/a.md': '---\nreview_before: refunds, drop_table\nroles: operater\n---\n' });
  const { code, stdout } = await cli(['doctor', '--sops', 'sops'], { cwd, env: { TRUEFORGE_BASE_URL: simulator.url } });
  expect(stdout).toMatch(
    /WARNING +Names: sops\/a.md: roles: "operater" matches no saved agent. Did you mean "operator"/,
  );
  expect(stdout).toMatch(/WARNING +Names: sops\/a.md:2: review_before: "refunds" .* Did you mean "refund"/);
  expect([code, stdout.split('\n').at(-2)]).toEqual([0, 'Every call is seen, but the rules have 2 unknown names.']);
});
