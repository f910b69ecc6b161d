import { writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { CONTRACTS, oneByOne, shell, together } from '../../fixtures/simulator/index.js';
import { cli, eventually, jsonLines } from '../support/cli.js';
import { RULES } from '../support/daemon.js';
import { holdIds, logsCodes, publish } from '../support/holds.js';
import { goesIdle, governed, logsAlert, logsVerdicts, ran, reaches, told } from '../support/world.js';

const decide = (daemon, id, word, json = {}) => daemon.api(`/holds/${id}/${word}`, { json });
const keyOf = async (daemon, name, role) => (await daemon.cli('keys', 'create', name, '--role', role)).stdout.trim();

describe.each(CONTRACTS)('under %s', (contract) => {
  it('runs a call once that was held before a SIGKILL and approved after it, and closes what ended meanwhile', async () => {
    const { simulator, daemon } = await governed(contract);
    const [whileDown, onceUp, deleted] = ['a', 'b', 'c'].map((site) => simulator.run(oneByOne(publish(site))));
    const [[first], [second]] = await Promise.all([whileDown, onceUp, deleted].map((each) => holdIds(daemon, each)));
    await daemon.stop('SIGKILL');
    deleted.delete();
    expect(await daemon.cli('holds', 'approve', first, '--reason', 'I read it.')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('That takes effect once the watcher is running'),
    });

    const next = await daemon.restart();
    await reaches(whileDown, 'done');
    expect(await decide(next, second, 'approve')).toMatchObject({ status: 200 });
    await reaches(onceUp, 'done');
    await logsCodes(next, deleted, ['HOLD_ABANDONED']);
    await goesIdle(next);

    expect([ran(whileDown), ran(onceUp)]).toEqual([['publish_site'], ['publish_site']]);
    const { username } = userInfo();
    const settled = (session) => next.verdicts().filter(({ session_id }) => session_id === session.id);
    expect([whileDown, onceUp, deleted].flatMap(settled)).toMatchObject([
      { hold_id: first, approver: { name: username, via: 'store' }, reason: `Approved by ${username}: I read it.` },
      { hold_id: second, decision: 'allow', settled_by: 'person', approver: { name: 'operator', via: 'token' } },
      { reason: expect.stringContaining('deleted') },
    ]);
    expect((await next.api('/holds')).body).toEqual({ data: [] });
  });

  it('denies an approved call whose arguments or rules have changed, and counts no call against itself', async () => {
    const rules = { ...RULES, 'once.md': '---\ntitle: Once\nmax_calls: publish_site <= 1\n---\n' };
    const { simulator, daemon } = await governed(contract, { rules });
    const sessions = ['docs', 'shop', 'blog'].map((site) => simulator.run(oneByOne(publish(site))));
    const ids = (await Promise.all(sessions.map((session) => holdIds(daemon, session)))).flat();

    const message = sessions[0].turns[0].events.find(({ type }) => type === 'model.message');
    message.tool_calls[0].function.arguments = '{"site":"bank"}';
    writeFileSync(
      join(daemon.sops, 'new.md'),
      '---\ntitle: BLOCK:^publish_site$ WHERE shop:The shop is frozen.\n---\n',
    );
    await eventually(() => expect(daemon.logs('rules_loaded').length).toBeGreaterThan(1));
    for (const id of ids) await decide(daemon, id, 'approve');

    await Promise.all(sessions.map((session) => reaches(session, 'done')));
    expect(sessions.map(ran)).toEqual([[], [], ['publish_site']]);
    await logsCodes(daemon, sessions[0], ['HELD', 'CALL_CHANGED']);
    expect(told(sessions[1])).toContain('[sop:new] The shop is frozen.');
  });

  it('raises an alert if a denial that it had not sent was overridden in TrueForge', async () => {
    const { simulator, daemon } = await governed(contract);
    const session = simulator.run(oneByOne(publish()));
    const [id] = await holdIds(daemon, session);
    await daemon.stop();
    await daemon.cli('holds', 'deny', id);
    await reaches(session.allow(), 'done');
    await logsAlert(await daemon.restart(), 'VERDICT_OVERRIDDEN');
  });

  it('keeps each decision of a step with two holds, and tells the agent why one was denied', async () => {
    const { simulator, daemon } = await governed(contract);
    const session = simulator.run(together(publish('a'), publish('b'), shell('ls')));
    const [first, second] = await holdIds(daemon, session, 2);
    const { body } = await decide(daemon, first, 'approve');
    // A new-turn pause is answered whole, so its approval is checked only when that can happen.
    if (contract === 'new-turn') expect(body.outcome).toBeUndefined();
    expect((await daemon.api('/holds')).body.data).toMatchObject([{ hold_id: second }]);
    await decide(daemon, second, 'deny', { reason: 'Not on a Friday.' });

    await reaches(session, 'done');
    expect(session.executions.map(({ input }) => input)).toEqual([{ site: 'a' }, { command: 'ls' }]);
    expect(told(session)).toContain('BLOCKED: Denied by operator: Not on a Friday.');
  });
});

