import { readdirSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { eventually, scratch, startCli } from '../support/cli.js';
import { openPage, press, shows, visit } from './browser.js';

async function tour(page) {
  const main = page.getByRole('main');
  await shows(main, /Allowed [1-9][^]*kubectl/);
  const callsOf = {
    'TrueForge gateway': 'kubectl',
    'MCP gateway': 'backups/week-',
    'Model proxy': 'git log --oneline',
    'Agent hook': 'git diff main',
    'Decision API': 'B-72',
  };
  for (const [label, call] of Object.entries(callsOf)) {
    await page.getByLabel('Source').selectOption({ label });
    await shows(main, call);
    const source = main.getByRole('cell', { name: label, exact: true }).first();
    expect([label, await source.evaluate((cell) => cell.scrollWidth > cell.clientWidth)]).toEqual([label, false]);
  }
  await press(page, 'Clear filters');

  await visit(page, 'Holds');
  await main.getByRole('link', { name: 'A-3800' }).click();
  await shows(page.getByRole('region', { name: 'Arguments' }), 'A-3800');
  await press(page, 'Approve');
  await shows(main, /A-3801[^]*Approved by operator/);

  await visit(page, 'Incidents');
  await page.getByLabel('Type').selectOption('UNAUTHORIZED_TOOL');
  await shows(main, /1 incident\b/);
  await main.getByRole('cell', { name: 'Unauthorized tool' }).click();
  const incident = page.getByRole('dialog');
  await shows(incident, /Evidence[^]*rm -rf \/srv\/exports/);
  await incident.getByLabel('What was done').fill('Restored the folder');
  await press(page, 'Resolve');
  await shows(incident, 'Resolved by operator: Restored the folder');
  await incident.getByRole('link').first().click();
  await shows(main.locator('li[aria-current]'), 'Unauthorized tool');

  const expected = {
    Sessions: 'operator',
    Rules: /no-recursive-delete\.md:3\s+[1-9]/,
    Coverage: /blind\s+billing\/close_account/i,
    Traces: /Asked again\s+claude-sonnet-4-5[^]*shell: Do not push.*\s+release-bot/i,
    Spend: /gpt-4o[^]*Key support-bot\s+Daily\s+\$25\.00/,
    Report: /no-recursive-delete[^]*Loop detected[^]*Approved[^]*gpt-4o[^]*Tokens by agent[^]*Trust/,
  };
  for (const [view, text] of Object.entries(expected)) {
    await visit(page, view);
    await shows(main, text);
  }
  expect(await main.locator('canvas').count()).toBe(2);
}

it('demo --serve fills every view from its one link, and leaves nothing behind', async () => {
  const TMPDIR = scratch();
  const demo = startCli(['demo', '--serve'], { env: { TMPDIR } });
  let link;
  try {
    [link] = await eventually(() => [.../http\S+/.exec(demo.stdout)]);
    await tour(await openPage(link));
  } finally {
    demo.child.kill('SIGINT');
  }
  expect([await demo.exited, demo.stderr, readdirSync(TMPDIR)]).toEqual([130, '', []]);
  await eventually(() => expect(fetch(link)).rejects.toThrow());
}, 120_000);
