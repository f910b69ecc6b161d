import { expect, it } from '@jest/globals';
import { oneByOne, shell, subAgent, together } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { governed, logsAlert, logsVerdicts, ran, reaches, reconciled } from '../support/world.js';

const publish = { tool: 'publish_site', input: {} };
const answers = (simulator) => simulator.requests.filter(({ route }) => route?.startsWith('POST'));

it('is not taken in by an events route that does nothing (trap 1)', async () => {
  const { simulator } = await governed('new-turn', { settings: { inertEventsRoute: true } });
  await reaches(simulator.run(oneByOne(shell('ls'))), 'done');

  expect(answers(simulator)).toMatchObject([{ route: 'POST S/turns' }]);
});

it('answers in the new way a pause that an upgrade changed under it (traps 1 and 3)', async () => {
  const { simulator, daemon } = await governed('new-turn', { env: { BRIDGE_HOLD_TIMEOUT_MS: '1500' } });
  const session = simulator.run(oneByOne(publish, shell('ls')));
  await logsVerdicts(daemon, [{ decision: 'hold' }]);
  await simulator.upgrade();
  await reaches(session, 'done');

  expect(ran(session)).toEqual(['ls']);
  expect(answers(simulator)).toMatchObject([{ route: 'POST T/events' }, { route: 'POST T/events' }]);
});

it('answers a running turn only once it has shown its contract (trap 2)', async () => {
  const { simulator } = await governed('same-turn');
  const team = (command, thinkMs) =>
    together(subAgent('asks', oneByOne(shell(command))), subAgent('works', [{ thinkMs, content: 'Done.' }]));
  const neverPaused = simulator.run(team('first', 60_000));
  await eventually(() => expect(neverPaused.waiting).toHaveLength(1));
  await reconciled(simulator, neverPaused);
  expect(answers(simulator)).toEqual([]);

  const session = simulator.run([...team('first', 1000), ...team('second', 60_000)]);
  await eventually(() => expect(answers(simulator)).toMatchObject([{ session: session.id }, { session: session.id }]));
  expect(session.status).toBe('running');
});

it('remembers what it sent while the echo is late (trap 4)', async () => {
  const { simulator } = await governed('same-turn', {
    settings: { echoDelayMs: 1200 },
    env: { BRIDGE_SETTLE_MS: '10000' },
  });
  simulator.inject({ route: 'GET T/subscribe', status: 412, times: Infinity });
  await reaches(simulator.run(oneByOne(shell('ls'))), 'done');

  expect(answers(simulator)).toHaveLength(1);
  expect(simulator.count('GET S/events')).toBeGreaterThan(4);
});

it('sends what is still open after a stale batch is refused, and reports being overruled (trap 5)', async () => {
  const { simulator, daemon } = await governed('same-turn');
  const slow = simulator.inject({ route: 'POST T/events', delayMs: 400 });
  const session = simulator.run(together(shell('rm -rf /srv'), shell('ls')));
  await eventually(() => expect(slow.hits).toBe(1));
  session.answer([
    { type: 'user.tool_approval', thread_id: 'main', tool_call_id: 'call_1', approval: { status: 'allow' } },
  ]);
  await reaches(session, 'done');

  expect(answers(simulator)).toMatchObject([
    { status: 400 },
    { status: 201, body: expect.not.stringContaining('call_1') },
  ]);
  await logsAlert(daemon, 'VERDICT_OVERRIDDEN');
});

it('judges each request afresh when a call id repeats, and across a replayed stream (traps 7, 10 and 11)', async () => {
  const { simulator } = await governed('same-turn');
  simulator.inject({ route: 'GET T/subscribe', endAfter: 3, times: 2 });
  const commands = ['ls', 'rm -rf /a', 'pwd', 'rm -rf /b', 'id'];
  const session = simulator.run(
    commands.map((command) => ({ thinkMs: 400, calls: [shell(command, { id: 'again' })] })),
  );
  await reaches(session, 'done');

  expect(ran(session)).toEqual(['ls', 'pwd', 'id']);
  expect(answers(simulator).map(({ status }) => status)).toEqual([201, 201, 201, 201, 201]);
});

it('reports allow_session, and records the calls that then pass it by (trap 8)', async () => {
  const { simulator, daemon } = await governed('same-turn');
  const session = simulator.run(oneByOne(publish, publish));
  await logsVerdicts(daemon, [{ decision: 'hold' }]);
  await reaches(session.allowForSession('ops', 'publish_site'), 'done');

  await logsAlert(daemon, 'APPROVAL_POLICY_SET');
  await logsVerdicts(daemon, [{ decision: 'hold' }, { decision: 'allow', settled_by: 'person' }]);
  await eventually(() => expect(daemon.logs('observed')).toMatchObject([{ tool: 'publish_site' }]));
  expect(answers(simulator)).toEqual([]);
});

it('moves on from a paused turn that a new message replaced (trap 12)', async () => {
  const { simulator, daemon } = await governed('same-turn');
  const session = simulator.run(oneByOne(publish, shell('ls')));
  await logsVerdicts(daemon, [{ decision: 'hold' }]);
  await reaches(session.send('Never mind'), 'done');

  expect(ran(session)).toEqual(['ls']);
  await logsVerdicts(daemon, [{ decision: 'hold' }, { code: 'HOLD_ABANDONED' }, { decision: 'allow' }]);
});

it('finds a request that is stored late, in the middle of the list (trap 13)', async () => {
  const { simulator } = await governed('same-turn', { settings: { storeLateMs: { 'tool.approval_required': 300 } } });
  const busy = oneByOne(...Array.from({ length: 40 }, () => ({ tool: 'read_file', unlisted: true, delayMs: 25 })));
  const session = simulator.run([
    ...oneByOne(shell('id')),
    ...together(subAgent('asks', oneByOne(shell('ls'))), subAgent('busy', busy)),
  ]);
  await reaches(session, 'done');

  expect(ran(session).filter((name) => name !== 'read_file')).toEqual(['id', 'ls']);
});
