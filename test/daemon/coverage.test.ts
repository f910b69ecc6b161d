import { expect, it } from '@jest/globals';
import { furnish, oneByOne, shell } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { governed, ran, reaches, readiness } from '../support/world.js';

const metrics = async (daemon) => (await daemon.get('/metrics')).text();
const coverageOf = async (daemon) => (await daemon.api('/coverage')).body;

it('audits when first asked, and not again for each reader', async () => {
  const { simulator, daemon } = await governed('new-turn');
  furnish(simulator);
  expect((await daemon.get('/api/coverage')).status).toBe(401);
  expect(await metrics(daemon)).not.toContain('bridge_coverage_gaps{');
  expect(simulator.count('GET /agents')).toBe(0);

  await eventually(async () => expect((await coverageOf(daemon)).agents).toHaveLength(3));
  expect(await coverageOf(daemon)).toMatchObject({ ok: false, checked_at: expect.any(String) });
  expect(simulator.count('GET /agents')).toBe(1);
  expect(await metrics(daemon)).toContain('bridge_coverage_gaps{kind="unpaused_tool",severity="blind"} 2');
});

it('repeats the audit, logs each change once, and governs on while the audit fails', async () => {
  const { simulator, daemon } = await governed('same-turn', { env: { BRIDGE_AUDIT_INTERVAL_MS: '50' } });
  const fault = simulator.inject({ route: 'GET /agents', status: 500, times: Infinity });
  await eventually(() => expect(fault.hits).toBeGreaterThan(3));
  expect(await metrics(daemon)).toContain('bridge_coverage_gaps{kind="unreadable",severity="unchecked"} 1');
  const session = simulator.run(oneByOne(shell('ls')));
  await reaches(session, 'done');
  expect([ran(session), await readiness(daemon)]).toEqual([['ls'], expect.stringMatching(/^200/)]);

  fault.lift();
  await eventually(async () => expect((await coverageOf(daemon)).ok).toBe(true));
  await eventually(() => expect(daemon.logs('coverage').map(({ unchecked }) => unchecked)).toEqual([1, 0]));
  expect(await metrics(daemon)).toContain('bridge_coverage_gaps{kind="unreadable",severity="unchecked"} 0');
});

it('answers a reader, and stops cleanly, while an audit of many sessions crawls on', async () => {
  const { simulator, daemon } = await governed('same-turn');
  const sessions = Array.from({ length: 100 }, () => simulator.run([]));
  await Promise.all(sessions.map((session) => session.until('done')));
  expect(await coverageOf(daemon)).toEqual({ checked_at: null, ok: false, agents: [], gaps: [] });
  expect(await daemon.stop()).toBe(0);
});
