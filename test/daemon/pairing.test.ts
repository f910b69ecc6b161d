import { dirname } from 'node:path';
import { expect, it } from '@jest/globals';
import { oneByOne, shell } from '../../fixtures/simulator/index.js';
import { verdictOn } from '../../src/core/records.js';
import { isCounted } from '../../src/journal/events.js';
import { eventually } from '../support/cli.js';
import { RULES } from '../support/daemon.js';
import { ask } from '../models/clients.js';
import { startProxy } from '../support/proxy.js';
import { ANA, logsCodes, openApprovals, publish } from '../support/holds.js';
import { call, JUDGEMENTS } from '../support/steps.js';
import { governed, ran, reaches, standIn } from '../support/world.js';

/** What a proxy records of a call that it has let through. */
const byProxy = ({ id, tool, input, server = null }, more) => ({
  ...verdictOn(call(id, { server, tool, input }), JUDGEMENTS.allow, {
    source: 'proxy',
    harness: 'generic',
    sessionId: 'unknown',
    agent: null,
    now: Date.now(),
  }),
  trace_id: `trace-${id}`,
  gate_decision_id: 'hgd_0',
  ...more,
});

it('asks nobody twice about a call that the proxy allowed, and still applies what only it can see', async () => {
  const controlPlane = await standIn();
  const rules = { ...RULES, 'ops.md': '---\ntitle: BLOCK:^mcp__ops__shell$ WHERE reboot:Not on ops.\n---\n' };
  const { simulator, daemon } = await governed('new-turn', { rules, local: false, env: controlPlane.env });
  const approved = { ...publish(), id: 'a', server: 'ops', wrapped: true };
  const [sudo, reboot] = [shell('sudo ls', { id: 'b' }), shell('reboot', { id: 'c' })];
  const unpaused = shell('pwd', { id: 'd', unlisted: true });

  const { store } = await openApprovals(daemon.store);
  await store.append([
    byProxy(approved, { code: 'HOLD_APPROVED', approver: ANA, reason: 'Approved by ana.' }),
    byProxy(sudo, { warnings: [{ rule_id: 'note-sudo', reason: 'It runs as root.' }] }),
    byProxy(reboot),
    byProxy(unpaused),
  ]);
  await daemon.api('/halts');
  const session = simulator.run(oneByOne(approved, sudo, reboot, unpaused));
  await reaches(session, 'done');

  expect(ran(session)).toEqual(['publish_site', 'sudo ls', 'pwd']);
  await logsCodes(daemon, session, ['HOLD_APPROVED', 'ALLOWED', 'SOP_RULE']);
  const verdicts = daemon.verdicts();
  expect(verdicts).toMatchObject([{ paired_with: 'trace-a', approver: ANA }, { paired_with: 'trace-b' }, {}]);
  expect(verdicts.map(isCounted)).toEqual([false, false, true]);
  expect(verdicts[1].warnings).toBeUndefined();
  // Only for this call did the hook gate not yet know the server.
  expect(controlPlane.gateCalls).toMatchObject([{ toolName: 'mcp__ops__shell' }]);
  await eventually(() => expect(daemon.logs('observed')).toMatchObject([{ paired_with: 'trace-d' }]));

  await daemon.stop('SIGKILL');
  const next = await daemon.restart();
  await logsCodes(next, simulator.run(oneByOne(approved)), ['HELD']);
});

it('asks nobody about a call that the proxy released when it came again', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const env = { BRIDGE_STORE: daemon.store, BRIDGE_PROXY_HOLD_WAIT_MS: '0' };
  const proxy = await startProxy({ cwd: dirname(daemon.store), env });
  proxy.upstream.play([{ calls: [{ name: 'publish_site', input: publish().input }] }]);
  const [id] = /hold_\w+/.exec((await ask(proxy, 'chat', 'whole')).text);
  await daemon.api(`/holds/${id}/approve`, { json: {} });
  const { calls, traceId } = await ask(proxy, 'chat', 'whole');
  await daemon.api('/halts');

  const session = simulator.run(oneByOne({ ...publish(), id: calls[0].id }));
  await logsCodes(daemon, session, ['HOLD_APPROVED']);
  expect(daemon.verdicts().at(-1).paired_with).toBe(traceId);
  await proxy.stop();
});
