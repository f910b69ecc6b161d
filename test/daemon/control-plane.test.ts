import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { CONTRACTS, oneByOne, shell, together } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import {
  answerRoute,
  governed,
  logsVerdicts,
  ran,
  reaches,
  readiness,
  reconciled,
  standIn,
  told,
} from '../support/world.js';

const rules = [{ id: 'no-kubectl', toolPattern: '^shell$', argPattern: 'kubectl', action: 'block', reason: 'Use CI.' }];
const refusing =
  (word) =>
  ({ toolInput }) => ({ allowed: !toolInput.command.includes(word), reason: `No ${word}.` });

const beside = (controlPlane, contract, { env, ...options } = {}) =>
  governed(contract, { ...options, local: false, env: { ...controlPlane.env, ...env } });

/** Each event that the control plane accepted, by its kind and tool. */
const eventsOf = ({ events }) => events.map(({ event, toolName }) => `${event} ${toolName.split('__').at(-1)}`);

it('keeps the baseline, less what baseline_off names', async () => {
  const off = { 'off.md': '---\nbaseline_off: baseline-drop-database\n---\n' };
  const { simulator, daemon } = await beside(await standIn(), 'new-turn', { rules: off });
  const session = simulator.run(oneByOne(shell('rm -rf /'), shell('psql -c "DROP DATABASE app"')));
  await reaches(session, 'done');

  expect(ran(session)).toEqual(['psql -c "DROP DATABASE app"']);
  await logsVerdicts(daemon, [{ decision: 'deny', rule_id: 'baseline-wipe-root' }, { decision: 'allow' }]);
});

it('judges nothing before the first rules load, then adds local rules, and keeps both through an outage', async () => {
  const controlPlane = await standIn({ rules });
  controlPlane.fail('rules', '502');
  const { simulator, daemon } = await beside(controlPlane, 'new-turn', { ready: false });
  const calls = together(shell('kubectl apply'), shell('rm -rf /srv'), shell('ls'));
  const session = await simulator.run(calls).until('paused');
  await eventually(() => expect(controlPlane.requests.length).toBeGreaterThan(2));
  expect(await readiness(daemon)).toMatch(/^503 .*rules have not loaded/);
  expect([daemon.verdicts(), controlPlane.gateCalls, session.status]).toEqual([[], [], 'paused']);

  controlPlane.recover();
  await reaches(session, 'done');
  await logsVerdicts(daemon, [{ rule_id: 'no-kubectl' }, { rule_id: 'no-rm' }, { decision: 'allow' }]);
  expect(controlPlane.gateCalls).toMatchObject([
    {
      toolName: 'mcp__ops__shell',
      toolInput: { command: 'ls' },
      sessionId: session.id,
      harnessType: 'trueforge-server',
    },
  ]);

  // A local edit builds a new rule set, which must still hold the control plane's last good one.
  controlPlane.fail('rules', '502');
  writeFileSync(join(daemon.sops, 'no-rm.md'), '---\ndeny_commands: ls\n---\n');
  await eventually(() => expect(daemon.logs('rules_loaded').length).toBeGreaterThan(1));
  expect(ran(await simulator.run(calls).until('done'))).toEqual(['rm -rf /srv']);
  expect(await readiness(daemon)).toMatch(/^200/);
});

it('never asks the hook gate when BRIDGE_HOOK_GATE is false, and still syncs rules and reports blocks', async () => {
  const controlPlane = await standIn({ rules, hookGate: () => ({ allowed: false }) });
  const { simulator } = await beside(controlPlane, 'new-turn', { env: { BRIDGE_HOOK_GATE: 'false' } });
  const session = await simulator.run(together(shell('kubectl apply'), shell('ls'))).until('done');
  await eventually(() => expect(eventsOf(controlPlane)).toEqual(['tool_blocked shell']));
  expect([ran(session), controlPlane.gateCalls]).toEqual([['ls'], []]);
});

it('denies with the cause when the hook gate is sick, or a call cannot be resolved (report 12)', async () => {
  const controlPlane = await standIn();
  const { simulator, daemon } = await beside(controlPlane, 'new-turn', { env: { BRIDGE_GATE_DEADLINE_MS: '700' } });
  for (const [fault, cause] of [
    ['hang', 'did not answer within 700 ms'],
    ['502', 'HTTP 502'],
    ['empty', 'HTTP 200, no JSON'],
    ['html', 'HTTP 200, no JSON'],
    [{ status: 200, body: { allowed: 'true' } }, 'without a verdict'],
  ]) {
    controlPlane.fail('hook-gate', fault);
    const session = await simulator.run(oneByOne(shell('ls'))).until('done');
    expect([ran(session), told(session)]).toEqual([[], expect.stringMatching(`BLOCKED: .*no verdict.*${cause}`)]);
  }

  controlPlane.recover();
  const nameless = shell('pwd', { wrapped: true, arguments: '{"input":{"command":"pwd"}}' });
  const session = await simulator.run(together(nameless, shell('ls'))).until('done');
  expect([ran(session), controlPlane.gateCalls.length]).toEqual([['ls'], 1]);
  expect(told(session)).toMatch(/BLOCKED: .*names no mcp_server/);
  await eventually(() =>
    expect(daemon.verdicts().slice(5)).toMatchObject([{ code: 'UNREADABLE_CALL' }, { code: 'ALLOWED' }]),
  );
});