it('puts the calls that waited beside a hold to the rules of the moment at which they are sent', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const session = simulator.run(together(publish(), shell('curl x'), shell('reboot'), shell('ls')));
  const [id] = await holdIds(daemon, session);
  writeFileSync(join(daemon.sops, 'no-curl.md'), '---\ntitle: BLOCK:^shell$ WHERE curl:No more.\n---\n');
  writeFileSync(join(daemon.sops, 'ask.md'), '---\ntitle: REQUIRE_APPROVAL:^shell$ WHERE reboot:Ask.\n---\n');
  await eventually(() =>
    expect(daemon.logs('rules_loaded').at(-1).rules).toBe(daemon.logs('rules_loaded')[0].rules + 2),
  );
  await decide(daemon, id, 'approve');

  await reaches(session, 'done');
  expect(ran(session)).toEqual(['publish_site', 'ls']);
  expect(told(session)).toMatch(/No more\.[^]*needs an approval that it lacks/);
});

it('lets the first of several deciders win, in any process, and tells the others who that was', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const session = simulator.run(oneByOne(publish(), publish('shop')));
  const [id] = await holdIds(daemon, session);
  const commands = await Promise.all(['approve', 'deny', 'approve'].map((word) => daemon.cli('holds', word, id)));
  expect(commands.map(({ code }) => code).sort()).toEqual([0, 1, 1]);
  const approved = commands[1].code === 1;
  const winner = `${approved ? 'Approved' : 'Denied'} by ${userInfo().username}`;
  for (const { code, stderr } of commands) if (code === 1) expect(stderr).toMatch(RegExp(`^Too late: .*${winner}`));

  const [, next] = await holdIds(daemon, session, 2);
  const replies = await Promise.all(Array.from({ length: 8 }, () => decide(daemon, next, 'approve')));
  expect(replies.map(({ status }) => status).sort()).toEqual([200, ...Array(7).fill(409)]);
  await reaches(session, 'done');
  expect(ran(session)).toHaveLength(approved ? 2 : 1);
  expect((await daemon.journal()).filter(({ event }) => event === 'hold_decision')).toHaveLength(2);
});

it('shows an approver on another machine the whole call, as text, and takes only an approving key', async () => {
  const { simulator, daemon } = await governed('same-turn');
  const [ana, reader] = await Promise.all([keyOf(daemon, 'ana', 'approve'), keyOf(daemon, 'reader', 'read')]);
  const secret = `ghp_${'a1B2'.repeat(9)}`;
  const input = { page: `${'word '.repeat(150_000)}THE END`, note: `\u001b[2J\u202e\u009b ${secret}` };
  const session = simulator.run(oneByOne({ tool: 'publish_site', input }));
  const [id] = await holdIds(daemon, session);
  const remote = (key, ...args) => cli(['holds', ...args], { env: { BRIDGE_URL: daemon.url(), BRIDGE_KEY: key } });
  const local = (key, ...args) => cli(['holds', ...args], { env: { ...daemon.env, BRIDGE_KEY: key } });

  const [listed, asJson, ...refused] = await Promise.all([
    remote(reader, 'list'),
    daemon.cli('holds', 'list', '--json'),
    remote(reader, 'approve', id),
    local(reader, 'approve', id),
    local('wrong', 'approve', id),
    remote(ana, 'approve', '__proto__'),
  ]);
  expect(listed.stdout.includes(input.page)).toBe(true);
  expect(listed.stdout).toContain('\\u001b[2J\\u202e\\u009b');
  expect(listed.stdout.includes(secret)).toBe(false);
  expect(jsonLines(asJson.stdout)).toMatchObject([{ hold_id: id, session_id: session.id }]);
  expect(refused.map(({ code, stderr }) => `${code} ${stderr}`)).toEqual(
    [/^1 .*read-only/, /^1 .*may not approve/, /^1 .*wrong or revoked/, /^1 There is no hold/].map(
      expect.stringMatching,
    ),
  );

  expect((await remote(ana, 'approve', id, '--reason', `Checked with ${secret}`)).stdout).toContain('as ana');
  await logsVerdicts(daemon, [{ code: 'HELD' }, { code: 'HOLD_APPROVED', approver: { name: 'ana', via: 'key' } }]);
  expect(daemon.process.stdout.includes(secret)).toBe(false);
});
