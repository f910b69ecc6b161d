import { expect, it } from '@jest/globals';
import { oneByOne, shell, together } from '../../fixtures/simulator/index.js';
import { ask } from '../models/clients.js';
import { eventually } from '../support/cli.js';
import { holdIds } from '../support/holds.js';
import { startProxy } from '../support/proxy.js';
import { governed, ran, reaches, told } from '../support/world.js';
import { button, openPage, press, shows, signedIn, VIEWS, visit } from './browser.js';

const publish = (site) => oneByOne({ tool: 'publish_site', input: { site } });
const rows = (page) => page.locator('tbody tr');
const main = (page) => page.getByRole('main');
const inbox = (page) => page.getByRole('list', { name: 'Held calls' }).getByRole('link');
const newKey = async (daemon, name, role) => (await daemon.cli('keys', 'create', name, '--role', role)).stdout.trim();

it('signs in with a named key, shows a verdict as it is made, and settles holds in that name', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const key = await newKey(daemon, 'on-call', 'approve');
  const page = await openPage(daemon.url());
  await page.getByLabel('Token or named key').fill('not-the-key');
  await page.keyboard.press('Enter');
  await shows(page.getByRole('alert'), 'not the token');
  await page.getByLabel('Token or named key').fill(key);
  await page.keyboard.press('Enter');

  await shows(main(page), 'No verdicts yet');
  simulator.run(oneByOne(shell('rm -rf build')));
  await shows(rows(page), /deny\s+ops\/shell rm -rf build\s+no-rm/i);

  const approved = simulator.run(publish('docs'));
  await visit(page, 'Holds');
  await shows(page.getByRole('region', { name: 'Arguments' }), /site\s+docs/);
  await page.getByLabel('Reason').fill('Checked the preview');
  await press(page, 'Approve');
  await shows(main(page), 'Approved by on-call: Checked the preview');
  await reaches(approved, 'done');
  expect(ran(approved)).toEqual(['publish_site']);

  const denied = simulator.run(publish('shop'));
  await inbox(page).filter({ hasText: 'shop' }).click();
  await shows(page.getByRole('region', { name: 'Arguments' }), /site\s+shop/);
  await page.getByLabel('Reason').fill('Not today');
  await press(page, 'Deny');
  await reaches(denied, 'done');
  expect([ran(denied), told(denied)]).toEqual([[], expect.stringContaining('Denied by on-call: Not today')]);
  expect(await page.context().cookies()).toEqual([]);

  await daemon.cli('keys', 'revoke', 'on-call');
  await button(page, 'Sign in').waitFor();
});

it("shows a long number exactly, and tells the approver that a proxy's call must come again", async () => {
  const proxy = await startProxy({ env: { BRIDGE_PROXY_HOLD_WAIT_MS: '0' } });
  proxy.upstream.play([{ calls: [{ name: 'publish_site', input: '{"id":1234567890123456789}' }] }]);
  await ask(proxy, 'chat', 'whole');
  const page = await openPage(proxy.url);
  await page.getByLabel('Token or named key').fill(await newKey(proxy, 'on-call', 'approve'));
  await page.keyboard.press('Enter');
  await shows(rows(page), '{"id":1234567890123456789}');
  await visit(page, 'Holds');
  await shows(page.getByRole('region', { name: 'Arguments' }), /id\s+1234567890123456789/);
  await press(page, 'Approve');
  await shows(main(page), 'The call runs once if the agent makes it again before');
  await ask(proxy, 'chat', 'whole');
  await shows(main(page), 'Approved by on-call');
});

