import { expect, it } from '@jest/globals';
import { oneByOne, shell } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { startDaemon } from '../support/daemon.js';
import { goesIdle, governed, ran, reaches, reconciled, simulate } from '../support/world.js';

it('does not run a call that a person denied while the reply to a read was on its way', async () => {
  const simulator = await simulate('new-turn');
  const session = await simulator.run(oneByOne(shell('deploy'))).until('paused');
  const slow = simulator.inject({ route: 'GET S/events', replyDelayMs: 1500 });
  await startDaemon(simulator.url);
  await eventually(() => expect(slow.hits).toBe(1));
  session.deny();
  await reconciled(simulator, session);

  expect([simulator.count('POST S/turns'), ran(session)]).toEqual([0, []]);
});

it('does not take a read from before the settle time for one from after it', async () => {
  const { simulator, daemon } = await governed('new-turn', { env: { BRIDGE_SETTLE_MS: '1000' } });
  // The answer's reply is a gateway's 504, and the answer itself lands a moment later.
  const answer = simulator.inject({ route: 'POST S/turns', status: 504, replyDelayMs: 300 });
  const session = simulator.run(oneByOne(shell('deploy')));
  await eventually(() => expect(answer.hits).toBe(1));
  const slow = simulator.inject({ route: 'GET S/events', replyDelayMs: 1500 });
  await eventually(() => expect(slow.hits).toBe(1));
  session.allow();
  await reaches(session, 'done');
  await goesIdle(daemon);

  expect(ran(session)).toEqual(['deploy']);
});
