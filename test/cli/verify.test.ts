import { existsSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { openJournal } from '../../src/journal/store/open.js';
import { keyringFold } from '../../src/core/keys/keyring.js';
import { newPath, runSql, storeWith, verdicts } from '../journal/store/support.js';
import { cli } from '../support/cli.js';

const verify = (path, ...args) => cli(['verify', ...args], { env: { BRIDGE_STORE: path } });

it('prints a head hash that later catches a cut tail', async () => {
  const path = await storeWith(verdicts(3));
  const { code, stdout } = await verify(path);
  const [, head] = /^The journal verifies: 3 entries\.\nHead: ([\da-f]{64})\n$/.exec(stdout);
  expect(code).toBe(0);
  expect(JSON.parse((await verify(path, '--json', '--head', head.toUpperCase())).stdout)).toEqual({
    ok: true,
    entries: 3,
    head,
  });

  runSql(path, 'delete from entries where seq = 3');
  expect(await verify(path, '--head', head)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('cut from the end'),
  });
});

it('names the first bad entry and fails', async () => {
  const path = await storeWith(verdicts(3));
  runSql(path, `update entries set decision = 'deny' where seq = 2`);
  expect(await verify(path)).toMatchObject({ code: 1, stdout: expect.stringContaining('Entry 2 was altered.') });
  const { code, stdout } = await verify(path, '--json');
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    { ok: false, entries: 1, problem: { kind: 'altered', seq: 2 } },
  ]);
});

it('fails when there is no journal, and makes none', async () => {
  const path = newPath();
  expect(await verify(path)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`There is no journal at ${path}`),
  });
  expect(existsSync(path)).toBe(false);
});

it('refuses part of a hash', async () => {
  expect(await verify(newPath(), '--head', 'abc123')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('64 hex'),
  });
});

it('fails on a key that is in a snapshot and not in the chain', async () => {
  const env = { BRIDGE_STORE: await storeWith(verdicts(2)) };
  const store = await openJournal(env.BRIDGE_STORE, { create: false });
  await store.saveSnapshot(keyringFold.name, { seq: 2, state: { abc: { name: 'extra', role: 'approve' } } });
  await store.close();
  expect(await cli(['verify'], { env })).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`The snapshot ${keyringFold.name} is not what the entries give`),
  });
});
