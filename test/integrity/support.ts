import { expect } from '@jest/globals';
import { oneByOne, shell } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { ran, reaches, readiness, told } from '../support/world.js';

export const ACCEPT = 'verify --accept-loss --reason TEXT';

export const isReady = (daemon) => eventually(async () => expect(await readiness(daemon)).toMatch(/^200/));

/** Waits until `/readyz` fails, and names the cause and the command. */
export const reportsLoss = (daemon, cause = '') =>
  eventually(async () => {
    const reply = await readiness(daemon);
    for (const part of ['503 ', cause, ACCEPT]) expect(reply).toContain(part);
  });

export async function acceptLoss(runner) {
  const accepted = await runner.cli('verify', '--accept-loss', '--reason', 'The disk failed.');
  expect(accepted).toMatchObject({ code: 0, stderr: '', stdout: expect.stringContaining('accepted a loss') });
  return accepted.stdout;
}

/** Has an agent try `ls` before the watcher. Gives "ran", or else what the agent was told. */
export async function tryCall(simulator, options) {
  const session = simulator.run(oneByOne(shell('ls')), options);
  await reaches(session, 'done');
  return ran(session).length > 0 ? 'ran' : told(session);
}
