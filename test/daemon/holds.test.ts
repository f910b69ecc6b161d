import { describe, expect, it } from '@jest/globals';
import { CONTRACTS, oneByOne, question, shell, together } from '../../fixtures/simulator/index.js';
import { answerRoute, governed, logsVerdicts, ran, reaches, reconciled, told } from '../support/world.js';

const publish = { tool: 'publish_site', input: { site: 'docs' } };
const held = { decision: 'hold', code: 'HELD', rule_id: 'review-publish', hold_id: expect.stringMatching(/^hold_/) };

describe.each(CONTRACTS)('under %s', (contract) => {
  it.each([
    ['allow', { decision: 'allow', code: 'HOLD_APPROVED' }, ['publish_site', 'ls']],
    ['deny', { decision: 'deny', code: 'HOLD_DENIED' }, ['ls']],
  ])('waits for a person, and records that they said %s', async (answer, settlement, executions) => {
    const { simulator, daemon } = await governed(contract);
    const session = simulator.run(oneByOne(publish, shell('ls')));
    await logsVerdicts(daemon, [held]);
    await reconciled(simulator, session);
    expect(simulator.count(answerRoute(contract))).toBe(0);

    await reaches(session[answer](), 'done');
    expect(ran(session)).toEqual(executions);
    const { hold_id } = daemon.verdicts()[0];
    await logsVerdicts(daemon, [held, { ...settlement, hold_id, settled_by: 'person' }, { decision: 'allow' }]);
  });

  it('denies at the timeout, counted across a restart, and says why (report 11)', async () => {
    const { simulator, daemon } = await governed(contract, { env: { BRIDGE_HOLD_TIMEOUT_MS: '2500' } });
    const session = simulator.run(together(publish, shell('ls')));
    await logsVerdicts(daemon, [held, { decision: 'allow' }]);
    await daemon.stop('SIGKILL');
    // A clock that began again at the restart would outlast the test.
    const next = await daemon.restart({ env: { BRIDGE_HOLD_TIMEOUT_MS: '3600000' } });
    await reaches(session, 'done');

    expect(ran(session)).toEqual(['ls']);
    expect(told(session)).toMatch(/BLOCKED: .*timed out/);
    await logsVerdicts(next, [{ decision: 'deny', code: 'HOLD_EXPIRED', settled_by: 'timeout' }]);
    const expiredAt = Date.parse(next.verdicts()[0].at);
    expect(expiredAt - Date.parse(daemon.verdicts()[0].at)).toBeGreaterThanOrEqual(2500);
  });

  it('holds the call inside a wrapper, and shows that call (report 5)', async () => {
    const rules = { 'charge.md': '---\ntitle: REQUIRE_APPROVAL:^mcp__billing__charge$ WHERE cents:Ask first.\n---\n' };
    const { simulator, daemon } = await governed(contract, { rules });
    const charge = { server: 'billing', tool: 'charge', input: { cents: 90000 } };
    simulator.run(oneByOne({ ...charge, wrapped: true }));
    await logsVerdicts(daemon, [{ ...charge, decision: 'hold' }]);

    expect((await daemon.cli('log', '--tool', 'charge')).stdout).toMatch(/HOLD .*billing\/charge {"cents":90000}/);
  });

  it('records an answer that was given while it was down', async () => {
    const { simulator, daemon } = await governed(contract);
    const session = simulator.run(oneByOne(publish));
    await logsVerdicts(daemon, [held]);
    await daemon.stop();
    await reaches(session.allow(), 'done');
    for (let idle = 0; idle < 30; idle++) simulator.createSession();

    await logsVerdicts(await daemon.restart(), [{ decision: 'allow', settled_by: 'person' }]);
  });

  it('refuses to hold a call that nobody would be asked about', async () => {
    const { simulator, daemon } = await governed(contract);
    const session = simulator.run(together(shell('ls'), { ...publish, unlisted: true }));
    await reaches(session, 'done');

    expect(ran(session)).toEqual(['ls']);
    await logsVerdicts(daemon, [{ decision: 'allow' }, { decision: 'deny', code: 'HOLD_UNAVAILABLE' }]);
  });

  it('closes the hold of a deleted session, and sends nothing', async () => {
    const { simulator, daemon } = await governed(contract, { env: { BRIDGE_HOLD_TIMEOUT_MS: '1500' } });
    const session = simulator.run(oneByOne(publish));
    await logsVerdicts(daemon, [held]);
    session.delete();

    await logsVerdicts(daemon, [held, { decision: 'deny', code: 'HOLD_ABANDONED' }]);
    expect(simulator.count(answerRoute(contract))).toBe(0);
  });
});

it('answers a new-turn pause at once if it holds a blocked call, and tells the rest to ask again', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const session = simulator.run(together(publish, shell('rm -rf /srv'), question('Sure?'), shell('ls')));
  await reaches(session, 'done');

  expect(ran(session)).toEqual(['ls']);
  const notices = session.told.filter(({ content }) => content.includes('from the gate, not from a person'));
  expect(notices.map(({ tool }) => tool).sort()).toEqual(['ask_user_question', 'publish_site']);
  await logsVerdicts(daemon, [
    held,
    { code: 'SOP_RULE' },
    { decision: 'allow' },
    { code: 'ASK_AGAIN', settled_by: 'bridge' },
  ]);
});

it('answers the decided calls of a same-turn pause, and leaves the held one waiting', async () => {
  const { simulator, daemon } = await governed('same-turn');
  const session = simulator.run(together(publish, shell('rm -rf /srv'), shell('ls')));
  await logsVerdicts(daemon, [held, { decision: 'deny' }, { decision: 'allow' }]);
  await reconciled(simulator, session);

  expect(session.waiting.map(({ tool }) => tool)).toEqual(['publish_site']);
  await reaches(session.allow(), 'done');
  expect(ran(session)).toEqual(['publish_site', 'ls']);
});
