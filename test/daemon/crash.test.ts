import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { CONTRACTS, shell } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { startDaemon } from '../support/daemon.js';
import { expectEachOnce } from '../support/once.js';
import { simulate } from '../support/world.js';

const SEED = 20270104;
const SESSIONS = 12;
const PAUSES = 40;

const call = fc.record({ refused: fc.nat(3).map((roll) => roll === 0), wrapped: fc.boolean(), delayMs: fc.nat(4) });
const message = fc.record({ calls: fc.array(call, { minLength: 1, maxLength: 2 }), thinkMs: fc.nat(4) });

function scriptOf(plan, session) {
  return plan.map(({ calls, thinkMs }, step) => ({
    thinkMs,
    calls: calls.map(({ refused, ...more }, index) =>
      shell(`${refused ? 'rm -rf' : 'touch'} /srv/${session}-${step}-${index}`, more),
    ),
  }));
}

it.each(CONTRACTS)(
  'under %s, runs each allowed call once and no denied one, however often it is killed',
  async (contract) => {
    const plans = fc.sample(fc.array(message, { minLength: PAUSES, maxLength: PAUSES }), {
      seed: SEED,
      numRuns: SESSIONS,
    });
    const scripts = plans.map(scriptOf);
    // Each life ends a random moment after a random number of further answers.
    const lives = fc.sample(fc.tuple(fc.integer({ min: 5, max: 25 }), fc.nat(8)), {
      seed: SEED,
      numRuns: 100,
      unbiased: true,
    });

    const simulator = await simulate(contract, { logRequests: false });
    let daemon = await startDaemon(simulator.url, { env: { BRIDGE_SETTLE_MS: '250' } });
    const sessions = scripts.map((script) => simulator.run(script));
    const allDone = () => sessions.every(({ status }) => status === 'done');

    let kills = 0;
    for (const [answers, afterMs] of lives) {
      const target = simulator.waits.length + answers;
      while (simulator.waits.length < target && !allDone()) await sleep(1);
      if (allDone()) break;
      await sleep(afterMs);
      expect(await daemon.stop('SIGKILL')).toBe('SIGKILL');
      kills++;
      daemon = await daemon.restart({ ready: false });
    }
    await eventually(() => expect(allDone()).toBe(true));
    await daemon.stop();

    const commands = scripts.map((script) => script.flatMap(({ calls }) => calls.map(({ input }) => input.command)));
    expect(kills).toBeGreaterThanOrEqual(8);
    await expectEachOnce({ daemon, contract, sessions, commands, pauses: PAUSES });
  },
  // Some thirty start-ups, each of which takes seconds on a busy machine.
  600_000,
);
