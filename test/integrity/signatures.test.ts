import { spawnSync } from 'node:child_process';
import { createPublicKey, verify } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { SignatureChecker } from '../../src/journal/signing/checker.js';
import { signAcceptance, signCheckpoint } from '../../src/journal/signing/checkpoint.js';
import { newSigningKey, Signer } from '../../src/journal/signing/signer.js';
import { newPath, storeWith, verdict, verdicts } from '../journal/store/support.js';
import { cli, jsonLines, LOOPBACK_ENV, ROOT, scratch } from '../support/cli.js';
import { governed } from '../support/world.js';
import { ACCEPT, tryCall } from './support.js';

const on = (store, ...args) => cli(args, { env: { BRIDGE_STORE: store } });
const eventsIn = async (store) => jsonLines((await on(store, 'log', '--all', '--json')).stdout);
const keptBeside = (store) => JSON.parse(readFileSync(`${store}.checkpoint`, 'utf8'));
const pemOf = (key) => `-----BEGIN PUBLIC KEY-----\n${key}\n-----END PUBLIC KEY-----\n`;

it('signs at once after a command, as the docs describe, with a key that is not in the store', async () => {
  const store = await storeWith(verdicts(2));
  await on(store, 'halt');
  const events = await eventsIn(store);
  expect(events.slice(2).map(({ event }) => event)).toEqual(['halt', 'signing_key', 'checkpoint']);

  const { entries, head, at, public_key, signature } = keptBeside(store).checkpoint;
  expect(JSON.parse((await on(store, 'verify', '--json')).stdout)).toMatchObject({ ok: true, entries, head });
  const signed = Buffer.from(`trueforge-bridge checkpoint\n${entries}\n${head}\n${at}`);
  expect(verify(null, signed, createPublicKey(pemOf(public_key)), Buffer.from(signature, 'base64'))).toBe(true);
  expect(statSync(`${store}.signing-key`).mode & 0o777).toBe(0o600);
  expect(JSON.stringify(events)).not.toContain(readFileSync(`${store}.signing-key`, 'utf8').trim());
});

it('keeps a halt outside the store before the API confirms it, and signs the rest at shutdown', async () => {
  const { simulator, daemon } = await governed('new-turn');
  await daemon.api('/halt', { json: { session_id: 's1' } });
  expect(keptBeside(daemon.store).halts).toEqual([{ session_id: 's1' }]);
  await tryCall(simulator);
  await daemon.stop();
  const signed = (await eventsIn(daemon.store)).filter(({ event }) => event === 'checkpoint');
  expect(signed).toHaveLength(2);
  expect(daemon.logs('checkpoint')).toEqual(
    expect.arrayContaining(signed.map((each) => expect.objectContaining(each))),
  );
  expect((await daemon.cli('verify')).stdout).toMatch(/\nSigned up to entry \d+, at \S+\.\nPublic key: MCow/);
});

it('finds a chain that was rewritten with fresh hashes, with no hash from the operator', async () => {
  const store = await storeWith(verdicts(3));
  await on(store, 'halt');
  const [, ...rest] = await eventsIn(store);
  const rewritten = [verdict({ tool: 'other' }), ...rest];

  const withItsCheckpoints = await storeWith(rewritten);
  expect(JSON.parse((await on(withItsCheckpoints, 'verify', '--json')).stdout).problem).toMatchObject({
    kind: 'bad_signature',
    seq: 6,
  });
  const without = await storeWith([...rewritten.slice(0, -1), ...verdicts(5)]);
  writeFileSync(`${without}.checkpoint`, readFileSync(`${store}.checkpoint`));
  const found = await on(without, 'verify');
  expect([found.code, found.stdout]).toEqual([1, expect.stringMatching(`replaced or rewritten.*${ACCEPT}`)]);
});

