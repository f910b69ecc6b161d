import { createHash, randomBytes } from 'node:crypto';
import { describe, expect, it } from '@jest/globals';
import { FencedError } from '../../../src/journal/store/backend.js';
import { NoJournal } from '../../../src/journal/store/open.js';
import { eventually, jsonLines } from '../../support/cli.js';
import { collect, inProcess, seqs, verdict, verdicts } from './support.js';

/** What holds on either database. */
export function storeCases({ newStore, open, storeWith, runSql }) {
  describe('appending', () => {
    it('chains entries by the documented hash', async () => {
      const journal = await open();
      expect(await journal.head()).toBeUndefined();
      const events = [verdict({ input: { text: 'é\u0000\ud800😀' } }), verdict()];
      await journal.append(events);
      const salts = (await collect(journal.export())).flat().map((line) => JSON.parse(line).salt);
      expect(new Set(salts.slice(1, 3).map((salt) => /^[\w-]{16}$/.exec(salt)[0])).size).toBe(2);
      let hash = '0'.repeat(64);
      const expected = events.map((event, n) => {
        hash = createHash('sha256')
          .update(`${hash}\n${n + 1}\n2\n${salts[n + 1]}${JSON.stringify(event)}`)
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

    it('neither reads nor extends entries of a newer format', async () => {
      const path = await storeWith([verdict()]);
      const journal = await open(path);
      await runSql(path, 'update entries set version = 99');
      await expect(journal.append([verdict()])).rejects.toThrow('format 99');
      await expect(seqs(journal)).rejects.toThrow('format 99');
    });

    it('finishes earlier appends on close, and refuses later ones', async () => {
      const path = await newStore();
      const journal = await open(path);
      await Promise.all([journal.append([verdict()]), journal.close()]);
      await expect(journal.append([verdict()])).rejects.toThrow('closed');
      expect(await seqs(await open(path))).toEqual([1]);
    });

    it('keeps one chain when processes create and fill a store together', async () => {
      const path = await newStore();
      const code = `const journal = await openJournal(path, { create: true });
      for (let n = 0; n < 100; n++) await journal.append([event, event]);
      await journal.close();`;
      expect(await Promise.all([1, 2, 3].map(() => inProcess(path, code).exited))).toEqual([0, 0, 0]);
      expect(await (await open(path)).verify()).toMatchObject({ ok: true, entries: 600 });
    });

    it('keeps every acknowledged append, whole, through SIGKILL', async () => {
      const path = await newStore();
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

    it('lets no entry come between what `decide` read and what it appends', async () => {
      const path = await newStore();
      const journals = [await open(path), await open(path)];
      const numbered = async (reader) => [verdict({ follows: (await reader.head())?.seq ?? 0 })];
      const tenEach = (append) => journals.flatMap((journal) => Array.from({ length: 10 }, () => append(journal)));
      await Promise.all(
        tenEach((journal) => Promise.all([journal.appendExclusively(numbered), journal.append([verdict()])])),
      );
      const entries = (await collect(journals[0].read())).filter(({ event }) => 'follows' in event);
      expect(entries.map(({ seq, event }) => seq - event.follows)).toEqual(Array(20).fill(1));
    });

    it('keeps call order around an exclusive append, and outlives one that throws', async () => {
      const journal = await open();
      const results = await Promise.allSettled([
        journal.append([verdict({ tool: 'a' })]),
        journal.appendExclusively(async () => [verdict({ tool: 'b' })]),
        journal.appendExclusively(() => Promise.reject(new Error('no'))),
        journal.append([verdict({ tool: 'c' })]),
      ]);
      expect(results.map(({ status }) => status)).toEqual(['fulfilled', 'fulfilled', 'rejected', 'fulfilled']);
      expect((await collect(journal.read())).map(({ event }) => event.tool)).toEqual(['a', 'b', 'c']);
    });

    it('keeps apart, finds and verifies names of any characters and length', async () => {
      const noise = randomBytes(6000).toString('hex');
      const names = ['a\u0000', 'a\ufffd', 'a\ud800', 'a\\u0000', 'a', `${noise}1`, `${noise}2`, '007', "'; --"];
      const journal = await open();
      await journal.append(names.map((name) => verdict({ session_id: name, tool: name })));
      for (const [index, name] of names.entries()) await journal.saveSnapshot(name, { seq: 1, state: { name, index } });
      for (const [index, name] of names.entries()) {
        expect([await seqs(journal, { sessionId: name }), await seqs(journal, { tool: name })]).toEqual([
          [index + 1],
          [index + 1],
        ]);
        expect((await journal.loadSnapshot(name)).state).toEqual({ name, index });
      }
      expect(await journal.verify()).toMatchObject({ ok: true });
    });

    it('counts past 32 bits', async () => {
      const path = await storeWith([verdict()]);
      await runSql(path, `update entries set seq = ${2 ** 32}`);
      const journal = await open(path);
      await journal.append([verdict()]);
      expect(await seqs(journal, { afterSeq: 2 ** 32 })).toEqual([2 ** 32 + 1]);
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
  });

  describe('snapshots', () => {
    it('keeps the latest under each name', async () => {
      const journal = await open(await storeWith(verdicts(2)));
      await journal.saveSnapshot('holds', { seq: 1, state: { open: 1 } });
      await journal.saveSnapshot('holds', { seq: 2, state: { open: 0 } });
      expect(await journal.loadSnapshot('holds')).toEqual({ seq: 2, state: { open: 0 } });
      expect(await journal.loadSnapshot('spend')).toBeUndefined();
    });

    it.each([
      'delete from entries where seq = 2',
      `update entries set hash = 'of another chain'`,
      `update snapshots set state = '{'`,
    ])('is ignored after: %s', async (change) => {
      const path = await storeWith(verdicts(2));
      const journal = await open(path);
      await journal.saveSnapshot('holds', { seq: 2, state: {} });
      await runSql(path, change);
      expect(await journal.loadSnapshot('holds')).toBeUndefined();
    });
  });

  describe('the format', () => {
    it('is refused when newer', async () => {
      const path = await storeWith([verdict()]);
      await runSql(path, 'insert into bridge_format values (99)');
      await expect(open(path)).rejects.toThrow('format 99, and this version reads up to format 2. Upgrade');
    });

    it("is not laid over another program's table", async () => {
      const path = await newStore();
      await runSql(path, 'create table entries (a text)');
      await expect(open(path)).rejects.toThrow('not a trueforge-bridge journal');
    });

    it('is not made by a reader', async () => {
      await expect(open(await newStore(), false)).rejects.toBeInstanceOf(NoJournal);
    });
  });

  describe('verify', () => {
    it.each([
      `body = replace(body, 'ls', 'rm')`,
      `body = body || ' '`,
      `body = '{}'`,
      `hash = upper(hash)`,
      `version = 1`,
      `event = 'intent'`,
      `session_id = 's2'`,
      `at = at + 1`,
      `latest_at = 0`,
      `tool = null`,
      `qualified_tool = 'shell'`,
      `decision = 'deny'`,
      `topic = 'deny'`,
    ])('names the first entry altered by %s', async (change) => {
      const path = await storeWith(verdicts(5));
      await runSql(path, `update entries set ${change} where seq in (3, 5)`);
      expect(await (await open(path)).verify()).toMatchObject({
        ok: false,
        entries: 2,
        problem: { kind: 'altered', seq: 3 },
      });
    });

    it.each([
      ['delete from entries where seq = 1', 'missing', 1],
      ['delete from entries where seq in (3, 4)', 'missing', 3],
      ['delete from entries where seq = 4; update entries set seq = 4 where seq = 5', 'altered', 4],
      ['update entries set seq = -1 where seq = 5', 'altered', -1],
    ])('notices: %s', async (statements, kind, seq) => {
      const path = await storeWith(verdicts(5));
      await runSql(path, statements);
      expect((await (await open(path)).verify()).problem).toMatchObject({ kind, seq });
    });
  });

  describe('leases', () => {
    it('gives each to one holder at a time, until it is released or its store is closed', async () => {
      const path = await newStore();
      const [first, second] = [await open(path), await open(path)];
      const lease = await first.lease('daemon');
      expect([await second.lease('daemon'), await first.lease('daemon')]).toEqual([undefined, undefined]);
      expect((await second.lease('webhook')).isHeld()).toBe(true);

      await lease.release();
      expect([lease.isHeld(), (await second.lease('daemon')).isHeld()]).toEqual([false, true]);
      await lease.release();
      expect(await first.lease('daemon')).toBeUndefined();
      await second.close();
      expect(await first.lease('daemon')).toBeDefined();
    });

    it('refuses the appends of a past term, and no others of the same commit', async () => {
      const store = await open();
      const past = await store.lease('daemon');
      await past.release();
      const present = await store.lease('daemon');
      const results = await Promise.allSettled([
        store.fencedBy(past).append([verdict({ tool: 'past' })]),
        store.fencedBy(present).append([verdict({ tool: 'present' })]),
        store.append([verdict({ tool: 'free' })]),
        store.fencedBy(past).appendExclusively(async () => [verdict({ tool: 'past' })]),
      ]);
      expect(results.map(({ reason }) => reason instanceof FencedError)).toEqual([true, false, false, true]);
      expect((await collect(store.read())).map(({ event }) => event.tool)).toEqual(['present', 'free']);
    });
  });
}