it('moves no row and offers no other call when someone else is first', async () => {
  const { simulator, daemon } = await governed('same-turn');
  const page = await signedIn(daemon);
  await visit(page, 'Holds');
  await shows(main(page), 'Nothing waits for you');
  expect(page.url()).not.toContain(daemon.token());
  const first = simulator.run(publish('first'));
  await button(page, 'Approve').waitFor();
  const second = simulator.run(publish('second'));
  const secondRow = inbox(page).filter({ hasText: 'second' });
  const place = await secondRow.boundingBox();

  // The other decision arrives between the click and its request.
  await page.route('**/approve', async (route) => {
    const path = new URL(route.request().url()).pathname.replace('/api', '').replace(/approve$/, 'deny');
    await daemon.api(path, { json: { reason: 'Too risky' } });
    await route.continue();
  });
  await press(page, 'Approve');
  await shows(page.getByRole('alert'), /Your answer was not used.*operator/);
  await shows(main(page), 'Denied by operator: Too risky');

  simulator.run(publish('third'));
  await eventually(async () =>
    expect(await inbox(page).allInnerTexts()).toEqual(
      [/first[^]*settled/i, /second/, /third/].map(expect.stringMatching),
    ),
  );
  expect(await secondRow.boundingBox()).toEqual(place);
  expect(await button(page, 'Approve').count()).toBe(0);
  expect([ran(first), second.status]).toEqual([[], 'paused']);

  await press(page, 'Clear settled');
  await shows(page.getByRole('region', { name: 'Arguments' }), 'second');
  expect(await inbox(page).count()).toBe(2);
});

