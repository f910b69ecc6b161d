import { expect, it } from '@jest/globals';
import { ask } from '../models/clients.js';
import { eventually } from '../support/cli.js';
import { signedIn, VIEWS, visit } from './browser.js';
import { startOffice } from './office.js';

/** Runs in the page. Gives the text of each cell that is cut short or lies off the screen. */
const MISFITS = `[document.documentElement, ...document.querySelectorAll('td')]
  .filter((box) => box.scrollWidth > box.clientWidth + 1 || box.getBoundingClientRect().right > innerWidth)
  .map((box) => box.innerText.slice(0, 80))`;

/** On a desktop a long name may be cut short, since it has a tooltip. A heading, time, figure or badge may not. */
const CUT = `[...document.querySelectorAll('th, td.number, td:has(time, .badge)')]
  .filter((box) => box.scrollWidth > box.clientWidth)
  .map((box) => box.innerText)`;

it('fits every view and table in 390 px and on a desktop, with no word cut and no figure off the screen', async () => {
  const office = await startOffice({ proxy: true });
  const caller = {
    session_id: 'a-session-whose-id-goes-on-'.repeat(3),
    agent: 'an_agent_with_a_long_unbroken_name_like_this_one',
    user: 'someone.with.a.long.address@subsidiary.example.com',
  };
  await office.decide('shell', { command: `rm -rf /srv/${'exports'.repeat(20)}` }, caller);
  await office.decide('close_account', {}, { ...caller, agent: 'support' });
  await office.decide('refund', { amount: 6000, order: 'A-3800' }, caller);
  const { hold_id } = await office.decide('publish_site', { site: 'docs' }, caller);
  await office.api(`/holds/${hold_id}/deny`, { json: {} });
  await office.api('/halt', { json: { agent: 'another_agent_with_a_long_unbroken_name', reason: 'It loops' } });
  office.upstream.play(['rm -rf build', 'ls'].map((command) => ({ calls: [{ name: 'shell', input: { command } }] })));
  await ask({ url: office.proxyUrl }, 'chat', 'whole');

  const page = await signedIn(office);
  for (const [width, misfits] of [
    [390, MISFITS],
    [1360, CUT],
  ]) {
    await page.setViewportSize({ width, height: 800 });
    for (const view of VIEWS) {
      await visit(page, view);
      // Coverage has no table where there is no TrueForge.
      if (view !== 'Coverage') await page.locator('td').first().waitFor();
      await page.getByText('Loading…').first().waitFor({ state: 'detached' });
      await eventually(async () => expect([view, await page.evaluate(misfits)]).toEqual([view, []]));
    }
  }
});
