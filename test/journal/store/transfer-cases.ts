import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { controlsFold } from '../../../src/core/holds/controls.js';
import { cli, scratch } from '../../support/cli.js';
import { collect, sqlite, verdict, verdicts } from './support.js';

const linesOf = async (store) => (await collect(store.export())).flat();
const load = (store, lines) =>
  store.import(
    'backup',
    lines.map((line) => [line]),
  );
const changed = (index, from, to) => (lines) => lines.with(index, lines.at(index).replace(from, to));

export function transferCases({ newStore, open, storeWith, runSql }) {
  const files = sqlite();

  it('moves a journal here from a SQLite file and back, with its chain and cursors', async () => {
    const odd = verdict({
      tool: 'a\u0000\ud800',
      input: JSON.parse('{"__proto__":"\\u2028\\u009b","2":1e21,"1":0.1}'),
    });
    const halt = { event: 'halt', at: odd.at, by: { name: 'operator', via: 'token' } };
    const [first, here, last] = [await files.newStore(), await newStore(), await files.newStore()];
    const source = await files.open(first);
    await source.append([...verdicts(700), odd, halt]);
    await source.saveSnapshot('cursor/webhook', { seq: 600, state: { sent: 3 } });
    await source.saveSnapshot('session/1/s1', { seq: 600, state: {} });
    const on = (location, args, stdin) => cli(args, { env: { BRIDGE_STORE: location }, stdin });

    const file = join(scratch(), 'backup.jsonl');
    expect(await on(first, ['export', file])).toEqual({ code: 0, stdout: '', stderr: '' });
    expect(statSync(file).mode & 0o777).toBe(0o600);
    const imported = JSON.parse((await on(here, ['import', file, '--json'])).stdout);
    expect(imported).toEqual({ entries: 702, added: 702, head: (await source.head()).hash });
    const { stdout } = await on(here, ['export']);
    expect(await on(last, ['import', '-'], `\ufeff${stdout.replaceAll('\n', '\r\n')}`)).toMatchObject({ code: 0 });

    const copy = await files.open(last);
    expect(`${(await linesOf(copy)).join('\n')}\n`).toBe(readFileSync(file, 'utf8'));
    expect(await collect(copy.read())).toEqual(await collect(source.read()));
    expect(await copy.loadSnapshot('cursor/webhook')).toEqual({ seq: 600, state: { sent: 3 } });
    expect(await copy.loadSnapshot('session/1/s1')).toBeUndefined();
    expect(await copy.loadSnapshot(controlsFold.name)).toMatchObject({ seq: 702, state: { halts: [halt] } });
    expect(await on(here, ['verify'])).toMatchObject({ code: 0 });
  });

  it('refuses a file that is not whole and unchanged, and keeps nothing of it', async () => {
    const source = await files.open(await files.storeWith(verdicts(3)));
    await source.saveSnapshot('cursor/webhook', { seq: 2, state: {} });
    const lines = await linesOf(source);
    const store = await open();
    for (const [change, message] of [
      [() => [], 'backup is empty'],
      [(all) => all.slice(1), 'backup:1: this is no export'],
      [(all) => all.slice(0, -1), 'cut short after entry 3'],
      [(all) => [...all.slice(0, 3), all[3].slice(0, 50)], 'backup:4: entry 3 is cut short'],
      [(all) => all.toSpliced(2, 1), 'backup:3: entry 2 is missing'],
      [(all) => all.toSpliced(3, 1), 'backup:4: entry 3 is missing'],
      [(all) => [...all, ...all], 'backup:6: there is more after the last line'],
      [changed(2, '"ls"', '"rm"'), 'backup:3: entry 2 was altered'],
      [changed(2, '"ls"', `${'['.repeat(50_000)}${']'.repeat(50_000)}`), 'backup:3: entry 2 was altered'],
      [changed(-1, '"seq":2', '"seq":3'), 'backup:5: the last line was altered'],
      [changed(0, '"version":2', '"version":99'), 'format 99'],
    ]) {
      await expect(load(store, change(lines))).rejects.toThrow(message);
      expect(await store.head()).toBeUndefined();
    }
  });

  it('adds only what a store lacks, and refuses one with other entries', async () => {
    const exportOf = async (events) => linesOf(await files.open(await files.storeWith(events)));
    const [source, store] = [await files.open(), await open()];
    const grownBy = async (count) => (await source.append(verdicts(count)), linesOf(source));
    const [two, three, five] = [await grownBy(2), await grownBy(1), await grownBy(2)];
    await load(store, three);
    for (const count of [2, 3, 5]) {
      const other = await exportOf([verdict({ tool: 'other' }), ...verdicts(count - 1)]);
      await expect(load(store, other)).rejects.toThrow('holds other entries than backup');
    }
    expect(await load(store, two)).toMatchObject({ entries: 2, added: 0 });
    expect(await load(store, five)).toMatchObject({ entries: 5, added: 2 });
    expect(await store.verify()).toMatchObject({ ok: true, entries: 5 });
  });

  it('imports under no running daemon, replaces no file, and exports no broken chain', async () => {
    const env = { BRIDGE_STORE: await storeWith(verdicts(3)) };
    const cwd = scratch({ kept: 'kept' });
    const refusal = (text) => ({ code: 1, stdout: '', stderr: expect.stringContaining(text) });
    await (await open(env.BRIDGE_STORE)).lease('daemon');
    expect(await cli(['import', 'kept'], { cwd, env })).toEqual(refusal('A bridge is running'));
    expect(await cli(['export', 'kept'], { cwd, env })).toEqual(refusal('it exists'));
    await runSql(env.BRIDGE_STORE, `update entries set body = body || ' ' where seq = 2`);
    expect(await cli(['export', 'new'], { cwd, env })).toEqual(refusal('The chain breaks at entry 2'));
    expect([readFileSync(join(cwd, 'kept'), 'utf8'), existsSync(join(cwd, 'new'))]).toEqual(['kept', false]);
  });
}
