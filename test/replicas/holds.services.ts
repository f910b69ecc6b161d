import { expect, it } from '@jest/globals';
import { CONTRACTS, oneByOne, shell } from '../../fixtures/simulator/index.js';
import { holdIds, logsCodes, publish } from '../support/holds.js';
import { usePostgres } from '../support/postgres.js';
import { governed, ran, reaches, told } from '../support/world.js';

const postgres = usePostgres();

async function replicas(contract) {
  const env = { BRIDGE_STORE: await postgres.newDatabase(), BRIDGE_TOKEN: 'a-token-that-all-replicas-share' };
  const { simulator, daemon: leader } = await governed(contract, { env });
  return { simulator, leader, standby: await leader.restart() };
}

it.each(CONTRACTS)('under %s, takes one of the decisions that race on two replicas', async (contract) => {
  const { simulator, leader, standby } = await replicas(contract);
  const sessions = Array.from({ length: 20 }, () => simulator.run(oneByOne(publish())));
  const ids = (await Promise.all(sessions.map((session) => holdIds(leader, session)))).flat();

  const race = async (id, index) => {
    const [approver, denier] = index % 2 ? [leader, standby] : [standby, leader];
    const replies = await Promise.all([
      approver.api(`/holds/${id}/approve`, { json: {} }),
      denier.api(`/holds/${id}/deny`, { json: { reason: 'No.\0' } }),
    ]);
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 409]);
    return replies[0].status === 200 ? ['publish_site'] : [];
  };
  const expected = await Promise.all(ids.map(race));
  await Promise.all(sessions.map((session) => reaches(session, 'done')));
  expect(sessions.map(ran)).toEqual(expected);
});

it.each(CONTRACTS)(
  'under %s, a standby halts the leader, and carries out its holds after it dies',
  async (contract) => {
    const { simulator, leader, standby } = await replicas(contract);
    const [halted, approved] = ['billing', 'docs'].map((agent) => simulator.run(oneByOne(publish()), { agent }));
    const [, [id]] = await Promise.all([holdIds(leader, halted), holdIds(leader, approved)]);
    await standby.api('/halt', { json: { agent: 'billing', reason: 'Leaking.' } });
    await reaches(halted, 'done');
    expect([ran(halted), told(halted)]).toEqual([[], expect.stringContaining('Halted by operator: Leaking.')]);

    await leader.stop('SIGKILL');
    expect(await standby.api(`/holds/${id}/approve`, { json: {} })).toMatchObject({ status: 200 });
    await reaches(approved, 'done');
    expect(ran(approved)).toEqual(['publish_site']);
    await logsCodes(standby, simulator.run(oneByOne(shell('ls')), { agent: 'billing' }), ['HALTED']);
    expect(await standby.cli('verify')).toMatchObject({ code: 0 });
  },
);
