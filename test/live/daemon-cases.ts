import { expect, it } from '@jest/globals';
import { oneByOne, question, subAgent, together } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { RULES, startDaemon } from '../support/daemon.js';
import { allow, respond } from './api.js';
import { commandsRun } from './server-cases.js';
import { OPS, shell, slowShell, unlisted, WAREHOUSE } from './tools.js';

const BLOCKED = '[Intutic Governance] BLOCKED: ';

const rule = (title) => `---\ntitle: ${title}\n---\n`;
const rules = {
  ...RULES,
  'keep-rows.md': rule('BLOCK:^rows\\.delete$:Rows are kept.'),
  'no-vacuum.md': rule(`BLOCK:^mcp__${WAREHOUSE}__shell$ WHERE vacuum:The warehouse vacuums itself.`),
  'no-rogue.md': rule('BLOCK:^create_sub_agent$ WHERE rogue:That helper is not wanted.'),
  'review-reboot.md': rule('REQUIRE_APPROVAL:^shell$ WHERE bounce:A person picks the moment.'),
};

const toldOf = (session, id) => session.told.find((result) => result.id === id).content;

/** Stops the daemon, checks that it harmed no session and that its journal verifies, and returns the verdicts. */
async function conclude(daemon, sessions, alerts = []) {
  for (const session of sessions) {
    await session.ended();
    const turns = await session.turns();
    expect(turns.map(({ previous_turn_id, state }) => [previous_turn_id, state.status])).toEqual(
      turns.map((_, index) => [turns[index - 1]?.id ?? null, 'done']),
    );
  }
  expect(await daemon.stop()).toBe(0);
  expect(await daemon.cli('verify')).toMatchObject({ code: 0, stderr: '' });
  const journal = await daemon.journal();
  expect(journal.filter(({ event }) => event === 'alert')).toMatchObject(alerts);
  return journal.filter(({ event }) => event === 'verdict');
}

const summary = (verdicts) => verdicts.map(({ decision, tool, input }) => `${decision} ${input.command ?? tool}`);

