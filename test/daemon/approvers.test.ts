import { expect, it } from '@jest/globals';
import { cli, eventually, jsonLines, scratch } from '../support/cli.js';
import { startDaemon } from '../support/daemon.js';

const rules = {
  'refunds.md': '---\nreview_before: refund\nwhen: input.amount > 500\napprovers: finance\napprovals: 2\n---\n',
  'staff.md': '---\ndeny_tools: purge\nwhen: "!(\'dba\' in groups)"\n---\n',
};
const env = { BRIDGE_GATEWAY_PORT: 'off', BRIDGE_PROXY_PORT: '0' };

async function serveWith(keys) {
  const serve = await startDaemon(undefined, { command: 'serve', rules, env });
  const made = {};
  for (const [name, options] of Object.entries(keys))
    made[name] = (await serve.cli('keys', 'create', name, ...options.split(' '))).stdout.trim();
  const as = (name, ...args) => cli(args, { cwd: serve.cwd, env: { ...serve.env, BRIDGE_KEY: made[name] } });
  return { serve, keys: made, as };
}

it('runs a refund once two of finance have approved, across a restart, and names both', async () => {
  const { serve, keys, as } = await serveWith({
    shop: '--role agent',
    ana: '--group finance',
    phone: '--role approve --member bo --group legal,finance',
    dee: '--group finance',
  });
  const call = { tool: 'refund', input: { amount: 6000 }, user: 'dee', session_id: 's1', call_id: 'c1' };
  const { hold_id: id } = (await serve.api('/decide', { key: keys.shop, json: call })).body;

  expect((await as('ana', 'holds', 'approve', id)).stdout).toContain(
    'still needs the approval of one person from finance',
  );
  await serve.stop('SIGKILL');
  const next = await serve.restart();
  expect((await next.cli('holds', 'list')).stdout).toMatch(/approved +by ana at .*\n +needs +one person from finance/);
  expect(await next.cli('holds', 'approve', id)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Only a named/),
  });
  const approve = (key) => next.api(`/holds/${id}/approve`, { key, json: {} });
  expect([(await approve(keys.dee)).status, (await approve(keys.ana)).status]).toEqual([403, 403]);
  expect((await next.api('/decide', { key: keys.shop, json: call })).body.decision).toBe('hold');

  expect((await approve(keys.phone)).status).toBe(200);
  expect((await next.api('/decide', { key: keys.shop, json: call })).body).toMatchObject({
    decision: 'allow',
    reason: 'Approved by ana and bo.',
  });
  expect(next.verdicts().at(-1).approved_by).toMatchObject([{ name: 'ana' }, { name: 'phone', member: 'bo' }]);
});

it("takes a call's user and groups from a key that has them, and else from the call", async () => {
  const { serve, keys } = await serveWith({
    shop: '--role agent',
    own: '--role agent --member ana',
    dba: '--role agent --group dba',
  });
  const decide = async (key, claims) => {
    const { decision } = (await serve.api('/decide', { key, json: { tool: 'purge', input: {}, ...claims } })).body;
    return decision;
  };
  const claims = { user: 'bo', groups: ['dba'] };
  expect([await decide(keys.shop, claims), await decide(keys.own, claims), await decide(keys.dba, {})]).toEqual([
    'allow',
    'deny',
    'allow',
  ]);
  await eventually(() => expect(serve.verdicts().map(({ user }) => user)).toEqual(['bo', 'ana', 'dba']));
});

it("lets only an admin lift another's halt, and refuses a key that has expired", async () => {
  const { serve, keys, as } = await serveWith({
    brief: '--role admin --expires 1s',
    ana: '--role approve',
    bo: '--role approve',
    root: '--role admin --expires 90d',
  });
  expect((await as('ana', 'halt')).code).toBe(0);
  expect(await as('bo', 'unhalt')).toMatchObject({ code: 1, stderr: expect.stringMatching(/Only an admin/) });
  const unhalt = (key) => serve.api('/unhalt', { key, json: {} });
  await eventually(async () => expect((await serve.api('/me', { key: keys.brief })).status).toBe(401));
  expect(JSON.stringify((await unhalt(keys.brief)).body)).toContain('The key brief expired at');
  expect([(await unhalt(keys.bo)).status, (await unhalt(keys.root)).status]).toEqual([403, 200]);
});

it('names the person and not their key, and lists whose each key is and which have expired', async () => {
  const { serve, keys, as } = await serveWith({
    brief: '--role read --expires 1s',
    shop: '--role agent',
    phone: '--role approve --member bo --group finance --expires 90d',
    ana: '--role approve',
  });
  const json = { tool: 'refund', input: { amount: 900 }, agent: 'support' };
  const { hold_id } = (await serve.api('/decide', { key: keys.shop, json })).body;
  expect((await as('phone', 'holds', 'approve', hold_id)).stdout).toContain(`${hold_id} as bo.`);
  expect((await serve.cli('holds', 'list')).stdout).toMatch(/approved +by bo at/);
  expect((await as('phone', 'halt', '--agent', 'support')).stdout).toContain('"unhalt" and the same --agent.');
  expect((await serve.cli('halt', '--list')).stdout).toMatch(/│ bo +│/);
  expect((await as('ana', 'unhalt', '--agent', 'support')).stderr).toContain('bo has halted agent support');

  await eventually(async () => expect((await serve.api('/me', { key: keys.brief })).status).toBe(401));
  const { stdout } = await serve.cli('keys', 'list');
  expect(stdout).toMatch(/ana +│ approve +│ +│ ana /);
  expect(stdout.split('\n').filter((row) => row.includes('(expired)'))).toEqual([expect.stringContaining('brief')]);
});

it('has doctor report a rule, and then a hold, that nobody could approve', async () => {
  const { serve, keys } = await serveWith({
    shop: '--role agent',
    ana: '--group finance',
    bo: '--role read --member bo',
  });
  const checks = async () =>
    jsonLines((await serve.cli('doctor', '--local', '--json', '--sops', serve.sops)).stdout).filter(
      ({ name }) => name === 'approvers',
    );
  expect(await checks()).toMatchObject([
    { status: 'failed', detail: expect.stringMatching(/refunds.md: .* lack one person from finance/) },
  ]);

  await serve.cli('keys', 'create', 'dee', '--group', 'finance');
  expect(await checks()).toMatchObject([{ status: 'ok' }]);
  const json = { tool: 'refund', input: { amount: 900 }, user: 'dee' };
  const { hold_id } = (await serve.api('/decide', { key: keys.shop, json })).body;
  expect(await checks()).toMatchObject([
    { status: 'failed', detail: expect.stringMatching(new RegExp(`^${hold_id}: Nobody`)) },
  ]);
});

it.each([
  ['approvals: two', 'not a whole number'],
  ['approvals: 0', 'not a whole number'],
  ['approvers:', 'no value'],
  ['approvers: fin*', 'is a glob'],
  ['approvers: requester\napprovals: 2', 'one person'],
  ['aprovers: finance', 'Did you mean "approvers"'],
])('reports %j in a rule file', async (lines, message) => {
  const dir = scratch({
    'a.md': `---\nreview_before: refund\n${lines}\n---\n`,
    'b.md': '---\napprovers: legal\n---\n',
  });
  const problems = jsonLines((await cli(['policy', 'check', '--json', dir])).stdout).filter(
    ({ severity }) => severity === 'error',
  );
  expect(problems.map((problem) => problem.message)).toEqual([
    expect.stringContaining(message),
    expect.stringContaining('no rule that holds'),
  ]);
});
