import { expect, it } from '@jest/globals';
import { iso } from '../../src/core/records.js';
import { loadSops } from '../../src/policy/sop-folder.js';
import { Backtest } from '../../src/tools/backtest/backtest.js';
import { collect, verdict } from '../journal/store/support.js';
import { call, compiled, outcome, policyOf, sop } from '../policy/support.js';
import { cli, jsonLines, scratch } from '../support/cli.js';
import { candidate } from '../tools/support.js';

const DAILY = 'max_sum: refund.amount <= 2000\nper: input.customer\nwindow: 24h';
const FRIDAY = 'deny_tools: deploy\nwhen: now.getDayOfWeek("Asia/Tokyo") == 5 && user != "ana" && !("ops" in groups)';
const HOUR = 3_600_000;
/** Friday, at 00:00 in Tokyo. */
const START = Date.UTC(2027, 0, 7, 15);

it.each([
  ['max_sum: refund <= 5', 'tool.field <= N'],
  ['max_sum: refund.amount < 5', 'tool.field <= N'],
  ['max_sum: refund.amount <= -5', 'tool.field <= N'],
  ['max_sum: refund.amount <= $5', 'tool.field <= N'],
  ['max_sum: refund.amount <= 2,000', 'tool.field <= N'],
  ['max_sum: refund.items[].amount <= 5', 'tool.field <= N'],
  ['max_calls: refund <= 5\nwindow: 24', 'not a length of time'],
  ['max_calls: refund <= 5\nwindow: 0s', 'not a length of time'],
  ['max_calls: refund <= 5\nwindow: 1M', 'not a length of time'],
  ['max_calls: refund <= 5\nwindow: 99w', 'longer than'],
  ['max_calls: refund <= 5\nper: customer', 'Unknown variable: customer'],
  ['max_calls: refund <= 5\nper: input', 'not text'],
  ['max_calls: refund <= 5\nper: now', 'not text'],
  ['deny_tools: refund\nper: user', 'this file has neither'],
])('reports %j, and blocks the tool meanwhile', (front, message) => {
  const local = loadSops(scratch({ 'a.md': sop(front) }));
  expect(local.problems).toContainEqual(
    expect.objectContaining({ severity: 'error', message: expect.stringContaining(message) }),
  );
  const policy = compiled(local);
  expect([outcome(policy, call('refund', { amount: 3 })), outcome(policy, call('search'))]).toEqual(['block', 'allow']);
});

it('keeps no counts for rules that need none, and names a rule set by its per and window too', () => {
  expect(policyOf('max_calls: refund <= 5', 'per: session').claimsOf).toBeUndefined();
  const hashes = [[], ['per: user'], ['per: agent'], ['window: 1h'], ['window: 2h']].map(
    (keys) => policyOf('max_calls: refund <= 5', ...keys).hash,
  );
  expect(new Set(hashes).size).toBe(5);
});

it('lets an example and explain set the user, the groups, the time, the effects and earlier calls', async () => {
  const earlier = (more) => `after: [{ tool: refund, input: { amount: 1000, customer: c }, times: 2, ${more} }]`;
  const refund = 'tool: refund, input: { amount: 1, customer: c }';
  const examples = [
    `${refund}, expect: deny, rule: daily, ${earlier('session: other, ago: 23h')}`,
    `${refund}, expect: allow, ${earlier('ago: 24h')}`,
    'tool: deploy, expect: deny, user: bo, groups: [], now: 2027-01-08T23:59+09:00',
    'tool: deploy, expect: allow, user: bo, groups: [], now: 2027-01-08T15:00:00Z',
    'tool: deploy, expect: allow, groups: [ops]',
    'tool: deploy, expect: deny, user: bo, groups: []',
    'tool: fetch, expect: deny, effects: { hosts: [a.example] }',
  ];
  const cwd = scratch({
    'daily.md': sop(DAILY),
    'friday.md': sop(FRIDAY),
    'host.md': sop('deny_tools: fetch', 'when: \'"a.example" in effects.hosts\''),
    'rules.test.yaml': examples.map((example) => `- { ${example} }\n`).join(''),
  });
  expect(await cli(['policy', 'test', '--strict', '.'], { cwd })).toMatchObject({
    code: 0,
    stdout: '7 examples passed, 0 failed.\n',
  });

  const explain = async (...args) => (await cli(['policy', 'explain', '--sops', '.', ...args], { cwd })).stdout;
  const friday = ['deploy', '--now', '2027-01-08T12:00Z', '--user', 'bo', '--groups'];
  expect(await explain(...friday, '')).toMatch(/^DENY/);
  expect(await explain(...friday, 'dev, ops')).toMatch(/^ALLOW/);
  expect(await explain('fetch', '--effects', 'hosts: [a.example]')).toMatch(/^DENY/);
  const after = '{ tool: refund, input: { amount: 1999.5, customer: c } }';
  expect(await explain('refund', '{"amount":1,"customer":"c"}', '--after', after)).toMatch(
    /^DENY[^]*decided[^]*to 2000\.5, over/,
  );
});

