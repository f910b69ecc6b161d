import { expect, it } from '@jest/globals';
import { oneByOne, shell, subAgent, together } from '../../fixtures/simulator/index.js';
import { JSON_TYPE } from '../live/api.js';
import { eventually } from '../support/cli.js';
import {
  goesIdle,
  governed,
  logsAlert,
  logsVerdicts,
  polls,
  ran,
  reaches,
  readsOf,
  reconciled,
} from '../support/world.js';

it('names the paused turn as the parent, and answers all threads in one request (traps 3 and 5)', async () => {
  const { simulator } = await governed('new-turn');
  const session = simulator.run(
    together(
      subAgent('a', together(shell('ls'), shell('id'))),
      subAgent('b', [{ thinkMs: 300, calls: [shell('pwd')] }]),
    ),
  );
  await reaches(session, 'done');

  const answers = simulator.requests.filter(({ route }) => route === 'POST S/turns');
  expect(answers.map(({ body }) => JSON.parse(body))).toMatchObject([
    { previous_turn_id: session.turns[0].id, input: [{}, {}, {}] },
  ]);
});

it('does not revive a pause that a person answered while the bridge was down (trap 2)', async () => {
  const { simulator, daemon } = await governed('new-turn');
  await daemon.stop();
  const session = await simulator.run(oneByOne(shell('deploy'))).until('paused');
  session.deny();
  await reaches(session, 'done');
  await daemon.restart();
  await reconciled(simulator, session);

  expect([simulator.count('POST S/turns'), ran(session)]).toEqual([0, []]);
});

it('journals a duplicate answer that it sees, as an error (trap 2)', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const session = simulator.run(oneByOne(shell('deploy')));
  await reaches(session, 'done');
  const { body } = simulator.requests.find(({ route }) => route === 'POST S/turns');
  await fetch(`${simulator.url}/api/v1/sessions/${session.id}/turns`, { method: 'POST', headers: JSON_TYPE, body });

  await eventually(() => expect(daemon.logs('alert')).toMatchObject([{ type: 'DUPLICATE_ANSWER', level: 'error' }]));
});

it('records a call that inherited an approval by reusing its id, and stops one beside a pause (traps 10 and 12)', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const session = simulator.run([
    ...oneByOne(shell('ls', { id: 'reused' }), shell('rm -rf /a', { id: 'reused' })),
    ...together(shell('pwd'), shell('rm -rf /b', { id: 'reused' })),
  ]);
  await reaches(session, 'done');

  expect(ran(session)).toEqual(['ls', 'rm -rf /a', 'pwd']);
  expect(daemon.logs('observed')).toMatchObject([{ input: { command: 'rm -rf /a' } }]);
});

it('does not record a call that inherited a denial as having run (trap 10)', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const session = simulator.run(
    oneByOne(shell('rm -rf /a', { id: 'reused' }), shell('ls', { id: 'reused' }), shell('pwd')),
  );
  await reaches(session, 'done');

  expect([ran(session), daemon.logs('observed')]).toEqual([['pwd'], []]);
});

it('tells a person when an accepted answer’s turn fails, and starts no other (trap 13)', async () => {
  const { simulator, daemon } = await governed('new-turn', { env: { BRIDGE_SETTLE_MS: '100' } });
  const session = simulator.run(oneByOne(shell('ls')));
  await session.until('paused');
  simulator.settings.mcpDown = true;
  await logsAlert(daemon, 'TURN_ENDED_WITH_OPEN_CALLS');
  await goesIdle(daemon);

  expect([session.status, simulator.count('POST S/turns'), ran(session)]).toEqual(['error', 1, []]);
});

it('leaves the open calls of a failed turn to a person (trap 14)', async () => {
  const { simulator, daemon } = await governed('new-turn');
  simulator.run([{ calls: [shell('ls')], cutOff: true }]);
  await logsAlert(daemon, 'TURN_ENDED_WITH_OPEN_CALLS');

  expect([simulator.count('POST S/turns'), daemon.verdicts()]).toEqual([0, []]);
});

it('does not answer again when tightened selectors break the resumed turn (trap 15)', async () => {
  const { simulator, daemon } = await governed('new-turn', { env: { BRIDGE_SETTLE_MS: '100' } });
  const slow = simulator.inject({ route: 'POST S/turns', delayMs: 400 });
  const session = simulator.run(together(shell('ls'), { tool: 'read_file', unlisted: true }));
  await eventually(() => expect(slow.hits).toBe(1));
  session.tightenSelectors();
  await logsAlert(daemon, 'TURN_ENDED_WITH_OPEN_CALLS');
  await goesIdle(daemon);

  expect([session.status, simulator.count('POST S/turns'), ran(session)]).toEqual(['error', 1, ['ls']]);
});

it('looks again when the feed runs ahead of the events, and never answers twice meanwhile (trap 17)', async () => {
  const { simulator, daemon } = await governed('new-turn', {
    settings: { feedLeadMs: 700 },
    env: { BRIDGE_SETTLE_MS: '100' },
  });
  const session = simulator.createSession({ script: oneByOne(shell('ls'), shell('pwd')) });
  await eventually(() => expect(readsOf(simulator, session)).not.toEqual([]));
  await goesIdle(daemon);
  session.send();

  await eventually(() => expect(ran(session)).toEqual(['ls', 'pwd']));
  expect(simulator.count('POST S/turns')).toBe(2);
});

it('finds a change that is stamped behind more than a page of newer ones (trap 17)', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const session = simulator.createSession({ script: oneByOne(shell('ls')) });
  await eventually(() => expect(readsOf(simulator, session)).not.toEqual([]));
  await goesIdle(daemon);
  const beforeThem = Date.now() - 500;
  for (let newer = 0; newer < 60; newer++) simulator.createSession();
  await polls(simulator, 2);
  simulator.settings.feedStampLagMs = Date.now() - beforeThem;

  await reaches(session.send(), 'done');
});

it('judges the turn that replaced a cancelled one, and nothing of the old (trap 20)', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const session = simulator.run([{ thinkMs: 1500, calls: [shell('ls')] }, ...oneByOne(shell('pwd'))]);
  await eventually(() => expect(simulator.count('GET T/subscribe')).toBe(1));
  await reaches(session.send('Never mind'), 'done');

  expect(session.turns[0].state).toMatchObject({ status: 'cancelled' });
  await logsVerdicts(
    daemon,
    ran(session).map((command) => ({ input: { command }, decision: 'allow' })),
  );
  expect(ran(session)).toContain('pwd');
});
