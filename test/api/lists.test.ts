import { expect, it } from '@jest/globals';
import { oneByOne, shell } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { governed, logsVerdicts, reaches } from '../support/world.js';
import { scrape, showsMetrics } from './support.js';

const publish = { tool: 'publish_site', input: { site: 'docs' } };

it('lists, counts and measures what the daemon has decided', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const before = await scrape(daemon);
  const session = simulator.run(oneByOne(shell('sudo ls'), shell('rm -rf /srv'), publish), { agent: 'ops' });
  await logsVerdicts(daemon, [{ decision: 'allow' }, { decision: 'deny' }, { decision: 'hold' }]);
  await showsMetrics(daemon, { bridge_holds_open: 1, bridge_ready: 1, bridge_sessions_followed: 1 });
  const { hold_id } = daemon.verdicts()[2];
  await daemon.api(`/holds/${hold_id}/approve`, { json: { reason: 'Checked.' } });
  await reaches(session, 'done');
  await daemon.api('/halt', { json: { agent: 'other' } });
  await eventually(() => expect(daemon.logs('halt')).toMatchObject([{ agent: 'other', by: { name: 'operator' } }]));
  expect(daemon.logs('hold_decision')).toMatchObject([{ hold_id, approved: true, reason: 'Checked.' }]);

  const listed = async (query) => (await daemon.api(`/log?${query}`)).body.data.map(({ code, event }) => code ?? event);
  expect(await listed('')).toEqual(['HOLD_APPROVED', 'HELD', 'SOP_RULE', 'ALLOWED']);
  expect(await listed(`session=${session.id}&agent=ops&tool=shell&decision=allow`)).toEqual(['ALLOWED']);
  expect(await listed('q=RM%20-rf')).toEqual(['SOP_RULE']);
  expect(await listed('events=halt,hold_decision')).toEqual(['halt', 'hold_decision']);
  expect(await listed('events=all')).toContain('intent');
  expect([await listed('agent=other'), await listed('until=2020-01-01T00:00:00Z')]).toEqual([[], []]);
  const { next } = (await daemon.api('/log?limit=3')).body;
  expect(await listed(`before=${next}`)).toEqual(['ALLOWED']);

  for (const query of [
    'limit=0',
    'limit=1e3',
    'before=-1',
    'since=yesterday',
    'events=verdicts',
    'q=%00',
    'tool=a&tool=b',
  ]) {
    const { status, body } = await daemon.api(`/log?${query}`);
    expect([status, body.error.message.split(':')[0]]).toEqual([400, query.split('=')[0]]);
  }
  expect((await daemon.api('/stats?since=2999-01-01T00:00:00Z')).status).toBe(400);

  const stats = (await daemon.api('/stats')).body;
  const sum = (decision) => stats.data.reduce((total, step) => total + step[decision], 0);
  expect([stats.step_ms, sum('allow'), sum('deny'), sum('hold')]).toEqual([10_000, 2, 1, 1]);
  const rules = (await daemon.api('/rules')).body;
  expect(rules.policy_hash).toBe(daemon.verdicts()[0].policy_hash);
  expect(Object.fromEntries(rules.data.filter(({ baseline }) => !baseline).map(({ id, hits }) => [id, hits]))).toEqual({
    'no-rm': 1,
    'no-wipe': 0,
    'note-sudo': 1,
    'review-publish': 1,
  });

  await showsMetrics(daemon, {
    'bridge_verdicts_total{decision="allow"}': 2,
    'bridge_verdicts_total{decision="deny"}': 1,
    'bridge_verdicts_total{decision="hold"}': 1,
    'bridge_answers_total{outcome="accepted"}': 3,
    bridge_pause_wait_seconds_count: 2,
    bridge_holds_open: 0,
    bridge_halts: 1,
    bridge_rules: rules.data.length,
  });
  const after = await scrape(daemon);
  expect(after.bridge_gate_duration_seconds_count).toBeGreaterThanOrEqual(3);
  expect(after.bridge_journal_commit_seconds_count).toBeGreaterThanOrEqual(3);
  // Traffic adds no series, whatever its sessions and tools are called.
  expect(Object.keys(after)).toEqual(Object.keys(before));
});
