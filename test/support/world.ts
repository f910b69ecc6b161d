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

/** The requests on a route that ask for a first page. */
const firstPages = (simulator, route) =>
  simulator.requests.filter((request) => request.route === route && !request.url.includes('page_token'));

/** Each time that the daemon began to read a session's events. */
export const readsOf = (simulator, { id }) =>
  firstPages(simulator, 'GET S/events').filter(({ session }) => session === id);

/**
 * Has the daemon read the session and act on it, in a pass that begins after `since`. Passes at one session run one at a
 * time, and each reads at most twice before it answers, so by the fourth read a whole one lies behind.
 */
export const reconciled = (simulator, session, since = performance.now()) =>
  eventually(() => {
    session.touch();
    expect(readsOf(simulator, session).filter(({ at }) => at > since).length).toBeGreaterThanOrEqual(4);
  });

/** Waits until the daemon, which must have seen the sessions in question, has no read or retry planned for any. */
export const goesIdle = (daemon) =>
  eventually(async () => expect(await (await daemon.get('/metrics')).text()).toMatch(/^bridge_sessions_followed 0$/m));

/** Waits until the daemon has begun this many more polls of the sessions list, and so has finished all but the last. */
export function polls(simulator, count) {
  const target = firstPages(simulator, 'GET /sessions').length + count;
  return eventually(() => expect(firstPages(simulator, 'GET /sessions').length).toBeGreaterThanOrEqual(target));
}

export const readiness = async (daemon) => {
  const reply = await daemon.get('/readyz');
  return `${reply.status} ${await reply.text()}`;
};
