import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { oneByOne, shell } from '../../fixtures/simulator/index.js';
import { scratch } from '../support/cli.js';
import { startDaemon } from '../support/daemon.js';
import { logsAlert, ran, reaches, simulate } from '../support/world.js';

const DAY_MS = 24 * 60 * 60 * 1000;

const shiftedBy = (ms) => `
  const Real = Date;
  globalThis.Date = class extends Real {
    constructor(...given) { super(...(given.length > 0 ? given : [Date.now()])); }
    static now() { return Real.now() + ${ms}; }
  };`;

it.each([
  ['ahead of', 2 * DAY_MS],
  ['behind', -2 * DAY_MS],
])("tells a pause's age by TrueForge's clock when its own is two days %s that", async (words, ms) => {
  const simulator = await simulate('new-turn');
  const old = await simulator.run(oneByOne(shell('ls')), { ageMs: 2 * DAY_MS }).until('paused');
  const NODE_OPTIONS = `--require ${join(scratch({ 'clock.cjs': shiftedBy(ms) }), 'clock.cjs')}`;
  const daemon = await startDaemon(simulator.url, { env: { NODE_OPTIONS } });
  const fresh = simulator.run(oneByOne(shell('pwd'), shell('id')));

  await reaches(fresh, 'done');
  await logsAlert(daemon, 'STALE_PAUSE');
  expect([ran(fresh), ran(old)]).toEqual([['pwd', 'id'], []]);
  expect(daemon.logs('session_problem').map(({ msg }) => msg)).toEqual([
    `This machine's clock is 2880 minutes ${words} TrueForge's. Set both right.`,
  ]);
});
