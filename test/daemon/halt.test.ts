import { describe, expect, it } from '@jest/globals';
import { CONTRACTS, oneByOne, question, shell, together } from '../../fixtures/simulator/index.js';
import { cli, eventually, jsonLines } from '../support/cli.js';
import { holdIds, logsCodes, publish } from '../support/holds.js';
import { answerRoute, governed, ran, reaches, reconciled, told } from '../support/world.js';

const runs = async (simulator, options) => {
  const session = simulator.run(oneByOne(shell('ls')), options);
  await reaches(session, 'done');
  return ran(session).length > 0;
};

it.each(CONTRACTS)('under %s, denies holds, unsent allows and new calls, across a SIGKILL', async (contract) => {
  const { simulator, daemon } = await governed(contract);
  const holding = simulator.run(oneByOne(publish()));
  await holdIds(daemon, holding);
  const unsent = simulator.createSession({ script: oneByOne(shell('ls')) });
  const fault = simulator.inject({ route: answerRoute(contract), session: unsent.id, status: 429, times: Infinity });
  await logsCodes(daemon, unsent.send(), ['ALLOWED']);

  expect((await daemon.cli('halt', '--reason', 'Data is leaking.')).stdout).toContain('Halted everything');
  fault.lift();
  await Promise.all([reaches(holding, 'done'), reaches(unsent, 'done')]);
  expect([ran(holding), ran(unsent)]).toEqual([[], []]);
  await logsCodes(daemon, holding, ['HELD', 'HALTED']);
  await logsCodes(daemon, unsent, ['ALLOWED', 'HALTED']);
  expect(told(unsent)).toMatch(/BLOCKED: Halted by .*: Data is leaking\./);

  await daemon.stop('SIGKILL');
  const next = await daemon.restart();
  expect(await runs(simulator)).toBe(false);
  await next.api('/unhalt', { json: {} });
  expect(await runs(simulator)).toBe(true);
  expect(next.logs('alert')).toEqual([]);
});

it('does not set off a call that was allowed before it and waits for a held sibling', async () => {
  const { simulator, daemon } = await governed('same-turn');
  const session = simulator.run(together(publish(), shell('ls')));
  await holdIds(daemon, session);
  await eventually(() => expect(session.waiting).toHaveLength(1));

  await daemon.api('/halt', { json: {} });
  await logsCodes(daemon, session, ['HELD', 'ALLOWED', 'HALTED']);
  await reconciled(simulator, session);
  expect([ran(session), session.status]).toEqual([[], 'paused']);
  expect((await daemon.api('/log?events=intent')).body.data).toHaveLength(1);

  await daemon.api('/unhalt', { json: {} });
  await reaches(session, 'done');
  expect(ran(session)).toEqual(['ls']);
  expect(told(session)).toContain('Halted by operator');
});

describe('a narrower halt', () => {
  it('covers one agent or one session, wakes an idle one, and is lifted only by name', async () => {
    const { simulator, daemon } = await governed('new-turn');
    const asking = simulator.run(together(shell('ls'), question('Sure?')));
    await logsCodes(daemon, asking, ['ALLOWED']);
    await Promise.all([daemon.cli('halt', '--agent', 'billing'), daemon.cli('halt', '--session', asking.id)]);

    await logsCodes(daemon, asking, ['ALLOWED', 'HALTED']);
    expect([await runs(simulator, { agent: 'billing' }), await runs(simulator, { agent: 'docs' })]).toEqual([
      false,
      true,
    ]);
    expect(ran(asking)).toEqual([]);

    const [listed, everything, empty] = await Promise.all([
      daemon.cli('halt', '--list', '--json'),
      daemon.cli('unhalt'),
      daemon.cli('halt', '--session', ''),
    ]);
    expect(jsonLines(listed.stdout)).toHaveLength(2);
    expect(everything).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/no halt on everything.*agent billing/),
    });
    expect(empty).toMatchObject({ code: 1, stderr: expect.stringContaining('empty') });
    expect((await daemon.api('/halt', { json: { session: 'misspelt' } })).status).toBe(400);
    expect((await daemon.api('/halt?agent=docs', { json: {} })).body.error.message).toContain('takes no query');

    expect((await daemon.cli('unhalt', '--agent', 'billing')).stdout).toContain(`Still halted: session ${asking.id}`);
    await eventually(async () => expect((await daemon.api('/halts')).body.data).toHaveLength(1));
    expect(await runs(simulator, { agent: 'billing' })).toBe(true);
  });

  it("matches an agent's name in any letter case, and so does unhalt", async () => {
    const { simulator, daemon } = await governed('new-turn');
    expect(await runs(simulator, { agent: 'support' })).toBe(true);
    expect(await daemon.cli('halt', '--agent', 'Support')).toMatchObject({ code: 0, stderr: '' });
    expect(await runs(simulator, { agent: 'support' })).toBe(false);

    expect((await daemon.api('/halt', { json: { agent: 'suPPort' } })).body).not.toHaveProperty('warning');
    expect((await daemon.cli('unhalt', '--agent', 'SUPPORT')).stdout).toBe('Lifted the halt on agent Support.\n');
    expect(await runs(simulator, { agent: 'support' })).toBe(true);
  });

  it('is recorded on a name that was never seen, with a warning and the similar names', async () => {
    const { simulator, daemon } = await governed('new-turn');
    const session = simulator.run(oneByOne(shell('ls')), { agent: 'support' });
    await reaches(session, 'done');
    await runs(simulator, { agent: 'billing' });
    const halt = async (json) => (await daemon.api('/halt', { json })).body;

    expect(await daemon.cli('halt', '--agent', 'Suport')).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(/agent Suport is recorded, but it matches nothing yet.*Did you mean "support"\?/),
    });
    // The first halt does not make the name a known one.
    expect(await halt({ agent: 'Suport' })).toMatchObject({ event: 'halt', agent: 'Suport', similar: ['support'] });
    expect(await halt({ agent: 'zebra' })).toMatchObject({ warning: expect.stringContaining('Check'), similar: [] });

    const cut = session.id.slice(0, -1);
    const env = { BRIDGE_URL: daemon.url(), BRIDGE_TOKEN: daemon.token() };
    for (const ending of [
      await daemon.cli('halt', '--session', cut, '--json'),
      await cli(['halt', '--session', cut, '--json'], { env }),
    ]) {
      expect(ending.code).toBe(1);
      expect(jsonLines(ending.stdout)).toMatchObject([
        { session_id: cut, similar: expect.arrayContaining([session.id]) },
      ]);
    }
    expect(await halt({ session_id: session.id })).not.toHaveProperty('warning');

    expect(await runs(simulator, { agent: 'suport' })).toBe(false);
    expect((await daemon.cli('unhalt', '--agent', 'zebra')).code).toBe(0);
    await daemon.stop();
    expect((await daemon.cli('halt', '--agent', 'billing')).code).toBe(0);
    expect((await daemon.cli('verify')).code).toBe(0);
  });
});
