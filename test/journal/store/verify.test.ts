import { readFileSync, writeFileSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { openJournal } from '../../../src/journal/store/open.js';
import { collect, newPath, runSql, storeWith, verdict, verdicts } from './support.js';

async function verify(path, keptHead) {
  const journal = await openJournal(path, { create: false });
  return journal.verify(keptHead).finally(() => journal.close());
}

async function verifyAfter(statements) {
  const path = await storeWith(verdicts(5));
  runSql(path, statements);
  return verify(path);
}

it('passes an empty journal, and names of any characters', async () => {
  expect(await verify(await storeWith([]))).toEqual({ ok: true, entries: 0, head: '0'.repeat(64) });
  const odd = verdict({ session_id: '007', tool: 'a\u0000b\ud800 é', server: '' });
  expect(await verify(await storeWith([odd]))).toMatchObject({ ok: true, entries: 1 });
});

it.each([
  `body = body || char(0)`,
  `body = cast(x'ff' as text)`,
  `version = '1x'`,
  `session_id = 's1' || char(0)`,
  `session_id = cast('s1' as blob)`,
])('names the first entry altered by %s', async (change) => {
  expect(await verifyAfter(`update entries set ${change} where seq in (3, 5)`)).toMatchObject({
    ok: false,
    entries: 2,
    problem: { kind: 'altered', seq: 3 },
  });
});

it('notices an entry that the session index has lost', async () => {
  const { problem } = await verifyAfter(`
    drop index entries_by_session;
    create index entries_by_session on entries (session_id, seq) where seq <> 3;
    pragma writable_schema = on;
    update sqlite_schema set sql = replace(sql, ' where seq <> 3', '') where name = 'entries_by_session'`);
  expect(problem).toMatchObject({ kind: 'damaged', message: expect.stringContaining('entries_by_session') });
});

it('reports a page of the file that was overwritten', async () => {
  const copy = newPath();
  writeFileSync(copy, readFileSync(await storeWith(verdicts(600))).fill(0, 30 * 4096, 34 * 4096));
  const journal = await openJournal(copy, { create: false });
  expect((await journal.verify()).problem).toMatchObject({ kind: 'damaged' });
  await expect(collect(journal.read())).rejects.toThrow('file is damaged');
  await journal.close();
});

it('finds a kept head in a journal that has grown, but not in one that was cut or rewritten', async () => {
  const path = await storeWith(verdicts(3));
  const { head } = await verify(path);
  expect(await verify(await storeWith(verdicts(2), path), head)).toMatchObject({ ok: true, entries: 5 });
  for (const events of [verdicts(2), verdicts(5).reverse()]) {
    expect((await verify(await storeWith(events), head)).problem).toMatchObject({ kind: 'head_not_found' });
  }
});
