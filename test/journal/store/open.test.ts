import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, describe, expect, it } from '@jest/globals';
import Database from 'libsql';
import { UserError } from '../../../src/errors.js';
import { openJournal } from '../../../src/journal/store/open.js';
import { eventually, jsonLines, scratch } from '../../support/cli.js';
import { collect, inProcess, newPath, runSql, storeWith, verdict, verdicts } from './support.js';

const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((journal) => journal.close())));

async function open(path = newPath(), create = true) {
  opened.push(await openJournal(path, { create }));
  return opened.at(-1);
}

const seqs = async (journal, filter) => (await collect(journal.read(filter))).map(({ seq }) => seq);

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
  it('chains entries by the documented hash', async () => {
    const journal = await open();
    expect(await journal.head()).toBeUndefined();
    const events = [verdict({ input: { text: 'é\u0000\ud800😀' } }), verdict()];
    await journal.append(events);
    let hash = '0'.repeat(64);
    const expected = events.map((event, n) => {
      hash = createHash('sha256')
        .update(`${hash}\n${n + 1}\n1\n${JSON.stringify(event)}`)
        .digest('hex');
      return { seq: n + 1, hash, event };
    });
    expect(await collect(journal.read())).toEqual(expected);
    expect(await journal.head()).toEqual(expected[1]);
  });

  it('keeps the order of appends, whatever their size', async () => {
    const journal = await open();
    const events = verdicts(5000);
    const cuts = [0, 1, 1, 33, 65, 5000];
    await Promise.all(cuts.slice(1).map((end, n) => journal.append(events.slice(cuts[n], end))));
    expect((await collect(journal.read())).map(({ event }) => event.tool_call_id)).toEqual(
      events.map((e) => e.tool_call_id),
    );
    expect(await journal.verify()).toMatchObject({ ok: true, entries: 5000 });
  });

  it('fails a malformed event alone', async () => {
    const journal = await open();
    const results = await Promise.allSettled([
      journal.append([verdict(), verdict({ at: 'soon' })]),
      journal.append([verdict({ input: 1n })]),
      journal.append([verdict()]),
    ]);
    expect(results.map(({ status }) => status)).toEqual(['rejected', 'rejected', 'fulfilled']);
    expect(await seqs(journal)).toEqual([1]);
  });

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
    expect(jsonLines(writer.stdout)).toEqual(['disk I/O error', 'written', 'disk I/O error', 'written']);
    expect(await (await open(path)).verify()).toMatchObject({ ok: true, entries: 3 });
  });

  it('refuses to write to a store that was deleted', async () => {
    const path = newPath();
    const journal = await open(path);
    rmSync(path);
    await expect(journal.append([verdict()])).rejects.toThrow('was deleted or replaced');
    expect(existsSync(path)).toBe(false);
  });

  it('neither reads nor extends entries of a newer format', async () => {
    const path = await storeWith([verdict()]);
    const journal = await open(path);
    runSql(path, 'update entries set version = 99');
    await expect(journal.append([verdict()])).rejects.toThrow('format 99');
    await expect(seqs(journal)).rejects.toThrow('format 99');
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

  it('finishes earlier appends on close, and refuses later ones', async () => {
    const path = newPath();
    const journal = await open(path);
    await Promise.all([journal.append([verdict()]), journal.close()]);
    await expect(journal.append([verdict()])).rejects.toThrow('closed');
    expect(await seqs(await open(path))).toEqual([1]);
  });

  it('keeps one chain when processes create and fill a store together', async () => {
    const path = newPath();
    const code = `const journal = await openJournal(path, { create: true });
      for (let n = 0; n < 100; n++) await journal.append([event, event]);
      await journal.close();`;
    expect(await Promise.all([1, 2, 3].map(() => inProcess(path, code).exited))).toEqual([0, 0, 0]);
    expect(await (await open(path)).verify()).toMatchObject({ ok: true, entries: 600 });
  });

  it('keeps every acknowledged append, whole, through SIGKILL', async () => {
    const path = newPath();
    const writer = inProcess(
      path,
      `const journal = await openJournal(path, { create: true });
       for (let n = 3; ; n += 3) { await journal.append([event, event, event]); console.log(n); }`,
    );
    await eventually(() => expect(writer.stdout).toContain('\n60\n')).finally(() => writer.child.kill('SIGKILL'));
    await writer.exited;
    const { ok, entries } = await (await open(path, false)).verify();
    expect([ok, entries % 3]).toEqual([true, 0]);
    expect(entries).toBeGreaterThanOrEqual(jsonLines(writer.stdout).at(-1));
  });
});

describe('reading', () => {
  const events = [
    verdict(),
    verdict({ session_id: 's2', decision: 'deny', at: '2026-11-14T10:00:00.000Z' }),
    verdict({ server: null, at: '2026-11-14T11:00:00.000Z' }),
    { event: 'intent', at: '2026-11-14T12:00:00.000Z', session_id: 's1', turn_id: 't1', targets: ['t1'] },
  ];

  it.each([
    [{ afterSeq: 2 }, [3, 4]],
    [{ sessionId: 's1', afterSeq: 1 }, [3, 4]],
    [{ sessionId: '' }, []],
    [{ events: ['intent', 'alert'] }, [4]],
    [{ events: [] }, []],
    [{ tool: 'shell' }, [1, 2, 3]],
    [{ tool: 'mcp__ops__shell', sessionId: 's1' }, [1]],
    [{ decision: 'deny' }, [2]],
    [{ since: new Date('2026-11-14T10:00Z'), until: new Date('2026-11-14T11:00Z') }, [2, 3]],
  ])('filters by %j', async (filter, expected) => {
    expect(await seqs(await open(await storeWith(events)), filter)).toEqual(expected);
  });

  it('comes to an end, with no gap, while its reader appends', async () => {
    const journal = await open(await storeWith(verdicts(600)));
    let last = 0;
    for await (const { seq } of journal.read()) {
      expect(seq).toBe(++last);
      if (seq % 100 === 0) await journal.append(verdicts(200));
    }
    expect(last).toBeGreaterThanOrEqual(600);
  });

  it.each([`'{'`, `'null'`, `cast(x'7bff7d' as text)`])('names an entry whose body is %s', async (body) => {
    const path = await storeWith(verdicts(2));
    runSql(path, `update entries set body = ${body} where seq = 2`);
    await expect(seqs(await open(path))).rejects.toThrow('Entry 2 of the journal is damaged');
  });
});

describe('snapshots', () => {
  it('keeps the latest under each name', async () => {
    const journal = await open(await storeWith(verdicts(2)));
    await journal.saveSnapshot('holds', { seq: 1, state: { open: 1 } });
    await journal.saveSnapshot('holds', { seq: 2, state: { open: 0 } });
    expect(await journal.loadSnapshot('holds')).toEqual({ seq: 2, state: { open: 0 } });
    expect(await journal.loadSnapshot('spend')).toBeUndefined();
  });

  it.each(['delete from entries where seq = 2', `update snapshots set state = '{'`])(
    'is ignored after: %s',
    async (change) => {
      const path = await storeWith(verdicts(2));
      const journal = await open(path);
      await journal.saveSnapshot('holds', { seq: 2, state: {} });
      runSql(path, change);
      expect(await journal.loadSnapshot('holds')).toBeUndefined();
    },
  );
});
