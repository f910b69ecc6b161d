import { describe, expect, it } from '@jest/globals';
import { oneByOne, together } from '../../fixtures/simulator/index.js';
import { startDaemon } from '../support/daemon.js';
import { holdIds, logsCodes } from '../support/holds.js';
import { commandsRun } from './server-cases.js';
import { realTarget, useTarget } from './targets.js';
import { shell, unlisted } from './tools.js';

const rules = { 'ask.md': '---\ntitle: REQUIRE_APPROVAL:^shell$ WHERE bounce:A person picks the moment.\n---\n' };

const told = (session) => session.told.map(({ content }) => content).join('\n');

describe('holds on a real server', () => {
  const target = useTarget(realTarget);

  it('runs once a call that was held before a SIGKILL and approved after it, and not its denied sibling', async () => {
    const daemon = await startDaemon(target.url, { rules });
    const calls = ['bounce web', 'bounce db', 'ls'].map((command) => shell(command, { wrapped: true }));
    const session = await target.run(together(...calls));
    const [web, db] = await holdIds(daemon, session, 2);
    await daemon.stop('SIGKILL');
    expect(await daemon.cli('holds', 'approve', web)).toMatchObject({ code: 0 });
    const next = await daemon.restart();
    expect(await next.cli('holds', 'deny', db, '--reason', 'Not today.')).toMatchObject({ code: 0 });

    await session.ended();
    expect(commandsRun(target).sort()).toEqual(['bounce web', 'ls']);
    expect(told(session)).toContain('Not today.');
    expect(next.logs('alert')).toEqual([]);
  });

  it('denies a hold that times out', async () => {
    const daemon = await startDaemon(target.url, { rules, env: { BRIDGE_HOLD_TIMEOUT_MS: '1000' } });
    const session = await target.run(oneByOne(shell('bounce web'), shell('ls')));
    await session.ended();
    expect(commandsRun(target)).toEqual(['ls']);
    await logsCodes(daemon, session, ['HELD', 'HOLD_EXPIRED', 'ALLOWED']);
  });

  it('stops a held call, its unlisted sibling and the next call under a halt', async () => {
    const daemon = await startDaemon(target.url, { rules });
    const step = together(shell('bounce web'), unlisted('read_file', { path: 'notes.txt' }));
    const session = await target.run([...step, ...oneByOne(shell('ls'))]);
    await logsCodes(daemon, session, ['HELD', 'ALLOWED']);
    await daemon.cli('halt', '--session', session.id);

    await session.ended();
    expect(commandsRun(target)).toEqual([]);
    await logsCodes(daemon, session, ['HELD', 'ALLOWED', 'HALTED', 'HALTED', 'HALTED']);
  });
});