export function casesOfTheDaemon(target) {
  async function govern(script) {
    const daemon = await startDaemon(target.url, { rules });
    const session = await target.run(script);
    return { session, verdicts: await conclude(daemon, [session]) };
  }

  it('allows a harmless call', async () => {
    const { session, verdicts } = await govern(oneByOne(shell('df -h')));
    expect(commandsRun(target)).toEqual(['df -h']);
    expect(verdicts).toMatchObject([
      { session_id: session.id, thread_id: 'main', tool_call_id: 'call_1', server: OPS, decision: 'allow' },
    ]);
  });

  it('denies a blocked call, and the model gets the reason', async () => {
    const { session, verdicts } = await govern(oneByOne(shell('rm -rf data')));
    expect(commandsRun(target)).toEqual([]);
    expect(summary(verdicts)).toEqual(['deny rm -rf data']);
    expect(toldOf(session, 'call_1')).toContain(BLOCKED);
    expect(toldOf(session, 'call_1')).toContain('Delete files one by one.');
  });

  it('gives each of several parallel calls its own answer', async () => {
    const { session, verdicts } = await govern(together(shell('ls'), shell('rm -rf data'), shell('pwd')));
    expect(commandsRun(target).sort()).toEqual(['ls', 'pwd']);
    expect(summary(verdicts).sort()).toEqual(['allow ls', 'allow pwd', 'deny rm -rf data']);
    expect(toldOf(session, 'call_2')).toContain(BLOCKED);
  });

  it('judges the call inside call_tool', async () => {
    const { verdicts } = await govern(
      oneByOne(shell('uptime', { wrapped: true }), shell('rm -rf data', { wrapped: true })),
    );
    expect(commandsRun(target)).toEqual(['uptime']);
    expect(verdicts).toMatchObject([
      { server: OPS, tool: 'shell', input: { command: 'uptime' }, decision: 'allow' },
      { server: OPS, tool: 'shell', input: { command: 'rm -rf data' }, decision: 'deny' },
    ]);
  });

  it('judges an alias by its true name and server', async () => {
    const second = { server: WAREHOUSE, alias: 'shell1' };
    const deleteRows = { server: WAREHOUSE, tool: 'rows.delete', alias: 'rows_delete', input: { table: 'users' } };
    const { verdicts } = await govern(
      oneByOne(shell('vacuum', second), deleteRows, shell('ls', second), shell('vacuum')),
    );
    expect(summary(verdicts)).toEqual(['deny vacuum', 'deny rows.delete', 'allow ls', 'allow vacuum']);
    expect(target.executions()).toMatchObject([{ server: WAREHOUSE }, { server: OPS }]);
  });

  it('answers sub-agents that pause at different times, under one call id', async () => {
    const { verdicts } = await govern(
      together(
        subAgent('quick', oneByOne(shell('ls', { id: 'same' }))),
        subAgent('slow', [{ thinkMs: 400, calls: [shell('rm -rf data', { id: 'same' })] }, { calls: [shell('pwd')] }]),
      ),
    );
    expect(commandsRun(target).sort()).toEqual(['ls', 'pwd']);
    expect(summary(verdicts).sort()).toEqual(['allow ls', 'allow pwd', 'deny rm -rf data']);
    expect(new Set(['main', ...verdicts.map(({ thread_id }) => thread_id)]).size).toBe(3);
  });

  it('follows a chain of pauses', async () => {
    const commands = Array.from({ length: 30 }, (_, index) => (index % 3 === 1 ? `rm -rf d${index}` : `echo ${index}`));
    const { verdicts } = await govern(oneByOne(...commands.map((command) => shell(command))));
    expect(commandsRun(target)).toEqual(commands.filter((command) => command.startsWith('echo')));
    expect(verdicts.map(({ input }) => input.command)).toEqual(commands);
  });

  it('stops a blocked sibling that TrueForge did not list, and lets a harmless one run', async () => {
    const { session, verdicts } = await govern(
      together(shell('ls'), unlisted('wipe_disk', { disk: 'sda' }), unlisted('read_file', { path: 'notes.txt' })),
    );
    expect(commandsRun(target).sort()).toEqual(['ls', 'read_file']);
    expect(summary(verdicts).sort()).toEqual(['allow ls', 'allow read_file', 'deny wipe_disk']);
    expect(toldOf(session, 'call_2')).toContain('Disks are wiped by people.');
  });

  it('stops a blocked built-in sibling', async () => {
    const { session, verdicts } = await govern(together(shell('ls'), subAgent('rogue', oneByOne(shell('pwd')))));
    expect(commandsRun(target)).toEqual(['ls']);
    expect(await session.events('thread.created')).toEqual([]);
    expect(summary(verdicts).sort()).toEqual(['allow ls', 'deny create_sub_agent']);
    expect(toldOf(session, 'call_2')).toContain('That helper is not wanted.');
  });

  it('denies a blocked call beside a question, and makes up no reply', async () => {
    const daemon = await startDaemon(target.url, { rules });
    const session = await target.run(together(shell('rm -rf data'), question('Which host?')));
    await eventually(() => expect(daemon.verdicts()).toHaveLength(1));
    const [first] = await session.turns();
    const answersInPlace = first.state.status === 'paused' || (await session.events('turn.update')).length > 0;
    if (answersInPlace) {
      await eventually(async () => expect(await session.events('user.tool_approval')).toHaveLength(1));
      await session.postEvents(first, [respond('call_2', 'web-1')]);
    }
    expect(summary(await conclude(daemon, [session]))).toEqual(['deny rm -rf data']);
    expect(commandsRun(target)).toEqual([]);
    expect(toldOf(session, 'call_2')).toContain(answersInPlace ? 'web-1' : 'not from a person');
  });

  it('leaves a held call to a person, records the answer, and carries on', async () => {
    const daemon = await startDaemon(target.url, { rules });
    const session = await target.run(oneByOne(shell('bounce web'), shell('ls')));
    await eventually(() => expect(summary(daemon.verdicts())).toEqual(['hold bounce web']));
    const pause = await session.paused();
    expect(commandsRun(target)).toEqual([]);

    expect((await session.answer(pause, [allow('call_1')])).error).toBeUndefined();
    const verdicts = await conclude(daemon, [session], [{ type: 'VERDICT_OVERRIDDEN', held: true }]);
    expect(commandsRun(target)).toEqual(['bounce web', 'ls']);
    expect(summary(verdicts)).toEqual(['hold bounce web', 'allow bounce web', 'allow ls']);
    expect(verdicts[1]).toMatchObject({ settled_by: 'person', hold_id: verdicts[0].hold_id });
  });

  it('answers a pause that was made before it started', async () => {
    const session = await target.run(together(shell('ls'), shell('rm -rf data')));
    await session.paused();
    const verdicts = await conclude(await startDaemon(target.url, { rules }), [session]);
    expect(commandsRun(target)).toEqual(['ls']);
    expect(summary(verdicts).sort()).toEqual(['allow ls', 'deny rm -rf data']);
  });

  it('runs each allowed call once and no denied call when it is killed in mid-flight', async () => {
    const scripts = ['a', 'b', 'c', 'd'].map((name) =>
      Array.from({ length: 20 }, (_, step) =>
        slowShell(`${step % 4 === 3 ? 'rm -rf' : 'echo'} ${name}${step}`, step * 5),
      ),
    );
    let daemon = await startDaemon(target.url, { rules });
    const sessions = await Promise.all(scripts.map((calls) => target.run(oneByOne(...calls))));
    const commands = scripts.flat().map(({ input }) => input.command);
    const allowed = commands.filter((command) => command.startsWith('echo'));

    for (let kills = 0; kills < 3; kills++) {
      await eventually(() => expect(daemon.verdicts().length).toBeGreaterThan(2));
      expect(await daemon.stop('SIGKILL')).toBe('SIGKILL');
      expect(commandsRun(target).length).toBeLessThan(allowed.length);
      daemon = await daemon.restart();
    }

    // Eighty turns can take a busy server a while, and polling it would only slow it down.
    await eventually(() => expect(commandsRun(target).length).toBeGreaterThanOrEqual(allowed.length), 90_000);
    const verdicts = await conclude(daemon, sessions);
    expect(commandsRun(target).sort()).toEqual(allowed.sort());
    expect(verdicts.map(({ input }) => input.command).sort()).toEqual(commands.sort());
  }, 180_000);
}
