import { beforeEach, expect, it } from '@jest/globals';
import { oneByOne, together } from '../../fixtures/simulator/index.js';
import { COMPANY_POLICY } from '../docs/company-policy.js';
import { startDaemon } from '../support/daemon.js';
import { holdIds } from '../support/holds.js';
import { DESTRUCTIVE, shell } from './tools.js';

const OFFICE = 'bridge-live-office';
const STAGING = 'bridge-live-staging';
const OFFICE_TOOLS = ['refund', 'send_email', 'query', 'write_file', 'open_file', 'fetch'];

const office = (tool, input) => ({ server: OFFICE, tool, input });
const staging = (sql) => ({ server: STAGING, tool: 'run_query', input: { sql } });
const refund = (amount, customer = 'c1') => office('refund', { customer, amount });
const DEPLOY = shell('helm upgrade shop ./chart');

/** The docs' files, with this server's names in them. The clock is real, so Friday evening is moved to now or away from it. */
function rulesFor({ exempt = 'dana@example.com', isFridayEvening = false }) {
  const today = new Date().getUTCDay();
  const days = (isFridayEvening ? [0, 1] : [3]).map((ahead) => (today + ahead) % 7);
  const adapted = (text) =>
    text
      .replace('"staging"', `"${STAGING}"`)
      .replace('dana@example.com', exempt)
      .replace(') == 5 &&', `) in [${days.join()}] &&`)
      .replace('>= 17', '>= 0');
  return Object.fromEntries(Object.entries(COMPANY_POLICY).map(([name, text]) => [name, adapted(text)]));
}

export function casesOfTheCompanyPolicy(target) {
  beforeEach(async () => {
    await target.addServer(OFFICE, Object.fromEntries(OFFICE_TOOLS.map((tool) => [tool, DESTRUCTIVE])));
    await target.addServer(STAGING, { run_query: DESTRUCTIVE });
  });

  const run = async (script) => (await target.run(script)).ended();
  const paid = () => target.executions().flatMap(({ input }) => input.amount ?? []);

  it('runs exactly the calls that it allows', async () => {
    const daemon = await startDaemon(target.url, { rules: rulesFor({ isFridayEvening: true }) });
    const allowed = [
      office('send_email', { to: ['ann@example.com'], cc: 'bo@example.com' }),
      office('query', { sql: 'SELECT * FROM orders' }),
      staging('DELETE FROM orders WHERE id = 1'),
      office('write_file', { path: 'notes.md', content: 'Do not read .env' }),
      office('fetch', { url: 'https://docs.example.com/' }),
    ];
    const denied = [
      ['mail.deny_tools', office('send_email', { to: 'ann@example.com', bcc: ['bo@example.net'] })],
      ['read-only.deny_sql', office('query', { sql: 'UPDATE orders SET paid = true WHERE id = 1' })],
      ['bounded.deny_sql', staging('DELETE FROM orders')],
      ['workspace.scope_paths', office('write_file', { path: '/etc/motd', content: 'Hello' })],
      ['workspace.deny_paths', office('open_file', { path: '.env' })],
      ['workspace.deny_paths', shell('cat ~/.ssh/config')],
      ['workspace.allow_hosts', office('fetch', { url: 'https://example.net/' })],
      ['friday.max_calls', DEPLOY],
    ];
    await run(oneByOne(...allowed, ...denied.map(([, call]) => call)));
    expect(target.executions().map(({ server, tool, input }) => ({ server, tool, input }))).toEqual(allowed);
    expect(daemon.verdicts().flatMap(({ rule_id }) => rule_id ?? [])).toEqual(denied.map(([rule]) => rule));
  });

  it('holds a large refund, and keeps a customer to 2,000 across sessions and a restart', async () => {
    const daemon = await startDaemon(target.url, { rules: rulesFor({}) });
    const large = await target.run(oneByOne(refund(900)));
    const [hold] = await holdIds(daemon, large);
    await Promise.all([1, 2, 3].map(() => run(together(refund(250), refund(250)))));
    expect(paid()).toEqual([250, 250, 250, 250]);

    await daemon.stop();
    const next = await daemon.restart();
    expect(await next.cli('holds', 'approve', hold)).toMatchObject({ code: 0 });
    await large.ended();
    await run(oneByOne(refund(100.01), refund(100), refund(500, 'c2')));
    expect(paid().slice(4)).toEqual([900, 100, 500]);
  });

  it("exempts the session's creator from one rule alone, and deploys on other days", async () => {
    // With no sign-in, every session is this user's.
    const exempt = 'trueforge-default';
    const daemon = await startDaemon(target.url, { rules: rulesFor({ exempt }) });
    await run(oneByOne(refund(1500), refund(501), DEPLOY));
    expect(target.executions().map(({ input }) => input.amount ?? input.command)).toEqual([1500, DEPLOY.input.command]);
    expect(daemon.verdicts().map(({ user }) => user)).toEqual([exempt, exempt, exempt]);
  });
}
