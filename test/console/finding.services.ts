import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { ask } from '../models/clients.js';
import { eventually } from '../support/cli.js';
import { openPage, press, shows, signedIn, visit } from './browser.js';
import { main, rowsOf, RULES, startOffice, table } from './office.js';

const lists = (page, name, patterns) =>
  eventually(async () => expect(await rowsOf(page, name).allInnerTexts()).toEqual(patterns.map(expect.stringMatching)));

it('searches verdicts as they are shown, past and live, and filters them with a count', async () => {
  const office = await startOffice();
  await office.decide(
    'mcp__ops__shell',
    { command: 'rm -rf build' },
    { agent: 'deployer', source: 'mcp', user: 'ana' },
  );
  await office.decide('read_file', { path: 'notes.txt' }, { agent: 'support', source: 'hook', user: 'bo' });
  await office.decide('say', { text: 'one "quoted" word', to: 'all' }, { source: 'library', user: 'cy' });
  for (let n = 0; n < 30; n++) await office.decide('ping', { n }, { agent: 'monitor', user: 'dee' });
  const page = await signedIn(office);
  await shows(rowsOf(page, 'Verdicts').first(), /ping[^]*dee\s+monitor\s+Decision API/);

  const search = page.getByRole('searchbox');
  for (const [text, row] of [
    ['ops/shell', /rm -rf build[^]*ana\s+deployer\s+MCP gateway/],
    ['read', /notes\.txt[^]*bo\s+support\s+Agent hook/],
    ['OPS/shell rm -rf', /rm -rf build/],
    ['one "quoted"', /say[^]*cy[^]*Library/],
  ]) {
    await search.fill(text);
    await lists(page, 'Verdicts', [row]);
  }
  await shows(main(page), /\b1 verdict\b/);
  await office.decide('say', { text: 'no match' });
  await office.decide('say', { text: 'again one "quoted"' });
  await lists(page, 'Verdicts', [/again/, /word/]);
  await shows(main(page), /\b2 verdicts/);

  for (const [label, option, count] of [
    ['Tool', 'ops/shell', 1],
    ['Agent', 'monitor', 30],
    ['Rule', 'no-rm', 1],
    ['Source', 'Agent hook', 1],
  ]) {
    await press(page, 'Clear filters');
    await page.getByLabel(label, { exact: true }).selectOption({ label: option });
    await shows(main(page), new RegExp(`\\b${count} verdict`));
    await eventually(async () => expect(await rowsOf(page, 'Verdicts').count()).toBe(Math.min(count, 25)));
  }
});

it("names a proxy's caller, links verdict and trace both ways, and gives each panel an address", async () => {
  const office = await startOffice({ proxy: true, env: { BRIDGE_OPENAI_API_KEY: 'made-up' } });
  const key = await office.newKey('ci', '--role', 'proxy', '--member', 'builds');
  const headers = { authorization: `Bearer ${key}` };
  for (const command of ['ls first', 'ls second']) {
    office.upstream.play([{ calls: [{ name: 'shell', input: { command } }] }]);
    expect(await ask({ url: office.proxyUrl }, 'chat', 'whole', { headers })).not.toHaveProperty('error');
  }
  const page = await signedIn(office);
  const panel = page.getByRole('dialog');
  await page.getByRole('searchbox').fill('first');
  await lists(page, 'Verdicts', [/ls first[^]*builds[^]*Model proxy/]);
  await page.getByText('ls first').click();
  await shows(panel, /(User|Member)\s+builds[^]*Model proxy/);
  const address = page.url();

  await page.goBack();
  await panel.waitFor({ state: 'detached' });
  await lists(page, 'Verdicts', [/ls first/]);
  await page.goForward();
  await page.reload();
  await shows(panel, 'ls first');
  expect(page.url()).toBe(address);

  await panel.getByRole('link', { name: 'Open its trace' }).click();
  await shows(panel, /Passed[^]*gpt-4o/);
  await panel.getByRole('link', { name: /1 allowed/ }).click();
  await lists(page, 'Verdicts', [/ls first/]);

  await page.goto(`${office.url()}/#/verdicts/999999`);
  await shows(panel, 'There is no such verdict');
});

it('lists, pages and searches every session, with those that wait on top', async () => {
  const office = await startOffice();
  await office.decide('publish_site', { site: 'docs' }, { session_id: 'patient', agent: 'writer', user: 'ana' });
  for (let n = 0; n < 310; n += 10)
    await Promise.all(
      Array.from({ length: 10 }, (_, i) => office.decide('ping', { n: n + i }, { session_id: `busy-${(n + i) % 40}` })),
    );
  const page = await signedIn(office);
  await visit(page, 'Sessions');
  await lists(page, 'Waiting for a person', [/patient\s+publish_site docs\s+ana\s+writer\s+Decision API/]);

  const ids = () => rowsOf(page, 'Sessions').getByRole('link').allInnerTexts();
  await eventually(async () => {
    if (await page.getByText('Show older').count()) await press(page, 'Show older');
    expect((await ids()).at(-1)).toBe('patient');
  });
  expect((await ids()).sort()).toEqual([...Array.from({ length: 40 }, (_, n) => `busy-${n}`), 'patient'].sort());

  await page.getByRole('searchbox').fill('WRITER');
  await lists(page, 'Sessions', [/patient\s+1 waiting/]);
  await table(page, 'Sessions').getByRole('link').click();
  await shows(main(page), /Session patient\s+ana · writer · Decision API/);
});

