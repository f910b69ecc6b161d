import { describe, expect, it } from '@jest/globals';
import { Follower } from '../../src/journal/follower.js';
import { RewoundError } from '../../src/journal/loss.js';
import { Views } from '../../src/journal/views.js';
import { newPath, runSql, sqlite, verdict, verdicts } from './store/support.js';

const { open } = sqlite();
const halt = { event: 'halt', at: '2026-11-14T09:00:00.000Z' };
const halts = { name: 'halts/1', events: ['halt'], initial: () => [], evolve: (seen, { seq }) => seen.push(seq) };

async function following(path = newPath()) {
  const store = await open(path);
  const head = await store.head();
  const follower = new Follower(store, head?.seq ?? 0, head?.hash);
  store.commits.subscribe((entries) => follower.offer(entries));
  return { path, store, follower, views: new Views(store, follower) };
}

describe('a follower', () => {
  it("emits its own and others' entries once each, in order", async () => {
    const { path, store, follower } = await following();
    const other = await open(path);
    const seen = [];
    follower.batches.subscribe((entries) => seen.push(...entries.map(({ seq }) => seq)));
    for (const size of [1, 300, 2, 600]) {
      await Promise.all([other.append(verdicts(size)), follower.catchUp(), store.append(verdicts(size))]);
    }
    await follower.catchUp();
    expect(seen).toEqual(Array.from({ length: 1806 }, (_, n) => n + 1));
  });

  it('notices that the journal has become shorter', async () => {
    const { path, store, follower } = await following();
    await store.append(verdicts(3));
    runSql(path, 'delete from entries where seq = 3');
    await expect(follower.catchUp()).rejects.toBeInstanceOf(RewoundError);
  });

  it('notices a store that comes back with other entries', async () => {
    const { path, store, follower } = await following();
    await store.append(verdicts(3));
    runSql(path, 'alter table entries rename to away');
    await expect(follower.catchUp()).rejects.toThrow('no such table');
    runSql(path, 'alter table away rename to entries; delete from entries where seq = 3');
    await (await open(path)).append([halt, halt]);
    await expect(follower.catchUp()).rejects.toBeInstanceOf(RewoundError);
    expect(follower.seq).toBe(3);
  });
});

describe('a view', () => {
  it('misses and repeats nothing that is appended while it loads', async () => {
    const { store, views } = await following();
    await store.append(Array(2000).fill(halt));
    let view;
    views.of(halts).then((loaded) => (view = loaded));
    while (!view) await store.append([halt]);
    await store.append([halt]);
    expect(view.state).toEqual(Array.from({ length: await store.headSeq() }, (_, n) => n + 1));
    expect(await views.of(halts)).toBe(view);
  });

  it('is saved when it has changed or fallen far behind, and only then', async () => {
    const { store, views } = await following();
    const savedSeq = async () => (await store.loadSnapshot(halts.name))?.seq;
    await views.of(halts);
    await store.append([halt]);
    await views.saveDue();
    expect(await savedSeq()).toBeUndefined();
    await views.saveChanged();
    await store.append([verdict()]);
    await views.saveChanged();
    expect(await savedSeq()).toBe(1);
    await store.append(verdicts(4000));
    await views.saveDue();
    expect(await savedSeq()).toBe(4002);
  });

  it('goes on from its snapshot', async () => {
    const { path, store } = await following();
    await (await open(path)).append([halt, halt]);
    await store.saveSnapshot(halts.name, { seq: 1, state: ['saved'] });
    expect(await (await following(path)).views.of(halts)).toEqual({ seq: 2, state: ['saved', 2] });
  });

  it('is tried again after it has failed to load', async () => {
    const { path, views } = await following();
    runSql(path, 'alter table snapshots rename to away');
    await expect(views.of(halts)).rejects.toThrow('no such table');
    runSql(path, 'alter table away rename to snapshots');
    expect(await views.of(halts)).toEqual({ seq: 0, state: [] });
  });
});
