import { expect, it } from '@jest/globals';
import { together } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { holdIds, publish } from '../support/holds.js';
import { governed, ran, reaches } from '../support/world.js';
import { button, press, shows, signedIn, visit } from './browser.js';
import { main, rowsOf, startOffice, table } from './office.js';

it('shows who decided what after a reload, and what an approved call still waits for', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const session = simulator.run(together(publish('docs'), publish('shop')));
  const [, second] = await holdIds(daemon, session, 2);
  const page = await signedIn(daemon);
  await visit(page, 'Holds');
  await page.getByLabel('Reason').fill('Looks right');
  await press(page, 'Approve');
  const waits = /Approved by operator: Looks right[^]*waits for a decision on the rest of its step: ops\/publish_site/;
  await shows(main(page), waits);
  await page.reload();
  await shows(main(page), waits);
  await shows(table(page, 'Earlier holds'), /approved, not run[^]*docs[^]*operator/i);

  await main(page).getByRole('status').getByRole('link').click();
  await shows(page.getByRole('region', { name: 'Arguments' }), 'shop');
  expect(page.url()).toContain(second);
  await page.getByLabel('Reason').fill('Not today');
  await press(page, 'Deny');
  await reaches(session, 'done');
  expect(ran(session)).toEqual(['publish_site']);
  await page.reload();
  await shows(main(page), /site\s+shop[^]*Denied by operator: Not today/);
  await shows(table(page, 'Earlier holds'), /denied[^]*shop[^]*approved\s[^]*docs/i);

  await page.goto(`${daemon.url()}/#/holds/mistyped`);
  await shows(main(page), 'There is no such hold');
});

it('shows who has approved and who is needed, and says before the click why an approval would not count', async () => {
  const office = await startOffice();
  const { hold_id } = await office.decide('refund', { amount: 6000 }, { user: 'dee', source: 'library' });
  async function openAs(key) {
    const page = await signedIn(office, await key);
    await visit(page, 'Holds');
    return page;
  }
  const approvals = (page) => page.getByRole('list', { name: 'Approvals' });

  for (const [key, why] of [
    [office.token(), 'Only a named person can approve'],
    [office.keyOf('dee', 'finance'), 'You cannot approve your own call'],
    [office.keyOf('cy', 'on-call'), 'You are in no group that can approve'],
  ]) {
    const page = await openAs(key);
    await shows(main(page), why);
    expect([await button(page, 'Approve').isEnabled(), await button(page, 'Deny').isEnabled()]).toEqual([false, true]);
    await page.close();
  }

  const [ana, bo] = await Promise.all(['ana', 'bo'].map((name) => openAs(office.keyOf(name, 'finance'))));
  await shows(ana.getByRole('list', { name: 'Held calls' }), 'dee · Library');
  await shows(approvals(ana), /still needed\s+2 people from finance/i);
  await ana.getByLabel('Reason').fill('Invoice checked');
  await press(ana, 'Approve');
  await shows(main(ana), 'You have approved this call already');
  await shows(approvals(bo), /ana.*Invoice checked\s+still needed\s+one person from finance/i);
  await press(bo, 'Approve');
  await shows(main(bo), 'The call runs once if the agent makes it again');

  expect(await office.decide('refund', { amount: 6000 }, { user: 'dee', source: 'library' })).toMatchObject({
    decision: 'allow',
    hold_id,
  });
  await ana.reload();
  await shows(main(ana), /ana.*Invoice checked[^]*bo[^]*Approved by ana and bo/);
  await shows(table(ana, 'Earlier holds'), 'ana, bo');
});

it('names no approver for a call that a halt stopped after its approval', async () => {
  const office = await startOffice();
  const { hold_id } = await office.decide('publish_site', { site: 'docs' });
  await office.api(`/holds/${hold_id}/approve`, { json: {} });
  await office.api('/halt', { json: {} });
  const page = await signedIn(office);
  await visit(page, 'Holds');
  await shows(rowsOf(page, 'Earlier holds'), /halted[^]*docs[^]*–$/i);
  await rowsOf(page, 'Earlier holds').getByRole('link').click();
  await shows(main(page), /Approved by operator[^]*Halted by operator/);
});