it('shows each rule as it is enforced, its errors, exactly its verdicts, and the text that a verdict was judged by', async () => {
  const office = await startOffice();
  const support = { agent: 'support', user: 'ana' };
  await office.decide('export_customers', {}, support);
  await office.decide('close_account', {}, support);
  await office.decide('shell', { command: 'rm -rf build' });
  await office.decide('shell', { command: 'sudo echo no-rm' });
  const page = await signedIn(office);
  await visit(page, 'Rules');
  const rule = (text) => rowsOf(page, 'Rules').filter({ hasText: text });
  await shows(
    rule('close_account'),
    /export_customers[^]*Only for support\s+Only when user != "root"\s+support\.md:2\s+2\b/,
  );
  await shows(rule('big-refunds'), /Only when input\.amount > 5000\s+Approved by 2 people from finance/);
  await shows(rule('daily-cap'), /Counted by input\.customer\s+Over 24h/);

  writeFileSync(join(office.sops, 'support.md'), RULES['support.md'].replace('roles', 'rolez'));
  await shows(main(page), /Error in support\.md:3[^]*last good version is enforced[^]*Only for support/);
  writeFileSync(join(office.sops, 'support.md'), RULES['support.md'].replace('"root"', '"admin"'));
  await shows(rule('close_account'), 'user != "admin"');
  expect(await main(page).innerText()).not.toContain('Error in');

  await page.getByRole('link', { name: 'no-rm', exact: true }).click();
  await lists(page, 'Verdicts', [/rm -rf build/]);
  await page.getByText('rm -rf build').click();
  await page.getByRole('link', { name: office.verdicts()[0].policy_hash.slice(0, 12) }).click();
  await shows(page.getByRole('dialog'), /not the rules that are in force now[^]*support\.md[^]*user != "root"/);
});

it('says why it asks for a key again, and what has stopped updating', async () => {
  const office = await startOffice();
  const key = await office.keyOf('ana', 'finance');
  const page = await openPage(`${office.url()}/#token=${key.slice(0, -4)}`);
  await shows(main(page), 'That link did not sign you in');
  await page.goto(`${office.url()}/#token=${key}`);
  await press(page, 'Sign out');
  await shows(main(page), 'You have signed out');
  await page.getByLabel('Token or named key').fill(key);
  await page.keyboard.press('Enter');
  await shows(main(page), /Calls\s+live/i);

  office.process.child.kill('SIGSTOP');
  // It is said while the stream and the poll are both still open: once they fail, the words are others.
  await shows(main(page), /Calls\s+not answering/i);
  await shows(page.getByRole('alert'), 'The bridge is not answering');
  office.process.child.kill('SIGCONT');
  await shows(main(page), /Calls\s+live/i);

  await page.goto(`${office.url()}/#/nowhere`);
  await shows(main(page), 'There is no such page');
  for (const period of ['from=2026-03-02&to=2026-03-01', 'from=2026-02-30', 'period=9y']) {
    await visit(page, 'Rules');
    await page.goto(`${office.url()}/#/report?${period}`);
    await shows(main(page), 'The link names no valid period');
  }
  await page.goto(`${office.url()}/#/incidents?type=mistyped`);
  await shows(page.getByRole('alert'), 'does not accept this search or filter');

  await Promise.all(Array.from({ length: 205 }, (_, n) => office.decide('ping', { n }, { session_id: 'long' })));
  await page.goto(`${office.url()}/#/sessions/long`);
  await press(page, 'Show older');
  await shows(main(page), /Updates are paused[^]*New steps are not shown/);
  await office.decide('latest', {}, { session_id: 'long' });
  await press(page, 'Follow again');
  await shows(main(page), 'latest');

  await office.cli('keys', 'revoke', 'ana');
  await shows(main(page), /You were signed out.*revoked/);
});

it('says that a key has expired, whether it comes in a link or is typed', async () => {
  const office = await startOffice();
  const key = await office.newKey('old', '--role', 'approve', '--expires', '1s');
  await eventually(async () => expect((await office.api('/me', { key })).status).toBe(401));
  const page = await openPage(`${office.url()}/#token=${key}`);
  await shows(page.getByRole('status'), 'The key old expired at');
  await page.getByLabel('Token or named key').fill(key);
  await press(page, 'Sign in');
  await shows(page.getByRole('alert'), 'The key old expired at');
});