it('carries on under a new key after a restore elsewhere, and an auditor needs only the public keys', async () => {
  const [first, second, folder] = [await storeWith(verdicts(3)), newPath(), scratch()];
  const keyOf = (store) => keptBeside(store).checkpoint.public_key;
  const audit = (file, ...keys) =>
    cli(['verify', '--file', join(folder, file), ...keys.flatMap((key) => ['--public-key', key])]);
  await on(first, 'halt');
  await on(first, 'export', join(folder, 'one'));
  await on(second, 'import', join(folder, 'one'));
  expect(await on(second, 'unhalt')).toMatchObject({ code: 0, stderr: '' });
  await storeWith(verdicts(2), second);
  await on(second, 'export', join(folder, 'two'));

  writeFileSync(join(folder, 'key.pem'), pemOf(keyOf(first)));
  const whole = await audit('two', join(folder, 'key.pem'), keyOf(second));
  expect([whole.code, whole.stdout]).toEqual([0, expect.stringMatching(/Signed up to entry 11, at \S+\.\n/)]);
  expect(await audit('two', keyOf(first))).toMatchObject({ code: 1, stdout: expect.stringContaining(keyOf(second)) });

  await on(await storeWith(verdicts(3)), 'export', join(folder, 'unsigned'));
  expect(await audit('unsigned', keyOf(first))).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('no checkpoint'),
  });
  const secret = newSigningKey();
  expect(await audit('one', secret)).toMatchObject({ code: 1, stderr: expect.not.stringContaining(secret) });
});

const signer = new Signer(newSigningKey());
const at = '2026-11-14T09:00:00.000Z';
const journalled = { event: 'signing_key', at, public_key: signer.publicKey };
const checkpoint = signCheckpoint(signer, { seq: 1, hash: 'h1' });
const acceptance = { event: 'loss_accepted', at, by: { name: 'ana', via: 'store' }, reason: 'Restored.', losses: [] };

it.each([
  ['a sound checkpoint', [journalled, checkpoint], undefined],
  ['a key that was never journalled', [verdict(), checkpoint], 'not in the journal'],
  ['a changed time', [journalled, { ...checkpoint, at }], 'not valid'],
  ['a signature that is no text', [journalled, { ...checkpoint, signature: 7 }], 'not valid'],
  ['a checkpoint that was moved', [journalled, verdict(), checkpoint], 'rewritten'],
  ['a changed reason', [journalled, { ...signAcceptance(signer, acceptance), reason: 'Other.' }], 'valid signature'],
  ['an unsigned acceptance', [journalled, acceptance], 'valid signature'],
])('judges %s', (_, events, fault) => {
  const { inspect } = new SignatureChecker([signer.publicKey]);
  const faults = events.flatMap((event, n) => inspect({ seq: n + 1, hash: `h${n + 1}`, event })?.message ?? []);
  expect(faults).toEqual(fault ? [expect.stringContaining(fault)] : []);
});

it('trusts an unsigned erasure only under a later checkpoint', () => {
  const checker = new SignatureChecker([signer.publicKey]);
  const inspect = (seq, event) => checker.inspect({ seq, hash: `h${seq}`, event });
  inspect(5, { event: 'erasure', at, entries: [] });
  expect(checker.finish([])).toMatchObject({ kind: 'bad_signature', seq: 5 });
  inspect(6, signCheckpoint(signer, { seq: 5, hash: 'h5' }));
  expect(checker.finish([])).toBeUndefined();
});

it('names the cause when a halt cannot be written', async () => {
  const env = { ...LOOPBACK_ENV, BRIDGE_STORE: await storeWith(verdicts(3)) };
  const limited = `trap '' XFSZ; ulimit -f 0; exec "$0" "$1" halt`;
  const { status, stdout, stderr } = spawnSync(
    'sh',
    ['-c', limited, process.execPath, join(ROOT, 'dist/src/cli/main.js')],
    { env },
  );
  expect([status, String(stdout)]).toEqual([1, '']);
  expect(String(stderr)).toMatch(/^[^\n]*its disk refused a read or a write[^\n]*\n$/);
});
