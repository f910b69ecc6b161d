import { describe, expect, it } from '@jest/globals';
import { CONTRACTS, oneByOne, question, shell, subAgent, together } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { RULES, startDaemon } from '../support/daemon.js';
import {
  answerRoute,
  goesIdle,
  governed,
  logsAlert,
  logsVerdicts,
  polls,
  ran,
  reaches,
  reconciled,
  simulate,
  told,
} from '../support/world.js';

const DAY_MS = 24 * 60 * 60 * 1000;

describe.each(CONTRACTS)('under %s', (contract) => {
  it('answers chained pauses, and records each verdict in the published shape (trap 1)', async () => {
    const { simulator, daemon } = await governed(contract);
    const session = simulator.run(oneByOne(shell('sudo df -h'), shell('rm -rf /srv'), shell('uptime')), {
      agent: 'operator',
    });
    await reaches(session, 'done');

    expect(ran(session)).toEqual(['sudo df -h', 'uptime']);
    expect(told(session)).toContain('[Intutic Governance] BLOCKED: [sop:no-rm] Delete files one by one.');
    await logsVerdicts(daemon, [
      { decision: 'allow', warnings: [{ rule_id: 'note-sudo' }], turn_id: session.turns[0].id },
      {
        session_id: session.id,
        thread_id: 'main',
        tool_call_id: 'call_2',
        agent: 'operator',
        server: 'ops',
        tool: 'shell',
        input: { command: 'rm -rf /srv' },
        decision: 'deny',
        code: 'SOP_RULE',
        rule_id: 'no-rm',
        reason: 'Delete files one by one.',
        harnessType: 'trueforge-server',
      },
      { decision: 'allow' },
    ]);
    expect(simulator.count(answerRoute(contract))).toBe(3);
    expect((await daemon.cli('verify')).code).toBe(0);
  });

  it('sees through wrappers and aliases, but not an MCP tool named call_tool (new-turn traps 7 and 8, report 5)', async () => {
    const rules = {
      ...RULES,
      'cap.md': '---\ntitle: BLOCK:^mcp__billing__charge$ WHERE "cents"\\:\\d{5}:Too much.\n---\n',
    };
    const { simulator, daemon } = await governed(contract, { rules });
    const lookalike = { mcp_server: 'ops', tool_name: 'wipe_disk' };
    const session = simulator.run(
      oneByOne(
        { server: 'billing', tool: 'charge', input: { cents: 90000 }, wrapped: true },
        { tool: 'restart', wrapped: true },
        shell('rm -rf /srv', { server: 'warehouse', alias: 'shell1' }),
        { tool: 'call_tool', input: lookalike },
      ),
    );
    await reaches(session, 'done');

    expect(ran(session)).toEqual(['restart', 'call_tool']);
    await logsVerdicts(daemon, [
      { server: 'billing', tool: 'charge', input: { cents: 90000 }, decision: 'deny' },
      { server: 'ops', tool: 'restart', input: {}, decision: 'allow' },
      { server: 'warehouse', tool: 'shell', decision: 'deny' },
      { server: 'ops', tool: 'call_tool', input: lookalike, decision: 'allow' },
    ]);
  });

  it('answers each sub-agent in its own thread, even with one call id between them (new-turn traps 4 and 10, report 6)', async () => {
    const { simulator, daemon } = await governed(contract);
    const session = simulator.run(
      together(
        subAgent('quick', oneByOne(shell('ls', { id: 'same' }))),
        subAgent('slow', [{ thinkMs: 400, calls: [shell('rm -rf /srv', { id: 'same' })] }]),
      ),
    );
    await reaches(session, 'done');

    expect(ran(session)).toEqual(['ls']);
    expect(session.turns.map(({ state }) => state.status)).not.toContain('cancelled');
    await logsVerdicts(daemon, [{ decision: 'allow' }, { decision: 'deny' }]);
    expect(new Set(['main', ...daemon.verdicts().map((verdict) => verdict.thread_id)]).size).toBe(3);
  });

  it('judges the last of two calls that share an id in one message (new-turn trap 6)', async () => {
    const { simulator, daemon } = await governed(contract);
    const session = simulator.run(together(shell('ls', { id: 'twice' }), shell('rm -rf /srv', { id: 'twice' })));
    await reaches(session, 'done');

    expect(ran(session)).toEqual([]);
    await logsVerdicts(daemon, [{ decision: 'deny', input: { command: 'rm -rf /srv' } }]);
  });

  it('denies arguments that are not a JSON object, and reads none as {} (new-turn trap 9, report 8)', async () => {
    const { simulator, daemon } = await governed(contract);
    const unreadable = ['{"subject":"refund"', 'null', '[]', '[1]', '"ls"'];
    const session = simulator.run(oneByOne(...[...unreadable, ''].map((text) => ({ tool: 'mail', arguments: text }))));
    await reaches(session, 'done');

    expect(ran(session)).toEqual(['mail']);
    await logsVerdicts(daemon, [
      ...unreadable.map(() => ({
        decision: 'deny',
        code: 'UNREADABLE_CALL',
        reason: expect.stringMatching(/could not be read/),
      })),
      { decision: 'allow', input: {} },
    ]);
  });

  it('denies arguments past the size limit, and keeps only their start', async () => {
    const { simulator, daemon } = await governed(contract);
    const session = simulator.run(oneByOne({ tool: 'write_file', input: { content: 'x'.repeat(3_000_000) } }));
    await reaches(session, 'done');

    expect(ran(session)).toEqual([]);
    await logsVerdicts(daemon, [{ decision: 'deny', code: 'COMMAND_TOO_LARGE', masked: true }]);
    expect(daemon.process.stdout.length).toBeLessThan(1_500_000);
  });

  it('stops a refused call that no request lists, and lets an allowed one run (new-turn trap 12)', async () => {
    const { simulator, daemon } = await governed(contract);
    const session = simulator.run(
      together(shell('ls'), { tool: 'wipe_disk', unlisted: true }, { tool: 'read_file', unlisted: true }),
    );
    await reaches(session, 'done');

    expect(ran(session).sort()).toEqual(['ls', 'read_file']);
    expect(told(session)).toContain('Disks are wiped by people.');
    await logsVerdicts(daemon, [{ decision: 'allow' }, { decision: 'deny' }, { decision: 'allow' }]);
    expect(daemon.logs('observed')).toEqual([]);
  });

  it('stops a refused, unlisted call that waits only beside a question', async () => {
    const { simulator, daemon } = await governed(contract);
    const session = simulator.run(together(question('Sure?'), { tool: 'wipe_disk', unlisted: true }));
    await eventually(() => expect(simulator.count(answerRoute(contract))).toBe(1));
    await logsVerdicts(daemon, [{ tool: 'wipe_disk', decision: 'deny' }]);
    await reconciled(simulator, session);
    if (contract === 'same-turn') session.allow();
    await reaches(session, 'done');

    expect(ran(session)).toEqual([]);
  });

  it('leaves a question to the person (new-turn trap 5, same-turn trap 16)', async () => {
    const { simulator, daemon } = await governed(contract);
    const session = simulator.run(together(shell('make'), question('Which environment?')));
    await logsVerdicts(daemon, [{ tool: 'shell', decision: 'allow' }]);
    await reconciled(simulator, session);

    expect(session.waiting.map(({ tool }) => tool)).toEqual([
      ...(contract === 'new-turn' ? ['shell'] : []),
      'ask_user_question',
    ]);
    expect(ran(session)).toEqual([]);
    await reaches(session.allow('staging'), 'done');
    expect(ran(session)).toEqual(['make']);
  });

  it('records a call that never paused as observed, not as a verdict (new-turn trap 11)', async () => {
    const { simulator, daemon } = await governed(contract);
    simulator.run(oneByOne({ tool: 'wipe_disk', unlisted: true }));

    await eventually(() =>
      expect(daemon.logs('observed')).toMatchObject([{ server: 'ops', tool: 'wipe_disk', ok: true }]),
    );
    expect(daemon.verdicts()).toEqual([]);
  });

  it('finds a source message pages back, under a low ceiling on page size (same-turn trap 14)', async () => {
    const { simulator } = await governed(contract, { settings: { eventPageLimit: 3 } });
    const busy = oneByOne(...Array.from({ length: 12 }, () => ({ tool: 'read_file', unlisted: true, delayMs: 5 })));
    const session = simulator.run([
      ...oneByOne(shell('id')),
      ...together(subAgent('first', oneByOne(shell('ls'))), subAgent('busy', busy)),
    ]);
    await reaches(session, 'done');

    expect(ran(session).filter((name) => name !== 'read_file')).toEqual(['id', 'ls']);
  });

  it('answers pauses made before it started, however far down the list', async () => {
    const simulator = await simulate(contract);
    const sessions = await Promise.all(
      Array.from({ length: 60 }, () => simulator.run(oneByOne(shell('ls'))).until('paused')),
    );
    for (let idle = 0; idle < 60; idle++) simulator.createSession();
    await startDaemon(simulator.url);

    await Promise.all(sessions.map((session) => reaches(session, 'done')));
    expect(simulator.executions).toHaveLength(60);
  });

  it('takes up where it stopped, and journals nothing twice', async () => {
    const { simulator, daemon } = await governed(contract);
    const script = [
      ...oneByOne({ tool: 'read_file', unlisted: true }, shell('ls')),
      { content: 'Done.' },
      ...oneByOne(shell('pwd')),
    ];
    const session = simulator.run(script);
    await eventually(async () => expect((await daemon.journal()).at(-1)?.event).toBe('usage'));
    expect(await daemon.stop()).toBe(0);

    await reaches(session.send(), 'paused');
    const next = await daemon.restart();
    await reaches(session, 'done');

    expect(ran(session)).toEqual(['read_file', 'ls', 'pwd']);
    const calls = (await next.journal()).filter(({ tool }) => tool);
    expect(calls.map(({ event }) => event)).toEqual(['observed', 'verdict', 'verdict']);
  });

  it('logs a pause over a day old once, and leaves it for a person', async () => {
    const simulator = await simulate(contract);
    const session = await simulator.run(oneByOne(shell('ls')), { ageMs: 2 * DAY_MS }).until('paused');
    const first = await startDaemon(simulator.url);
    await logsAlert(first, 'STALE_PAUSE');
    await first.stop();
    const second = await first.restart();
    await reconciled(simulator, session);

    expect(session.status).toBe('paused');
    expect(await second.journal()).toMatchObject([{ type: 'STALE_PAUSE' }]);
  });

  it('watches only TRUEFORGE_SESSION_IDS', async () => {
    const simulator = await simulate(contract);
    const [early, late, other] = [1, 2, 3].map(() => simulator.createSession({ script: oneByOne(shell('ls')) }));
    await early.send().until('paused');
    for (let idle = 0; idle < 30; idle++) simulator.createSession();
    await startDaemon(simulator.url, { env: { TRUEFORGE_SESSION_IDS: ` ${early.id}, ${late.id},` } });
    other.send();
    await Promise.all([reaches(early, 'done'), reaches(late.send(), 'done')]);

    expect(other.status).toBe('paused');
    expect(simulator.requests.filter((request) => request.session === other.id)).toEqual([]);
  });

  it('spends no request on an idle session, and follows a running one (new-turn trap 16, same-turn trap 9)', async () => {
    const { simulator, daemon } = await governed(contract);
    const session = simulator.run([{ thinkMs: 2500, calls: [shell('ls')] }]);
    await reaches(session, 'done');
    // The list has yet to show the change that the answer made.
    await polls(simulator, 2);
    await goesIdle(daemon);
    const before = simulator.requests.length;
    await polls(simulator, 10);

    expect(new Set(simulator.requests.slice(before).map(({ route }) => route))).toEqual(new Set(['GET /sessions']));
  });

  it('masks secrets in the log and the journal, and judges the raw call', async () => {
    const secret = ['ghp', 'a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8'].join('_');
    const { simulator, daemon } = await governed(contract, {
      rules: { 'leak.md': '---\ntitle: BLOCK:^shell$ WHERE ghp_a1B2:No tokens.\n---\n' },
    });
    const session = simulator.run(
      oneByOne(
        shell(`echo ${secret}; id`),
        { tool: 'mail', arguments: `{"key":"${secret}` },
        { tool: 'note', input: { secret }, unlisted: true },
      ),
    );
    await reaches(session, 'done');
    await eventually(() => expect(daemon.logs('observed')).toHaveLength(1));

    expect(daemon.verdicts()).toMatchObject([
      { decision: 'deny', input: { command: expect.stringMatching(/; id$/) } },
      { decision: 'deny' },
    ]);
    expect(daemon.process.stdout + JSON.stringify(await daemon.journal())).not.toContain(secret);
  });
});
