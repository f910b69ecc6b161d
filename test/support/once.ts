import { expect } from '@jest/globals';
import { ran } from './world.js';

/**
 * After faults: each of a session's `commands` has one verdict, each `touch` ran once and nothing else did, no pause was
 * answered twice, and the journal verifies.
 */
export async function expectEachOnce({ daemon, contract, sessions, commands, pauses }) {
  const isAllowed = (command) => command.startsWith('touch');
  expect(sessions.map((session) => ran(session).sort())).toEqual(commands.map((list) => list.filter(isAllowed).sort()));
  expect(sessions.map(({ turns }) => turns.length)).toEqual(
    sessions.map(() => (contract === 'new-turn' ? pauses + 1 : 1)),
  );

  const journal = await daemon.journal();
  const verdicts = journal
    .filter(({ event }) => event === 'verdict')
    .map(({ input, decision }) => `${input.command} ${decision}`);
  const expected = commands.flat().map((command) => `${command} ${isAllowed(command) ? 'allow' : 'deny'}`);
  expect(verdicts.sort()).toEqual(expected.sort());
  expect(journal.filter(({ event }) => event === 'alert' || event === 'observed')).toEqual([]);
  expect(await daemon.cli('verify')).toMatchObject({ code: 0 });
}
