import { expect, it } from '@jest/globals';
import { CONTRACTS, oneByOne, shell, together } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { governed, logsVerdicts, ran, reaches } from '../support/world.js';

const sop = (...lines) => `---\n${lines.join('\n')}\n---\n`;
const rules = {
  'limit.md': sop('max_calls: refund <= 2'),
  'large.md': sop('deny_tools: refund', 'when: has(input.large)'),
  'plan.md': sop('requires_before: plan -> apply'),
  'tests.md': sop('requires_before: action:run_tests[ok] -> release'),
  'leak.md': sop('forbid_after: read_vault -> post'),
  'interns.md': sop('deny_tools: grant', 'roles: intern'),
};

const tools = ['refund', 'plan', 'apply', 'release', 'read_vault', 'post', 'grant'].map((tool) => ({ tool }));
const [refund, plan, apply, release, vault, post, grant] = tools;
const unpaused = (call) => ({ ...call, unlisted: true });
const large = { ...refund, input: { large: true } };
const passing = shell('npm test');
const failing = shell('npm test', { result: '{"exit_code":1}' });
const edit = { tool: 'edit_file', input: { path: 'a.ts' } };

/** Each case is a session: its script, the calls that should run, and its agent's name. */
const CASES = {
  'a limit': [oneByOne(refund, refund, refund), 'refund refund'],
  'a limit within a batch': [together(refund, refund, refund, refund), 'refund refund'],
  'denied calls do not count': [[...together(large, refund, large), ...oneByOne(refund, refund)], 'refund refund'],
  'unpaused calls count': [oneByOne(unpaused(refund), refund, refund), 'refund refund'],
  'a prerequisite': [oneByOne(apply, plan, apply), 'plan apply'],
  'an unpaused prerequisite': [oneByOne(unpaused(plan), apply), 'plan apply'],
  'a prerequisite in the same batch': [together(plan, apply), 'plan'],
  'tests that pass': [oneByOne(passing, release), 'npm test release'],
  'tests that fail': [oneByOne(passing, failing, release), 'npm test npm test'],
  'an edit after the tests': [oneByOne(passing, edit, release), 'npm test edit_file'],
  'a forbidden order': [oneByOne(post, vault, post), 'post read_vault'],
  'a forbidden order within a batch': [together(post, vault, post), 'post read_vault'],
  'a forbidden order after an unpaused call': [oneByOne(unpaused(vault), post), 'read_vault'],
  'an agent with the role': [oneByOne(grant), '', 'intern'],
  'an agent with another': [oneByOne(grant), 'grant', 'admin'],
  'an agent with no name': [oneByOne(grant), ''],
};

it.each(CONTRACTS)('under %s, judges each session by its own past and its agent’s name', async (contract) => {
  const { simulator } = await governed(contract, { rules });
  const outcomes = Object.entries(CASES).map(async ([name, [script, , agent]]) => {
    const session = simulator.run(script, { agent });
    await reaches(session, 'done');
    return [name, ran(session).join(' ')];
  });
  expect(await Promise.all(outcomes)).toEqual(Object.entries(CASES).map(([name, [, expected]]) => [name, expected]));
});

it.each(CONTRACTS)(
  'under %s, keeps counts and order across SIGKILL, with what ran while it was down',
  async (contract) => {
    const { simulator, daemon } = await governed(contract, { rules });
    const endOfTurn = { content: 'Done.' };
    const session = simulator.run([
      ...oneByOne(large, refund, passing, vault),
      endOfTurn,
      ...oneByOne(unpaused(plan)),
      endOfTurn,
      ...oneByOne(refund, refund, release, apply, post),
    ]);
    await reaches(session, 'done');
    await eventually(() => expect(daemon.verdicts()).toHaveLength(4));
    await daemon.stop('SIGKILL');
    await reaches(session.send(), 'done');
    await daemon.restart();
    await reaches(session.send(), 'done');

    expect(ran(session)).toEqual(['refund', 'npm test', 'read_vault', 'plan', 'refund', 'release', 'apply']);
  },
);

it('does not take an allowed call that never ran for a prerequisite', async () => {
  const order = { 'order.md': '---\nrequires_before: backup -> migrate\nreview_before: publish\n---\n' };
  const { simulator, daemon } = await governed('same-turn', { rules: order });
  const [migrate] = oneByOne({ tool: 'migrate' });
  const session = simulator.run([...together({ tool: 'backup' }, { tool: 'publish' }), { ...migrate, thinkMs: 1000 }]);
  await logsVerdicts(daemon, [{ decision: 'allow' }, { decision: 'hold' }]);
  await eventually(() => expect(session.waiting.map(({ tool }) => tool)).toEqual(['publish']));
  await reaches(session.send('Never mind. Just migrate.'), 'done');

  expect(ran(session)).toEqual([]);
});