it('queues under a rate limit for longer than the deadline, and denies nothing for it', async () => {
  const controlPlane = await standIn({ rateLimit: { limit: 10, windowMs: 1000 } });
  const { simulator } = await beside(controlPlane, 'same-turn', { env: { BRIDGE_GATE_DEADLINE_MS: '1500' } });
  const sessions = Array.from({ length: 30 }, () => simulator.run(oneByOne(shell('ls'))));
  await Promise.all(sessions.map((session) => session.until('done')));

  expect(sessions.map(ran)).toEqual(sessions.map(() => ['ls']));
  expect(controlPlane.gateCalls).toHaveLength(30);
  // Without pacing, twenty would be turned away in the first second alone.
  expect(controlPlane.requests.filter(({ status }) => status === 429).length).toBeLessThan(10);
});

describe.each(CONTRACTS)('under %s, with a slow hook gate', (contract) => {
  it('pairs each verdict with its call when the first comes last (report 7)', async () => {
    const controlPlane = await standIn();
    const { simulator, daemon } = await beside(controlPlane, contract);
    controlPlane.hookGate = async (call) => {
      if (call.toolInput.command === 'ls') await eventually(() => expect(daemon.verdicts()).toHaveLength(1));
      return refusing('reboot')(call);
    };
    const session = await simulator.run(together(shell('ls'), shell('reboot'))).until('done');

    expect(ran(session)).toEqual(['ls']);
    expect(session.told.find(({ id }) => id === 'call_2').content).toContain('BLOCKED: No reboot.');
    await logsVerdicts(daemon, [
      { tool_call_id: 'call_2', code: 'HOOK_GATE' },
      { tool_call_id: 'call_1', decision: 'allow' },
    ]);
  });

  it('sends nothing if a person answers meanwhile', async () => {
    const controlPlane = await standIn();
    const { simulator, daemon } = await beside(controlPlane, contract);
    for (const [answer, executions] of [
      ['allow', ['deploy']],
      ['deny', []],
    ]) {
      const session = simulator.createSession({ script: oneByOne(shell('deploy')) });
      controlPlane.hookGate = () => (session[answer](), { allowed: true, delayMs: 300 });
      await reaches(session.send(), 'done');
      await eventually(() => expect(daemon.verdicts().at(-1)).toMatchObject({ session_id: session.id }));
      await reconciled(simulator, session);
      expect([simulator.count(answerRoute(contract)), ran(session)]).toEqual([0, executions]);
    }
    const finished = (await daemon.journal()).filter(({ event }) => event === 'finished');
    expect(finished).toMatchObject([{ ran: true }, { ran: false }]);
  });
});

describe('hook events', () => {
  const calls = oneByOne({ tool: 'wipe_disk' }, shell('reboot'), shell('sudo ls'), shell('pwd'));
  const reported = ['tool_blocked wipe_disk', 'tool_blocked shell', 'tool_flagged shell'];

  it('outlast an outage, a lost reply and SIGKILL, and no block is counted twice', async () => {
    const controlPlane = await standIn({ hookGate: refusing('reboot') });
    controlPlane.fail('hook-events', '502');
    const { simulator, daemon } = await beside(controlPlane, 'new-turn');
    await reaches(simulator.run(calls), 'done');
    await eventually(() => expect(daemon.logs('problem')).toHaveLength(1));
    await daemon.stop('SIGKILL');

    controlPlane.fail('hook-events', 'lost-reply');
    const second = await daemon.restart();
    await eventually(() => expect(eventsOf(controlPlane)).toEqual(reported));
    await second.stop('SIGKILL');

    controlPlane.recover();
    await daemon.restart();
    await eventually(() =>
      expect(controlPlane.requests).toContainEqual(expect.objectContaining({ route: 'hook-events', status: 200 })),
    );
    expect([eventsOf(controlPlane), controlPlane.incidents.length]).toEqual([reported, 2]);
  });

  it('are flushed on SIGTERM', async () => {
    const controlPlane = await standIn({ hookGate: refusing('reboot') });
    const { simulator, daemon } = await beside(controlPlane, 'same-turn');
    await simulator.run(calls).until('done');
    expect([await daemon.stop('SIGTERM'), eventsOf(controlPlane)]).toEqual([0, reported]);
  });
});
