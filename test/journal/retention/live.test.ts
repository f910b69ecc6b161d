import { copyFileSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { history } from '../../../bench/support/large-journal.js';
import { oneByOne, shell } from '../../../fixtures/simulator/index.js';
import { cli, eventually, jsonLines, ROOT, scratch } from '../../support/cli.js';
import { RULES } from '../../support/daemon.js';
import { holdIds, publish } from '../../support/holds.js';
import { governed, ran, reaches, reconciled, told } from '../../support/world.js';
import { inProcess } from '../store/support.js';
import { filesHolding } from './support.js';

const NAME = 'Ada Zebulon';
const ERASE = ['erase', '--text', NAME, '--reason', 'She asked.'];
const PAGES = ['/log?events=all', '/holds', '/halts', '/v1/incidents', '/spend'];
const shown = async (daemon) => JSON.stringify(await Promise.all(PAGES.map((path) => daemon.api(path))));

/** Runs SQL in another process, since closing a file here would drop this one's locks. */
const onStore = (path, code) =>
  inProcess(path, `const store = await openJournal(path, { create: true }); ${code}; await store.close();`).exited;

it('erases beside a live daemon: from its files, its API and its holds, after showing what and asking', async () => {
  const { simulator, daemon } = await governed('new-turn');
  await reaches(simulator.run(oneByOne(...Array(6).fill(shell(`rm -rf "${NAME}"`)), shell('ls'))), 'done');
  const waiting = simulator.run(oneByOne(publish(NAME)));
  await holdIds(daemon, waiting);
  await daemon.cli('halt', '--session', 'other', '--reason', `For ${NAME}.`);
  const { head } = JSON.parse((await daemon.cli('verify', '--json')).stdout);

  expect(await daemon.cli(...ERASE)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/7 verdict[^]*rm -rf[^]*denies 1 open hold/),
    stderr: expect.stringContaining('Nothing was erased'),
  });
  expect(await shown(daemon)).toContain(NAME);
  expect(filesHolding(daemon.store, NAME)).not.toEqual([]);

  expect(await cli(ERASE, { cwd: daemon.cwd, env: daemon.env, stdin: 'yes\n' })).toMatchObject({ code: 0 });
  expect(filesHolding(daemon.store, NAME)).toEqual([]);
  await eventually(async () => expect(await shown(daemon)).not.toContain(NAME));
  await reaches(waiting, 'done');
  expect([ran(waiting), told(waiting)]).toEqual([[], expect.stringContaining('was erased')]);

  await reaches(simulator.run(oneByOne(shell('ls'))), 'done');
  expect([await daemon.stop(), daemon.logs('problem'), filesHolding(daemon.store, NAME)]).toEqual([0, [], []]);
  expect(await daemon.cli('verify', '--head', head)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Erased: '),
  });
});

it('archives beside a live daemon, whose holds and limits go on, and tells a reader that is behind', async () => {
  const rules = { ...RULES, 'few.md': '---\nmax_calls: shell <= 2\n---\n' };
  const { simulator, daemon } = await governed('new-turn', { rules });
  const session = simulator.run(oneByOne(shell('echo first'), shell('echo second'), publish(), shell('echo third')));
  const [id] = await holdIds(daemon, session);
  const { head } = JSON.parse((await daemon.cli('verify', '--json')).stdout);
  const file = join(daemon.cwd, 'old.jsonl');
  const { last } = JSON.parse((await daemon.cli('archive', '--before', '2099-01-01', file, '--json')).stdout);
  expect([(await daemon.cli('log')).stdout, statSync(file).mode & 0o777]).toEqual(['', 0o600]);
  expect(await daemon.api('/verdicts?after=2')).toMatchObject({ status: 410 });
  expect(JSON.stringify((await daemon.api('/verdicts?after=2')).body)).toContain(`connect again after ${last}`);
  expect([await daemon.stop(), daemon.logs('problem')]).toEqual([0, []]);

  const next = await daemon.restart();
  await reconciled(simulator, session);
  expect(await next.cli('holds', 'approve', id)).toMatchObject({ code: 0 });
  await reaches(session, 'done');
  expect(ran(session)).toEqual(['echo first', 'echo second', 'publish_site']);
  expect([next.logs('observed'), next.logs('alert')]).toEqual([[], []]);
  expect((await next.cli('verify', '--head', head)).stdout).toContain('with --archive');
  expect(await next.cli('verify', '--head', head, '--archive', file)).toMatchObject({ code: 0 });
  expect(await next.cli('verify', '--file', file)).toMatchObject({ code: 0 });
  expect((await next.cli('archive', '--before', '2099-01-01', file)).stderr).toContain('it exists');
});

