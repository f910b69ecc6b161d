import { expect, it } from '@jest/globals';
import { history } from '../../bench/support/large-journal.js';
import { oneByOne, shell } from '../../fixtures/simulator/index.js';
import { append } from '../api/support.js';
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
  const { trust, ...served } = (await daemon.api(`/report?until=${until}`)).body;
  expect(served).toMatchObject({
    decisions: { allow: 1, deny: 1, hold: 0 },
    rules: [{ rule_id: 'no-rm', deny: 1 }],
    spend: { by_member: [{ name: 'ada', cost_usd: 0.25, wasted_requests: 1, wasted_usd: 0.25 }] },
  });
  expect(Date.parse(until) - Date.parse(served.since)).toBe(7 * 86_400_000);
  expect(JSON.parse((await daemon.cli('report', '--json', '--until', until)).stdout)).toMatchObject(served);
  await daemon.stop();
  expect((await daemon.cli('report')).stdout).toMatch(/no-rm +│ +1 │[^]*ada .*\$0\.2500[^]*\$0\.2500 of it wasted/);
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
