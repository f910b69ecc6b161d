import { expect, it } from '@jest/globals';
import { history } from '../../bench/support/large-journal.js';
import { oneByOne, shell } from '../../fixtures/simulator/index.js';
import { append } from '../api/support.js';
import * as h from '../findings/history.js';
import { newPath, storeWith } from '../journal/store/support.js';
import { cli } from '../support/cli.js';
import { governed, reaches } from '../support/world.js';
import { reportCases } from './report-cases.js';

reportCases(newPath);

const trace = [...history({ entries: 100 })].find(({ event }) => event === 'trace');

it('gives the same report from the API as from the store, with the daemon up or down', async () => {
  const { simulator, daemon } = await governed('new-turn');
  await reaches(simulator.run(oneByOne(shell('ls'), shell('rm -rf /srv'))), 'done');
  const refused = { member: 'ada', actualCostUsd: 0.25, enforcementAction: 'KILL', at: new Date().toISOString() };
  await append(daemon.store, [{ ...trace, ...refused }]);

  const until = new Date().toISOString();
  const { trust, generated_at, ...served } = (await daemon.api(`/report?until=${until}`)).body;
  expect(served).toMatchObject({
    decisions: { allow: 1, deny: 1, hold: 0 },
    rules: [{ rule_id: 'no-rm', deny: 1 }],
    spend: { by_member: [{ name: 'ada', cost_usd: 0.25, wasted_requests: 1, wasted_usd: 0.25 }] },
  });
  expect(Date.parse(until) - Date.parse(served.since)).toBe(7 * 86_400_000);
  expect(JSON.parse((await daemon.cli('report', '--json', '--until', until)).stdout)).toMatchObject(served);
  await daemon.stop();
  expect((await daemon.cli('report')).stdout).toMatch(/no-rm +│ +1 │[^]*ada .*\$0\.2500[^]*Wasted: \$0\.2500/);
});

it('never shows a cost that nobody knows as zero', async () => {
  const tokens = { input: 70, output: 3 };
  const held = { decision: 'hold', member: 'ada', tokens };
  const direct = [
    h.allowed('ls', held),
    h.allowed('ls', { ...held, settled_by: 'person' }),
    h.usage(30, { member: 'ada' }),
  ];
  async function reportsOn(events) {
    const env = { BRIDGE_STORE: await storeWith(h.journal(events).map(({ event }) => event)) };
    const run = async (...flags) => (await cli(['report', '--until', h.iso(h.HOUR), ...flags], { env })).stdout;
    return Promise.all([run(), run('--csv'), run('--json').then(JSON.parse)]);
  }

  const [tables, , report] = await reportsOn(direct);
  expect(report.spend.total).toMatchObject({ cost_usd: null, wasted_usd: null });
  expect(report.tokens).toEqual([{ agent: 'ops', member: 'ada', input_tokens: 100, output_tokens: 3 }]);
  expect(tables).toMatch(/ops .* ada .* 100 [^]*no cost is known/);

  const [unpriced, csv] = await reportsOn([
    h.trace({ actualCostUsd: null, enforcementAction: 'KILL', requestedModel: 'm' }),
  ]);
  expect(unpriced).toContain('Cost: unknown. Wasted: unknown.');
  expect(unpriced).not.toContain('$');
  expect(csv).toMatch(/"m",+1,1000,0,,1,1,1000,,0,/);
});

it('keeps names as text in a terminal and a spreadsheet', async () => {
  const names = {
    '=1+1': `"'=1+1"`,
    ' @SUM(A1)': `"' @SUM(A1)"`,
    '\uff0b1': `"'\uff0b1"`,
    'a;-1': `"a;'-1"`,
    'b",\n=1\u001b[2J': '"b"",\\u000a=1\\u001b[2J"',
    ['__proto__']: '"__proto__"',
  };
  const at = new Date().toISOString();
  const env = {
    BRIDGE_STORE: await storeWith(Object.keys(names).map((name) => ({ ...trace, at, requestedModel: name }))),
  };

  const rows = (await cli(['report', '--csv'], { env })).stdout.split('\n').filter((row) => row.startsWith('"models"'));
  expect(rows.map((row) => /^"models",+(".*"),/.exec(row)[1])).toEqual(Object.values(names));
  const { stdout } = await cli(['report'], { env });
  expect([stdout.includes('\\u001b[2J'), stdout.includes('\u001b')]).toEqual([true, false]);
});

it.each([
  [['--since', '1h', '--until', '2h'], /--since is later than --until/],
  [['--csv', '--json'], /cannot be used with/],
  [[], /There is no journal/],
])('refuses %j with its cause', async (args, message) => {
  expect(await cli(['report', ...args])).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(message) });
});