it('is sent each of many holds once, reaches Approve in a few keys, and follows a link to any hold', async () => {
  const { simulator, daemon } = await governed('same-turn');
  const calls = Array.from({ length: 210 }, (_, n) => ({ tool: 'publish_site', input: { site: `site-${n}.` } }));
  const ids = await holdIds(daemon, simulator.run(together(...calls)), 210);
  const page = await signedIn(daemon);
  await visit(page, 'Holds');
  await shows(main(page), '210 waiting');
  const poll = await (await page.waitForResponse(/api\/inbox\?after=[1-9]/)).text();
  expect([await inbox(page).count(), poll.includes('site-'), poll.length < 4000]).toEqual([200, false, true]);

  const call = page.getByRole('region', { name: 'Arguments' });
  await shows(call, 'site-0.');
  await inbox(page).first().focus();
  for (const key of ['ArrowDown', 'Enter']) await page.keyboard.press(key);
  await shows(call, 'site-1.');
  for (const key of ['Tab', 'Tab', 'Tab', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  await shows(main(page), '209 waiting');

  await page.goto(`${daemon.url()}/#/holds/${ids.at(-1)}`);
  await shows(call, 'site-209.');
  await press(page, 'Approve');
  await shows(main(page), '208 waiting');
  await shows(call, 'site-209.');
  const { data } = (await daemon.api('/log?events=hold_decision')).body;
  expect(data).toMatchObject([ids.at(-1), ids[1]].map((hold_id) => ({ hold_id, approved: true })));

  await inbox(page).first().click();
  await press(page, 'Clear settled');
  await shows(inbox(page).last(), 'site-200.');
});

it.each([
  ['the holds and halts', '**/api/inbox*', (route) => route.fulfill({ status: 502 })],
  ['one view', '**/api/rules*', (route) => route.abort()],
  ['everything', '**/api/**', (route) => route.abort()],
])('says once that it is out of date while it cannot read %s', async (_what, pattern, fail) => {
  const { daemon } = await governed('new-turn');
  const page = await signedIn(daemon);
  await visit(page, 'Rules');
  await shows(main(page), 'no-rm');
  await page.route(pattern, fail);
  await eventually(async () =>
    expect(await page.getByRole('alert').allInnerTexts()).toEqual([expect.stringContaining('out of date')]),
  );
  await page.unroute(pattern);
  await eventually(async () => expect(await page.getByRole('alert').count()).toBe(0));
});

it('halts and unhalts, and gives a read-only key none of the buttons', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const key = await newKey(daemon, 'auditor', 'read');
  const page = await signedIn(daemon);
  await visit(page, 'Holds');
  await press(page, 'Halt…');
  await press(page, 'One agent');
  await page.getByLabel("The agent's name").fill('deployer');
  await press(page, 'Halt now');
  await shows(page.getByRole('dialog'), 'The halt on agent deployer is recorded, but it matches nothing yet');
  await page.keyboard.press('Escape');
  await shows(page.getByRole('banner'), 'Halted: agent deployer');
  const halted = simulator.run(oneByOne(shell('df -h')), { agent: 'deployer' });
  await reaches(halted, 'done');
  expect(ran(halted)).toEqual([]);

  simulator.run(publish('docs'));
  const reader = await signedIn(daemon, key);
  await visit(reader, 'Holds');
  await shows(main(reader), /Your access is read-only[^]*agent deployer/);
  expect(await main(reader).getByRole('button').allInnerTexts()).toEqual(['Clear settled']);

  await press(page, 'Unhalt…');
  await press(page, 'Unhalt now');
  await eventually(async () => expect((await daemon.api('/halts')).body.data).toEqual([]));
});

it('searches from the keyboard, pages back, and misses nothing across a restart', async () => {
  const { simulator, daemon } = await governed('new-turn');
  await reaches(simulator.run(oneByOne(...Array.from({ length: 40 }, (_, n) => shell(`echo step-${n}.`)))), 'done');
  const page = await signedIn(daemon);
  await shows(rows(page).first(), 'step-39.');
  expect(await main(page).innerText()).not.toContain('step-0.');
  await press(page, 'Show older');
  await eventually(async () => expect(await rows(page).count()).toBe(40));

  await page.keyboard.press('/');
  await page.keyboard.type('STEP-0.');
  await eventually(async () => expect(await rows(page).allInnerTexts()).toEqual([expect.stringContaining('step-0.')]));
  await reaches(simulator.run(oneByOne(shell('echo other'), shell('echo step-0. again'))), 'done');
  await shows(rows(page).first(), 'step-0. again');
  expect(await rows(page).count()).toBe(2);

  const BRIDGE_PORT = new URL(daemon.url()).port;
  await daemon.stop();
  await shows(main(page), /reconnecting/i);
  simulator.run(oneByOne(shell('echo step-0. meanwhile')));
  await daemon.restart({ env: { BRIDGE_PORT } });
  await shows(rows(page).first(), 'meanwhile');

  await rows(page).first().getByRole('button').focus();
  await page.keyboard.press('ArrowDown');
  await page.keyboard.press('Enter');
  await shows(page.getByRole('dialog'), 'echo step-0. again');
  await page.keyboard.press('Escape');
  await page.locator('dialog').waitFor({ state: 'detached' });
  await shows(page.locator('tr:focus-within'), 'again');
});

it('shows markup and hidden characters from a model as text, in every view', async () => {
  const markup = '<img src=x onerror=alert(1)><script>alert(2)</script>';
  const { simulator, daemon } = await governed('new-turn');
  const long = `${'padding '.repeat(20_000)}the-very-end`;
  const input = { [markup]: 'key', site: `safe\u202egnp.exe\x1b[2J\u200b\nnext line`, long };
  const loop = Array(8).fill({ tool: `${markup}\u202e`, input: { text: markup } });
  const session = simulator.run(oneByOne(...loop, { tool: 'publish_site', input }), { agent: markup });
  const page = await signedIn(daemon);
  async function staysText() {
    expect(await page.locator('main img, main script').count()).toBe(0);
    expect(await page.locator('body').textContent()).not.toMatch(/[^\P{Cc}\n]|[\u202e\u200b]/u);
  }

  await shows(rows(page).last(), `${markup}\\u202e`);
  await visit(page, 'Holds');
  const call = page.getByRole('region', { name: 'Arguments' });
  await shows(call, 'safe\\u202egnp.exe\\u001b[2J\\u200b\nnext line');
  expect(await call.textContent()).toContain(long);
  await staysText();
  await page.getByRole('link', { name: session.id }).click();
  await shows(main(page), /Loop detected/);
  await staysText();

  for (const view of VIEWS) {
    await visit(page, view);
    await page.getByText('Loading…').first().waitFor({ state: 'detached' });
    await staysText();
    expect(await page.getByRole('alert').allInnerTexts()).toEqual([]);
  }
});

it('is served by the proxy too, with no coverage', async () => {
  const proxy = await startProxy({ env: { BRIDGE_TOKEN: 'a+token/with=signs' } });
  const page = await openPage(`${proxy.url}/#token=a+token/with=signs`);
  await visit(page, 'Traces');
  await shows(main(page), 'No request has gone through the proxy');
  await visit(page, 'Coverage');
  await shows(main(page), 'does not watch TrueForge');
});