it("halts by a known name, marks what is halted, keeps the history, and says whose halt can't be lifted", async () => {
  const office = await startOffice();
  await office.decide('ping', {}, { session_id: 'chat-1', agent: 'support' });
  await office.decide('ping', {}, { session_id: 'chat-2', agent: 'deployer' });
  const ana = await signedIn(office, await office.keyOf('ana', 'finance'));
  await visit(ana, 'Holds');
  await press(ana, 'Halt…');
  await press(ana, 'Halt now');
  await shows(ana.getByRole('alert'), 'Choose what to halt');
  await press(ana, 'One agent');
  await ana.getByLabel("The agent's name").fill('suport');
  await shows(ana.getByRole('dialog'), 'has seen no agent of this name');
  await press(ana, 'support');
  await ana.getByLabel('Reason').fill('It loops');
  await press(ana, 'Halt now');
  await shows(ana.getByRole('banner'), 'Halted: agent support');
  expect(await office.decide('ping', {}, { session_id: 'chat-1', agent: 'support' })).toMatchObject({ code: 'HALTED' });

  await office.api('/halt', { json: { session_id: 'chat-9' } });
  const bo = await signedIn(office, await office.keyOf('bo', 'finance'));
  await visit(bo, 'Holds');
  const inForce = bo.getByRole('list', { name: 'Halts in force' });
  await shows(inForce, /chat-9\s+matches nothing yet[^]*support\s+By ana[^]*Only an admin can lift/i);
  await shows(bo.getByRole('banner'), 'Halted: session chat-9 (matches nothing yet) and 1 other');
  expect(await inForce.getByRole('button').count()).toBe(0);
  await visit(bo, 'Sessions');
  await shows(table(bo, 'Sessions'), /chat-1\s+halted[^]*chat-2\s+ping/i);
  await bo.getByRole('link', { name: 'chat-1' }).click();
  await shows(main(bo), 'because agent support is halted');

  await press(ana, 'Unhalt…');
  await ana.getByLabel('Reason').fill('Mended');
  await press(ana, 'Unhalt now');
  await eventually(async () =>
    expect(await rowsOf(ana, 'History of halts').allInnerTexts()).toEqual(
      [/lifted\s+agent support\s+Mended\s+ana/i, /chat-9/, /halted\s+agent support\s+It loops\s+ana/i].map(
        expect.stringMatching,
      ),
    ),
  );
});

it('keeps a typed reason or note, and refuses an empty or long one in plain words', async () => {
  const office = await startOffice();
  await office.decide('publish_site', { site: 'docs' });
  await office.decide('publish_site', { site: 'shop' });
  await office.decide('close_account', {}, { session_id: 'chat-1', agent: 'support' });
  const page = await signedIn(office);
  await visit(page, 'Holds');
  const reason = page.getByLabel('Reason');
  await reason.fill('Half a thought');
  await visit(page, 'Rules');
  await visit(page, 'Holds');
  expect(await reason.inputValue()).toBe('Half a thought');
  await page.getByRole('link', { name: 'shop' }).click();
  await shows(page.getByRole('region', { name: 'Arguments' }), 'shop');
  expect(await reason.inputValue()).toBe('');
  await reason.fill('x'.repeat(2001));
  await press(page, 'Deny');
  await shows(page.getByRole('alert'), 'That is 2,001 characters. Shorten it to 2,000 or fewer.');

  const halt = page.getByRole('dialog');
  await press(page, 'Halt…');
  await halt.getByLabel('Reason').fill('It loops');
  await page.goBack();
  await halt.waitFor({ state: 'detached' });
  await shows(page.getByRole('region', { name: 'Arguments' }), 'shop');
  await page.goForward();
  await page.reload();
  expect(await halt.getByLabel('Reason').inputValue()).toBe('It loops');
  await press(page, 'Close');

  await visit(page, 'Incidents');
  const note = page.getByLabel('What was done');
  await rowsOf(page, 'Incidents').first().getByRole('button').click();
  await note.fill('  ');
  await press(page, 'Resolve');
  await shows(page.getByRole('alert'), 'Write a few words first');
  await note.fill('Told the team');
  await page.goBack();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await rowsOf(page, 'Incidents').first().getByRole('button').click();
  expect(await note.inputValue()).toBe('Told the team');
  await press(page, 'Resolve');
  await shows(page.getByRole('dialog'), 'Resolved by operator: Told the team');
});
