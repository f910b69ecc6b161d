import { copyFileSync, mkdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { inProcess, newPath, runSql, storeWith, verdicts } from '../journal/store/support.js';
import { cli, eventually, jsonLines, scratch } from '../support/cli.js';
import { startDaemon } from '../support/daemon.js';
import { governed, readiness, simulate } from '../support/world.js';
import { ACCEPT, acceptLoss, isReady, reportsLoss, tryCall } from './support.js';

/** Commands on a store with no service. */
async function bare(events = verdicts(3)) {
  const store = await storeWith(events);
  const env = { BRIDGE_STORE: store, BRIDGE_PORT: '0', BRIDGE_PROXY_PORT: 'off', BRIDGE_GATEWAY_PORT: 'off' };
  return { store, cli: (...args) => cli(args, { env }) };
}

const halts = async (runner) => jsonLines((await runner.cli('halt', '--list', '--json')).stdout);

it('saves the verdicts of a deleted WAL, and obeys a halt that is given afterwards', async () => {
  const { simulator, daemon } = await governed('new-turn');
  expect(await tryCall(simulator)).toBe('ran');
  for (const suffix of ['-wal', '-shm']) rmSync(daemon.store + suffix);
  await reportsLoss(daemon, '-wal was deleted');
  await eventually(() => readFileSync(`${daemon.store}.checkpoint.loss`));
  expect(await daemon.cli('halt')).toMatchObject({ code: 0, stderr: expect.stringContaining(ACCEPT) });
  await daemon.stop('SIGKILL');

  const next = await daemon.restart({ ready: false });
  expect(await tryCall(simulator)).toContain(ACCEPT);
  expect(await acceptLoss(next)).toContain('Still halted, until "unhalt": everything.');
  await isReady(next);
  expect(await tryCall(simulator)).toContain('Halted by');
  const codes = (await next.journal()).filter(({ event }) => event === 'verdict').map(({ code }) => code);
  expect(codes).toEqual(['ALLOWED', 'HALTED', 'HALTED']);
});

it.each([
  ['a full disk', (store) => truncateSync(`${store}-shm`, 3)],
  ['a power cut', (store) => truncateSync(`${store}-wal`, statSync(`${store}-wal`).size - 1)],
])('opens a store whose index %s has left out of step with its WAL', async (_, damage) => {
  const store = newPath();
  const appendAndDie = `await (await openJournal(path, { create: true })).append([event]); process.kill(process.pid, 9);`;
  await inProcess(store, appendAndDie).exited;
  damage(store);
  expect(await cli(['verify'], { env: { BRIDGE_STORE: store } })).toMatchObject({ code: 0, stderr: '' });
});

it('notices a backup that is copied over the file in use', async () => {
  const { simulator, daemon } = await governed('new-turn');
  const backup = join(daemon.cwd, 'backup.db');
  runSql(daemon.store, 'pragma busy_timeout = 10000; pragma wal_checkpoint(truncate)');
  copyFileSync(daemon.store, backup);
  await daemon.api('/halt', { json: {} });
  expect(await tryCall(simulator)).toContain('Halted');
  runSql(daemon.store, 'pragma busy_timeout = 10000; pragma wal_checkpoint(truncate)');
  copyFileSync(backup, daemon.store);
  await reportsLoss(daemon);
});

it('misses ordinary verdicts too, with no halt among them, and halts nothing for those', async () => {
  const { simulator, daemon } = await governed('new-turn');
  await tryCall(simulator);
  await eventually(() => expect(daemon.logs('checkpoint')).not.toEqual([]));
  await daemon.stop('SIGKILL');
  runSql(daemon.store, 'delete from entries');
  const next = await daemon.restart({ ready: false });
  await reportsLoss(next, 'The journal has lost entries');
  expect(await (await next.get('/metrics')).text()).toMatch(/^bridge_journal_lost 1$/m);
  expect(await next.cli('unhalt')).toMatchObject({ code: 1 });
  expect(await acceptLoss(next)).toContain('Nothing is halted.');
  await isReady(next);
  expect(await tryCall(simulator)).toBe('ran');
});

it.each([
  ['a short journal, before it starts', 10],
  ['a long journal, soon after it starts', 1500],
])('finds an altered entry in %s', async (_, length) => {
  const simulator = await simulate('new-turn');
  const { store, cli: onStore } = await bare(verdicts(length));
  await onStore('halt', '--session', 'other');
  runSql(store, `update entries set decision = 'deny' where seq = 2`);
  const daemon = await startDaemon(simulator.url, { env: { BRIDGE_STORE: store }, ready: false });
  if (length === 10) expect(await readiness(daemon)).toContain(ACCEPT);
  await eventually(() => reportsLoss(daemon, 'Entry 2 was altered.'), 40_000);
  expect(await tryCall(simulator)).toContain(ACCEPT);

  await acceptLoss(daemon);
  await daemon.stop();
  await daemon.restart({ ready: true });
  expect(await tryCall(simulator)).toBe('ran');
  expect(await daemon.cli('verify')).toMatchObject({ code: 1, stdout: expect.stringContaining('has been accepted') });
});

it('revokes a key again that a restore has brought back, even after the store was emptied first', async () => {
  const runner = await bare();
  await runner.cli('keys', 'create', 'ana', '--role', 'approve');
  const backup = join(scratch(), 'backup.db');
  copyFileSync(runner.store, backup);
  await runner.cli('keys', 'revoke', 'ana');
  writeFileSync(runner.store, '');
  await acceptLoss(runner);
  copyFileSync(backup, runner.store);
  await acceptLoss(runner);
  const events = jsonLines((await runner.cli('log', '--all', '--json')).stdout);
  expect(events).toContainEqual(expect.objectContaining({ event: 'key_revoked', name: 'ana' }));
});

it('halts everything if it cannot know what was halted', async () => {
  const runner = await bare();
  await runner.cli('halt', '--session', 's1');
  writeFileSync(`${runner.store}.checkpoint`, '{"checkpoint":');
  expect(await acceptLoss(runner)).toContain('Still halted, until "unhalt": session s1, everything.');
});

it('halts everything for an altered entry, if there is no checkpoint file to say what was halted', async () => {
  const runner = await bare();
  runSql(runner.store, `update entries set decision = 'deny' where seq = 2`);
  expect(await acceptLoss(runner)).toContain('Still halted, until "unhalt": everything.');
});

it('finds a second loss after the first was accepted', async () => {
  const runner = await bare(verdicts(30));
  await runner.cli('halt', '--session', 's1');
  for (const left of [10, 5]) {
    runSql(runner.store, `delete from entries where seq > ${left}`);
    expect(JSON.parse((await runner.cli('verify', '--json')).stdout)).toMatchObject({ problem: { kind: 'lost' } });
    await acceptLoss(runner);
    expect(await halts(runner)).toMatchObject([{ session_id: 's1', by: { name: 'trueforge-bridge' } }]);
  }
});

it('takes a missing checkpoint for no loss, and accepts none without a reason', async () => {
  const runner = await bare();
  await runner.cli('halt');
  rmSync(`${runner.store}.checkpoint`);
  expect(await runner.cli('verify')).toMatchObject({ code: 0 });
  expect((await runner.cli('verify', '--accept-loss', '--reason', 'x')).stdout).toContain('no loss to accept');
  for (const more of [[], ['--reason', ' ']]) {
    const refused = { code: 1, stderr: expect.stringContaining('needs --reason') };
    expect(await runner.cli('verify', '--accept-loss', ...more)).toMatchObject(refused);
  }
});

it('says what to do about a store that can no longer be opened', async () => {
  const runner = await bare();
  await runner.cli('halt');
  writeFileSync(runner.store, 'x'.repeat(5000));
  for (const command of [['verify'], ['halt'], ['serve', '--local']]) {
    expect(await runner.cli(...command)).toMatchObject({ code: 1, stderr: expect.stringContaining(ACCEPT) });
  }
});

it('is not ready while it cannot keep the checkpoint', async () => {
  const cwd = scratch({ folder: 'A file is in the way.' });
  const env = { BRIDGE_CHECKPOINT_FILE: join(cwd, 'folder/checkpoint') };
  const { simulator, daemon } = await governed('new-turn', { cwd, env });
  await tryCall(simulator);
  await eventually(async () => expect(await readiness(daemon)).toMatch(/^503.*Cannot write the checkpoint/));
  rmSync(join(cwd, 'folder'));
  mkdirSync(join(cwd, 'folder'));
  await isReady(daemon);
});