it('backtests by the recorded time and user, with the calls of other sessions and earlier days in view', async () => {
  const past = (id, hour, tool, more = {}) =>
    verdict({
      at: iso(START + hour * HOUR),
      session_id: id,
      tool_call_id: id,
      tool,
      input: { amount: 1000, customer: 'c' },
      ...more,
    });
  const events = [
    past('early', -3, 'refund'),
    past('unsent', -2, 'refund'),
    { ...past('unsent', -2, 'refund'), event: 'finished', ran: false },
    past('thursday', -1, 'deploy', { user: 'bo', groups: [] }),
    past('fits', 1, 'refund'),
    past('over', 2, 'refund'),
    past('friday', 3, 'deploy', { user: 'bo', groups: [] }),
    past('exempt', 4, 'deploy', { member: 'ana' }),
    past('next-day', 21, 'refund'),
  ];
  const test = new Backtest({
    candidate: candidate({ daily: DAILY, friday: FRIDAY }),
    window: { since: new Date(START - HOUR) },
  });
  expect(test.needs.since).toBeUndefined();
  for (const event of events) test.take({ event });
  const changes = (await Promise.all(test.groups().map((group) => collect(test.changes(group))))).flat();
  test.close();
  expect(changes.map(({ tool_call_id, to }) => `${tool_call_id} ${to}`)).toEqual(['over deny', 'friday deny']);
});

it('replays by the recorded time, across sessions, the same on every run', async () => {
  const pause = (session_id, hour, name) => {
    const common = { session_id, turn_id: `t-${session_id}`, created_at: iso(START + hour * HOUR) };
    const tool_calls = [
      {
        id: 'c',
        function: { name, arguments: '{"amount":1500,"customer":"c"}' },
        tool_info: { type: 'mcp', name, server_name: 'ops' },
      },
    ];
    return [
      { ...common, type: 'model.message', id: `m-${session_id}`, tool_calls },
      {
        ...common,
        type: 'tool.approval_required',
        id: `r-${session_id}`,
        tool_calls: [{ id: 'c', source_event_id: `m-${session_id}` }],
      },
      { ...common, type: 'turn.done', id: `d-${session_id}`, state: { status: 'done' } },
    ];
  };
  const events = [
    pause('a', 0, 'refund'),
    pause('b', 1, 'refund'),
    pause('c', 2, 'deploy'),
    pause('d', 24, 'refund'),
    pause('e', 25, 'deploy'),
  ].flat();
  const cwd = scratch({
    'daily.md': sop(DAILY),
    'friday.md': sop(FRIDAY),
    'events.jsonl': events.map((event) => JSON.stringify(event)).join('\n'),
  });
  const replay = async (...args) =>
    (await cli(['replay', 'events.jsonl', '--sops', '.', '--json', ...args], { cwd })).stdout;
  const decisions = (text) => jsonLines(text).flatMap(({ decision }) => decision ?? []);
  const output = await replay();
  expect(decisions(output)).toEqual(['allow', 'deny', 'deny', 'allow', 'allow']);
  expect(await replay()).toBe(output);
  expect(decisions(await replay('--user', 'ana'))[2]).toBe('allow');
});
