import { readFileSync, writeFileSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { history } from '../../../bench/support/large-journal.js';
import { sampleEvents } from '../../../fixtures/stores/events.js';
import { controlsFold } from '../../../src/core/holds/controls.js';
import { loadSessionLog } from '../../../src/core/sessions/session-log.js';
import { loadFold } from '../../../src/journal/fold.js';
import { Follower, LeftBehindError } from '../../../src/journal/follower.js';
import { rebuildViews, viewThatDiffers } from '../../../src/journal/rebuild.js';
import { faultInArchives } from '../../../src/journal/store/verify-archives.js';
import { SAVED_VIEWS } from '../../../src/service/saved-views.js';
import { collect, verdict } from '../store/support.js';
import { archiveBefore, by, day, eraseBy, eventsIn, exported, fileLines } from './support.js';

const counted = verdict({ tool_call_id: 'counted', charges: [{ limit: 'refunds', per: 'abc', amount: '900' }] });
const month = (entries) => [...sampleEvents, counted, ...history({ entries, days: 10, until: Date.parse(day(25)) })];

/** All that a verdict can depend on. */
async function standing(store) {
  const states = {};
  for (const fold of SAVED_VIEWS) states[fold.name.split('/')[0]] = (await loadFold(store, fold)).state;
  const { holds, halts } = states.controls;
  const sessions = ['s1', 'session-7'].map((sessionId) => loadSessionLog(store, { sessionId, source: 'watcher' }));
  const histories = (await Promise.all(sessions)).map(({ state }) => state.history);
  const { keys, limits, budgets, prices, spend, recent } = states;
  return JSON.parse(JSON.stringify({ holds, halts, keys, limits, budgets, prices, spend, recent, histories }));
}

const faultIn = (store, ...paths) =>
  faultInArchives(
    store,
    paths.map((name) => async () => ({ name, batches: fileLines(name) })),
    () => () => undefined,
  );

export function archiveCases({ open, storeWith, runSql }) {
  it('moves old entries out, and keeps all that is in force: rebuilt, and through export and import', async () => {
    const path = await storeWith(month(900));
    const store = await open(path);
    const [entries, before] = [await collect(store.read()), await standing(store)];
    expect(Object.keys({ ...before.holds, ...before.limits.limits })).toEqual(['hold_1', 'refunds']);

    const first = await archiveBefore(store, day(18));
    const second = await archiveBefore(store, day(22));
    expect(second).toMatchObject({ first: first.last + 1, head: entries[second.last - 1].hash, shrunk: true });
    expect(await archiveBefore(store, day(20))).toMatchObject({ entries: 0 });
    expect(await eventsIn(store, { events: ['verdict'] })).toEqual(
      entries.flatMap(({ event }) => (event.event === 'verdict' && event.at >= day(22) ? event : [])),
    );
    expect(await store.verify(second.head)).toMatchObject({ ok: true, archived: second.last });
    expect(await viewThatDiffers(store, SAVED_VIEWS)).toBeUndefined();
    expect(await standing(store)).toEqual(before);
    await runSql(path, 'delete from snapshots');
    expect(await standing(store)).toEqual(before);

    const backup = await exported(store);
    const archivedCall = entries.slice(100).find(({ event }) => event.event === 'verdict').event;
    expect(backup.join()).not.toContain(archivedCall.input_hash);
    const copy = await open();
    await copy.import('backup', [backup]);
    expect([await copy.verify(), await standing(copy)]).toMatchObject([{ ok: true }, before]);

    const whole = await open();
    await expect(whole.import('second', fileLines(second.file))).rejects.toThrow('Import the archives before it');
    for (const lines of [fileLines(first.file), fileLines(second.file), [backup]]) await whole.import('file', lines);
    expect(await collect(whole.read({ beforeSeq: entries.length + 1 }))).toEqual(entries);
    expect([await whole.verify(entries[0].hash), await standing(whole)]).toMatchObject([{ ok: true }, before]);

    expect(await faultIn(store, second.file, first.file)).toBeUndefined();
    expect(await faultIn(store, first.file)).toMatchObject({ kind: 'missing', seq: second.first });
    expect(await faultIn(await open(await storeWith([verdict()])), first.file)).toMatchObject({ kind: 'altered' });
    writeFileSync(first.file, readFileSync(first.file, 'utf8').replace('no-echo', 'no-edit'));
    expect(await faultIn(store, first.file, second.file)).toMatchObject({
      message: expect.stringContaining('was altered'),
    });
  });

  it('finds a change to what is carried over, and builds nothing on it', async () => {
    const path = await storeWith(month(10));
    const store = await open(path);
    await archiveBefore(store, day(20));
    const backup = await exported(store);
    for (const change of [
      backup.filter((line) => !line.includes('"event":"key_revoked"')),
      backup.map((line) => line.replace('"total":"900"', '"total":"0"')),
    ]) {
      await expect((await open()).import('backup', [change])).rejects.toThrow(
        'carries over from archived entries was altered',
      );
    }
    await runSql(path, `update carried set state = replace(state, '"total":"900"', '"total":"0"')`);
    expect((await store.verify()).problem).toMatchObject({ kind: 'altered' });
    await expect(archiveBefore(store, day(30))).rejects.toThrow('was altered');
  });

  it('archives erased entries, and erases what it has carried over', async () => {
    const store = await open(
      await storeWith([...month(10), { event: 'halt', at: day(14), by, reason: 'For Zebulon.' }]),
    );
    await eraseBy(store, 'session', 'session-1');
    await eraseBy(store, 'text', 'no-echo');
    const { file } = await archiveBefore(store, day(30));
    expect(await faultIn(store, file)).toBeUndefined();
    const opened = await open();
    await opened.import('archive', fileLines(file));
    expect(await opened.verify()).toMatchObject({ erased: expect.any(Number) });

    expect((await exported(store)).join()).toMatch(/echo é[^]*Zebulon/);
    await eraseBy(store, 'text', 'zebulon');
    expect(await eraseBy(store, 'text', 'echo é')).toMatchObject({ denied_holds: 1, left: [] });
    expect((await exported(store)).join()).not.toMatch(/echo é|Zebulon/);
    expect((await loadFold(store, controlsFold)).state).toMatchObject({ holds: {}, halts: [{ agent: 'billing' }, {}] });
    expect([await store.verify(), await viewThatDiffers(store, SAVED_VIEWS)]).toMatchObject([{ ok: true }, undefined]);
  });

  it("goes on counting a member's calls that were erased and then archived", async () => {
    const caller = { source: 'proxy', workspace: 'main', member: 'ana' };
    const store = await open(await storeWith([verdict(caller)]));
    await eraseBy(store, 'session', 's1');
    await archiveBefore(store, day(30));
    expect((await loadSessionLog(store, { ...caller, sessionId: 's1' })).state.history.running).toHaveLength(1);
  });

  it.each(['Writing', 'Carrying over sessions', 'Rebuilding views', 'Deleting'])(
    'loses nothing when it is cut short at "%s"',
    async (step) => {
      const store = await open(await storeWith(month(2600)));
      await rebuildViews(store, SAVED_VIEWS);
      const before = await standing(store);
      const onProgress = (part) => {
        if (part === step) throw new Error('Killed');
      };
      await expect(archiveBefore(store, day(24), { onProgress })).rejects.toThrow('Killed');
      const copy = await open();
      await copy.import('backup', [await exported(store)]);
      for (const each of [store, copy])
        expect([await each.verify(), await standing(each)]).toMatchObject([{ ok: true }, before]);

      await archiveBefore(store, day(24));
      expect(await eventsIn(store, { events: ['verdict'], until: new Date(day(23)) })).toEqual([]);
      expect([await store.verify(), await standing(store)]).toMatchObject([{ ok: true }, before]);
    },
  );

  it('keeps the cursors that it overtakes and names them, and stops a process that it has left behind', async () => {
    const store = await open(await storeWith(month(10)));
    await store.saveSnapshot('cursor/hook-events', { seq: 20, state: {} });
    const follower = new Follower(store, 20);
    expect(await archiveBefore(store, day(30))).toMatchObject({ unsent: ['hook-events'] });
    expect(await store.loadSnapshot('cursor/hook-events')).toEqual({ seq: 20, state: {} });
    await expect(follower.catchUp()).rejects.toBeInstanceOf(LeftBehindError);
  });
}
