import {
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from '@jest/globals';
import Database from 'libsql';
import { UserError } from '../../../src/util/errors.js';
import { eventually, jsonLines, scratch } from '../../support/cli.js';
import { inProcess, newPath, runSql, seqs, sqlite, storeWith, verdict, verdicts } from './support.js';

const { open } = sqlite();

describe('opening', () => {
  it('makes the folder and every file private', async () => {
    const path = join(scratch(), 'a folder', 'odd?name#%20.db');
    await (await open(path)).append([verdict()]);
    const modes = readdirSync(dirname(path)).map((name) => statSync(join(dirname(path), name)).mode & 0o777);
    expect(modes).toEqual([0o600, 0o600, 0o600]);
    expect(statSync(dirname(path)).mode & 0o777).toBe(0o700);
  });

  it('makes nothing unless asked to', async () => {
    const folder = scratch();
    await expect(open(join(folder, 'new/bridge.db'), false)).rejects.toThrow('There is no journal at');
    expect(readdirSync(folder)).toEqual([]);
  });

  it.each([
    ['mysql://bridge:hunter2@127.0.0.1/db', 'BRIDGE_STORE is not a path'],
    ['host=127.0.0.1 password=hunter2', 'BRIDGE_STORE is not a path'],
    [':memory:', 'BRIDGE_STORE is not a path'],
  ])('refuses %s without repeating it', async (location, message) => {
    const error = await open(location).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toContain(message);
    expect(error.message).not.toContain('hunter2');
  });

  it.each([
    ['a text file', (path) => writeFileSync(path, 'notes\n'.repeat(100)), 'not a trueforge-bridge journal'],
    ['another database', (path) => runSql(path, 'create table entries (a)'), 'not a trueforge-bridge journal'],
    [
      'a newer format',
      (path) => runSql(path, 'create table bridge_format (version); insert into bridge_format values (1), (99)'),
      'format 99',
    ],
  ])('refuses %s and leaves it untouched', async (_name, make, message) => {
    const path = newPath();
    make(path);
    const before = readFileSync(path);
    await expect(open(path)).rejects.toThrow(message);
    expect(readFileSync(path).equals(before)).toBe(true);
    expect(readdirSync(dirname(path))).toEqual(['bridge.db']);
  });

  it.each([true, false])('names BRIDGE_STORE when the path is a folder (create: %s)', async (create) => {
    await expect(open(scratch(), create)).rejects.toThrow(/it is not a file.*BRIDGE_STORE/);
  });

  it('leaves the whole journal in one file when it closes', async () => {
    const copy = newPath();
    copyFileSync(await storeWith(verdicts(3)), copy);
    expect(await seqs(await open(copy, false))).toEqual([1, 2, 3]);
  });
});

describe('appending', () => {
  it('rejects every append of a commit that fails, and carries on once the fault clears', async () => {
    const path = newPath();
    const journal = await open(path);
    runSql(
      path,
      `create trigger fault before insert on entries when new.seq = 40 begin select raise(abort, 'no'); end`,
    );
    const results = await Promise.allSettled([journal.append([verdict()]), journal.append(verdicts(50))]);
    expect(results.map(({ status }) => status)).toEqual(['rejected', 'rejected']);
    runSql(path, 'drop trigger fault');
    await journal.append(verdicts(50));
    expect(await journal.verify()).toMatchObject({ ok: true, entries: 50 });
  });

  it.each([1, 30])('survives a disk that refuses a write of %s large entries', async (count) => {
    const path = await storeWith([verdict()]);
    const writer = inProcess(
      path,
      `const journal = await openJournal(path, { create: true });
       const large = Array(${count}).fill({ ...event, input: 'x'.repeat(1.5e6) });
       for (const events of [large, [event], large, [event]]) {
         console.log(JSON.stringify(await journal.append(events).then(() => 'written', (error) => error.message)));
       }`,
      { before: 'ulimit -f 1000' },
    );
    await writer.exited;
    const refused = expect.stringContaining('its disk refused a read or a write');
    expect(jsonLines(writer.stdout)).toEqual([refused, 'written', refused, 'written']);
    expect(await (await open(path)).verify()).toMatchObject({ ok: true, entries: 3 });
  });

  it('refuses to write to a store that was deleted', async () => {
    const path = newPath();
    const journal = await open(path);
    rmSync(path);
    await expect(journal.append([verdict()])).rejects.toThrow('was deleted or replaced');
    expect(existsSync(path)).toBe(false);
  });

  it('waits for another writer without stopping the event loop', async () => {
    const path = newPath();
    const journal = await open(path);
    const other = new Database(path);
    other.exec('begin immediate');
    const appended = journal.append([verdict()]);
    await sleep(30);
    other.exec('commit');
    await appended;
    expect(await seqs(journal)).toEqual([1]);
  });
});

describe('reading', () => {
  it.each([`'{'`, `'null'`, `cast(x'7bff7d' as text)`])('names an entry whose body is %s', async (body) => {
    const path = await storeWith(verdicts(2));
    runSql(path, `update entries set body = ${body} where seq = 2`);
    await expect(seqs(await open(path))).rejects.toThrow('Entry 2 of the journal is damaged');
  });
});

it('refuses a lease by any path to the store, until its holder is killed', async () => {
  const path = await storeWith([]);
  const links = scratch();
  symlinkSync(path, join(links, 'file'));
  symlinkSync(dirname(path), join(links, 'folder'));
  const holder = inProcess(
    join(links, 'file'),
    `for (const _ of [1, 2]) await (await openJournal(path, { create: true })).lease('daemon');
     gc();
     setTimeout(() => console.log('held'), 10);
     process.stdin.resume();`,
  );
  try {
    await eventually(() => expect(holder.stdout).toBe('held\n'));
    for (const location of [path, relative('.', path), join(links, 'file'), join(links, 'folder/bridge.db')]) {
      expect(await (await open(location)).lease('daemon')).toBeUndefined();
    }
  } finally {
    holder.child.kill('SIGKILL');
  }
  await holder.exited;
  expect(await (await open(path)).lease('daemon')).toBeDefined();
});
