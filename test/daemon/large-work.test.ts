import { expect, it } from '@jest/globals';
import { oneByOne, shell, together } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { startDaemon } from '../support/daemon.js';
import { holdIds, publish } from '../support/holds.js';
import { largeStep, RULES } from '../support/large-step.js';
import { governed, ran, reaches, readsOf, simulate } from '../support/world.js';

it('answers a small call that comes after a large step before that step', async () => {
  const { simulator } = await governed('new-turn', { rules: RULES });
  const small = simulator.run([{ content: 'Ready.' }, ...oneByOne(shell('ls'))]);
  const large = simulator.run(together(...largeStep()));
  await Promise.all([large.until('paused'), small.until('done')]);
  large.touch();
  await eventually(() => expect(readsOf(simulator, large).length).toBeGreaterThan(0));
  small.send();
  await Promise.all([small.until('done'), large.until('done')]);
  expect([...new Set(simulator.waits.map(({ session }) => session))]).toEqual([small.id, large.id]);
  expect(large.executions).toHaveLength(15);
});

it('holds a large call, and runs it once it is approved', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const session = simulator.run(oneByOne(publish('x '.repeat(20_000))));
  const [id] = await holdIds(daemon, session);
  await daemon.api(`/holds/${id}/approve`, { json: {} });
  await reaches(session, 'done');
  expect(ran(session)).toEqual(['publish_site']);
});

it('counts each call of a long session that it reads in slices, large ones too', async () => {
  const simulator = await simulate('new-turn');
  const past = Array.from({ length: 300 }, (_, at) => shell(at % 100 ? 'ls' : `npm test # ${'x'.repeat(20_000)}`));
  const session = simulator.run(oneByOne(...past, shell('npm test'), shell('npm test')));
  for (let turn = 0; turn < past.length; turn++) (await session.until('paused')).allow();
  const rules = { 'count.md': '---\nmax_calls: action:run_tests <= 4\n---\n' };
  const daemon = await startDaemon(simulator.url, { rules });
  await reaches(session, 'done');
  await eventually(() => expect(daemon.verdicts().map(({ code }) => code)).toEqual(['ALLOWED', 'SOP_RULE']));
  expect(daemon.logs('observed').map(({ input }) => input)).toEqual(past.map(({ input }) => input));
});
