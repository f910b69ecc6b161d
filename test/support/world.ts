import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, expect } from '@jest/globals';
import { startControlPlane } from '../../fixtures/control-plane.js';
import { startSimulator } from '../../fixtures/simulator/index.js';
import { eventually } from './cli.js';
import { startDaemon } from './daemon.js';

const endings = [];
afterEach(() => Promise.all(endings.splice(0).map((end) => end())));

/** A simulator that is stopped after the test. */
export async function simulate(contract, settings = {}) {
  const simulator = await startSimulator({ contract, ...settings });
  endings.push(() => simulator.stop());
  return simulator;
}

/** A stand-in control plane that is closed after the test. */
export async function standIn(settings) {
  const controlPlane = await startControlPlane(settings);
  endings.push(() => controlPlane.close());
  return controlPlane;
}

/** A simulator with a ready daemon beside it. */
export async function governed(contract, { settings, ...options } = {}) {
  const simulator = await simulate(contract, settings);
  return { simulator, daemon: await startDaemon(simulator.url, options) };
}

export const answerRoute = (contract) => (contract === 'new-turn' ? 'POST S/turns' : 'POST T/events');

/** What ran on MCP servers: each shell command, or else the tool's name. */
export const ran = (session) =>
  session.executions.filter(({ server }) => server !== null).map(({ tool, input }) => input?.command ?? tool);

export const told = (session) => session.told.map(({ content }) => content).join('\n');

export const reaches = (session, status) => eventually(() => expect(session.status).toBe(status));

/** Waits until the daemon has logged verdicts that match these, in this order, and no others. */
export const logsVerdicts = (daemon, verdicts) => eventually(() => expect(daemon.verdicts()).toMatchObject(verdicts));

export const logsAlert = (daemon, type) =>
  eventually(() => expect(daemon.logs('alert')).toContainEqual(expect.objectContaining({ type })));

/** Long enough for the daemon to do something that it should not. */
export const aWhile = (ms = 500) => sleep(ms);

export const readiness = async (daemon) => {
  const reply = await daemon.get('/readyz');
  return `${reply.status} ${await reply.text()}`;
};