it('archives on a schedule, and gives the space back', async () => {
  const cwd = scratch();
  const path = join(cwd, 'bridge.db');
  const old = `(await import(${JSON.stringify(join(ROOT, 'dist/bench/support/large-journal.js'))})).history({ entries: 8000 })`;
  await onStore(path, `await store.append([...${old}])`);
  const size = statSync(path).size;
  const { daemon } = await governed('new-turn', { cwd, env: { BRIDGE_RETENTION: '2d' } });
  await eventually(() => expect(daemon.logs('archived')).toMatchObject([{ first: 1, shrunk: true }]), 60_000);
  expect(statSync(path).size).toBeLessThan(size / 2);
  const [{ file, entries }] = daemon.logs('archived');
  expect(entries).toBeGreaterThan([...history({ entries: 8000 })].length * 0.9);
  expect(readdirSync(`${path}.archives`)).toHaveLength(1);
  expect(await daemon.cli('verify', '--archive', file)).toMatchObject({ code: 0 });
});

it('erases and archives a store of format 1, with what it had left in its free pages', async () => {
  const cwd = scratch();
  const env = { BRIDGE_STORE: join(cwd, 'bridge.db') };
  const run = (...args) => cli(args, { cwd, env });
  const sample = join(ROOT, 'fixtures/stores/format-1');
  copyFileSync(`${sample}.sqlite`, env.BRIDGE_STORE);
  const { head } = jsonLines(readFileSync(`${sample}.jsonl`, 'utf8')).pop();
  // The ballast makes it too large to be rewritten whole.
  const litter = `create table ballast (x); insert into ballast values (zeroblob(34000000));
    create table litter (x); insert into litter values (replace(hex(zeroblob(9000)), '0', 'echo é')); drop table litter;
    insert into snapshots values ('a', 0, '', '"echo é"'), ('b', 0, '', '1'); delete from snapshots where name = 'a';
    pragma wal_checkpoint(truncate)`;
  const libsql = JSON.stringify(join(ROOT, 'node_modules/libsql/index.js'));
  await inProcess(env.BRIDGE_STORE, `new (await import(${libsql})).default(path).exec(${JSON.stringify(litter)})`)
    .exited;

  expect(await run('erase', '--text', 'echo é', '--reason', 'Asked.', '--yes')).toMatchObject({ code: 0 });
  expect(filesHolding(env.BRIDGE_STORE, 'echo é')).toEqual([]);
  expect(await run('verify', '--head', head)).toMatchObject({ code: 0 });
  expect((await run('archive', '--before', '2099-01-01', 'old.jsonl')).stdout).toContain('--compact');
  expect(await run('verify', '--head', head, '--archive', 'old.jsonl')).toMatchObject({ code: 0 });
});

it('judges an argument that a rule file says never to store, and keeps it nowhere', async () => {
  const private_ = '---\nnever_store: publish_site.site, *.command\ndeny_paths: /home/**\n---\n';
  const { simulator, daemon } = await governed('new-turn', { rules: { ...RULES, 'private.md': private_ } });
  const session = simulator.run(oneByOne(shell('cat /home/zebulon/cv'), publish('zebulon.example')));
  const [id] = await holdIds(daemon, session);
  await daemon.cli('holds', 'approve', id);
  await reaches(session, 'done');
  expect(ran(session)).toEqual(['publish_site']);
  expect(daemon.verdicts()[0]).toMatchObject({
    decision: 'deny',
    input: { command: '[NOT STORED]' },
    keyed_hash: true,
  });
  expect(filesHolding(daemon.store, 'zebulon')).toEqual([]);
  expect(daemon.process.stdout).not.toContain('zebulon');
});

it.each([
  [['--reason', 'x'], 'Say what to erase'],
  [['--text', 'ab', '--reason', 'x'], 'at least 3 characters'],
  [['--user', ' ', '--reason', 'x'], '--user is empty'],
  [['--user', 'a', '--session', 'b'], 'cannot be used with'],
  [['--user', 'ana'], 'Say why'],
  [['--user', 'ana', '--reason', 'Ana asked.'], '--reason holds the user'],
])('refuses erase %j', async (args, message) => {
  const BRIDGE_STORE = join(scratch(), 'bridge.db');
  copyFileSync(join(ROOT, 'fixtures/stores/format-1.sqlite'), BRIDGE_STORE);
  const refusal = { code: 1, stdout: '', stderr: expect.stringContaining(message) };
  expect(await cli(['erase', ...args, '--yes'], { env: { BRIDGE_STORE } })).toEqual(refusal);
});
