import { describe, expect, it } from '@jest/globals';
import { oneByOne } from '../../fixtures/simulator/index.js';
import { press, shows, signedIn, visit } from '../console/browser.js';
import { startDaemon } from '../support/daemon.js';
import { doctor } from '../support/doctor.js';
import { gatewayTo, message, resultsOf, unbroken } from './gateway-support.js';
import { commandsRun } from './server-cases.js';
import { MODEL, realTarget, useTarget } from './targets.js';
import { OPS, shell } from './tools.js';

const LONG_ID = '1234567890123456789';

describe('the console on a real server', () => {
  const target = useTarget(realTarget);
  const heldCall = (page) => page.getByRole('region', { name: 'Arguments' });

  async function atHolds() {
    const serve = await gatewayTo(target);
    const key = (await serve.cli('keys', 'create', 'ana', '--role', 'approve')).stdout.trim();
    const page = await signedIn(serve, key);
    await visit(page, 'Holds');
    return { serve, page, main: page.getByRole('main') };
  }

  it('runs the call that is approved, and not the one that is denied', async () => {
    const { serve, page, main } = await atHolds();
    const { stream } = await serve.chat(oneByOne(shell('bounce web'), shell('bounce db')));
    await shows(heldCall(page), 'bounce web');
    expect(commandsRun(target)).toEqual([]);
    await press(page, 'Approve');
    await shows(main, 'Approved by ana');

    await page.getByRole('link', { name: 'bounce db' }).click();
    await shows(heldCall(page), 'bounce db');
    await page.getByLabel('Reason').fill('Not today');
    await press(page, 'Deny');
    expect(resultsOf(await unbroken(stream)).at(-1)).toContain('Denied by ana: Not today');
    expect(commandsRun(target)).toEqual(['bounce web']);
  });

  it('stops a held call and the next under a halt, and lets calls run once it is lifted', async () => {
    const { serve, page, main } = await atHolds();
    const script = [...oneByOne(shell('bounce web'), shell('ls')), { content: 'Stopped.' }, ...oneByOne(shell('df'))];
    const { session, stream } = await serve.chat(script);
    await shows(heldCall(page), 'bounce web');
    await press(page, 'Halt…');
    await page.getByRole('group', { name: 'Known names' }).getByText(session.id).click();
    await press(page, 'Halt now');
    await shows(main, 'Halted by ana');
    expect(resultsOf(await unbroken(stream))).toEqual(Array(2).fill(expect.stringContaining('Halted by ana')));
    expect(commandsRun(target)).toEqual([]);

    await press(page, 'Unhalt…');
    await press(page, 'Unhalt now');
    await shows(page.getByRole('table', { name: 'History of halts' }), /lifted/i);
    await unbroken(await session.streamTurn(message('Go on.')));
    expect(commandsRun(target)).toEqual(['df']);
  });

  it('shows a 64-bit argument digit for digit, and never lets the tool get another number', async () => {
    const { serve, page } = await atHolds();
    const withId = (id) => shell('bounce web', { arguments: `{"command":"bounce web","id":${id}}` });
    const { stream } = await serve.chat(oneByOne(withId(LONG_ID), withId(`"${LONG_ID}"`)));
    await shows(heldCall(page), LONG_ID);
    await press(page, 'Approve');
    expect(resultsOf(await unbroken(stream))[0]).toContain('Send that number as a string');
    expect(target.executions().map(({ input }) => input.id)).toEqual([LONG_ID]);

    await visit(page, 'Verdicts');
    await page.getByRole('row').filter({ hasText: /deny/i }).getByRole('button').click();
    await shows(page.getByRole('dialog'), new RegExp(String.raw`TrueForge would round[^]*id\s+${LONG_ID}`));
  });

  it('shows the tools that never pause under Coverage, until doctor --fix has run', async () => {
    const manifest = { model: { name: MODEL }, mcp_servers: [{ name: OPS, preload: true }] };
    await target.api.must('POST', '/agents', { name: 'bridge-live-agent', manifest });
    const page = await signedIn(await startDaemon(target.url, { env: { BRIDGE_AUDIT_INTERVAL_MS: '1000' } }));
    await visit(page, 'Coverage');
    const main = page.getByRole('main');
    await shows(main, /Agents covered\s+0 of 1\s+Blind spots\s+2\b[^]*wipe_disk/);

    expect(await doctor(target.url, ['--fix'])).toMatchObject({ code: 0 });
    await shows(main, /Agents covered\s+1 of 1\s+Blind spots\s+0\b/);
  });
});
