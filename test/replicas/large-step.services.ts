import { expect, it } from '@jest/globals';
import { together } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { largeStep, RULES } from '../support/large-step.js';
import { usePostgres } from '../support/postgres.js';
import { governed } from '../support/world.js';

const postgres = usePostgres();

it('keeps its lease through a large step, and answers that once', async () => {
  const env = { BRIDGE_STORE: await postgres.newDatabase(), BRIDGE_TOKEN: 'a-token-that-all-replicas-share' };
  const { simulator, daemon: leader } = await governed('new-turn', { env, rules: RULES });
  const standby = await leader.restart();
  const session = await simulator.run(together(...largeStep())).until('done');

  expect([session.turns.length, session.executions.length]).toEqual([2, 15]);
  await eventually(() => expect(leader.verdicts()).toHaveLength(16));
  expect(standby.verdicts()).toEqual([]);
  expect(await (await leader.get('/metrics')).text()).toMatch(/^bridge_leader 1$/m);
  expect([leader.logs('leading').length, standby.logs('leading')]).toEqual([1, []]);
});
