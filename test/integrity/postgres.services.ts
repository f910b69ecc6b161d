import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { queryPostgres } from '../../fixtures/postgres.js';
import { newSigningKey } from '../../src/journal/signing/signer.js';
import { cli, eventually, scratch } from '../support/cli.js';
import { startDaemon } from '../support/daemon.js';
import { usePostgres } from '../support/postgres.js';
import { simulate } from '../support/world.js';
import { ACCEPT, acceptLoss, isReady, reportsLoss, tryCall } from './support.js';

const postgres = usePostgres();

async function cluster(more = { BRIDGE_SIGNING_KEY: newSigningKey() }) {
  const simulator = await simulate('new-turn');
  const env = { BRIDGE_STORE: await postgres.newDatabase(), BRIDGE_TOKEN: 'a-token-that-all-replicas-share', ...more };
  return {
    simulator,
    /** Each replica has a checkpoint file of its own. */
    start(ready = true) {
      const file = join(scratch(), 'checkpoint');
      return startDaemon(simulator.url, { env: { ...env, BRIDGE_CHECKPOINT_FILE: file }, ready });
    },
    /** From a machine that has neither the key nor a checkpoint. */
    elsewhere: (...args) => cli(args, { env: { BRIDGE_STORE: env.BRIDGE_STORE } }),
    cut: () => queryPostgres(env.BRIDGE_STORE, 'delete from entries where seq > 1'),
  };
}

const keptBy = (replica) => JSON.parse(readFileSync(replica.env.BRIDGE_CHECKPOINT_FILE, 'utf8'));
const keepsHalt = (replica) => eventually(() => expect(keptBy(replica).halts).toEqual([{}]));

it('stops every replica once one finds the journal behind its checkpoint, and asks for one acceptance', async () => {
  const { simulator, start, elsewhere, cut } = await cluster();
  const [early, late] = [await start(), await start()];
  await tryCall(simulator);
  await elsewhere('halt');
  await Promise.all([early, late].map(keepsHalt));
  await early.stop();
  // A later checkpoint than the accepted one would show a further loss.
  const { entries } = keptBy(early).checkpoint;
  await eventually(() => expect(keptBy(late).checkpoint.entries).toBeGreaterThanOrEqual(entries));
  await late.stop();
  await cut();

  const fresh = await start();
  const witness = await late.restart({ ready: false });
  await Promise.all([fresh, witness].map((replica) => reportsLoss(replica, 'The journal has lost entries')));
  expect(await tryCall(simulator)).toContain(ACCEPT);
  await acceptLoss(fresh);
  await Promise.all([fresh, witness, await early.restart({ ready: false })].map(isReady));
  expect(await tryCall(simulator)).toContain('Halted by trueforge-bridge: It was in force');
  expect(await elsewhere('verify')).toMatchObject({ code: 0 });
});

it.each([
  ['with one key for all', undefined],
  ['with a key each', {}],
])('journals a loss that happens under a running replica, for its successor: %s', async (_, env) => {
  const { simulator, start, cut } = await cluster(env);
  const replica = await start();
  await tryCall(simulator);
  await replica.api('/halt', { json: {} });
  await cut();
  await replica.process.exited;
  expect([await replica.stop(), replica.process.stderr]).toEqual([1, expect.stringContaining(ACCEPT)]);

  const successor = await start(false);
  await reportsLoss(successor, 'The journal has lost entry');
  expect(await acceptLoss(successor)).toContain('Still halted, until "unhalt": everything.');
  await successor.cli('unhalt');
  await isReady(successor);
  expect(await tryCall(simulator)).toBe('ran');
});

it('signs with no key given, and so finds a cut that was made while no replica ran', async () => {
  const { simulator, start, elsewhere, cut } = await cluster({});
  const [one, other] = [await start(), await start()];
  expect(await tryCall(simulator)).toBe('ran');
  await Promise.all([one.stop(), other.stop()]);
  expect(keptBy(one).checkpoint.public_key).not.toBe(keptBy(other).checkpoint.public_key);
  expect(await elsewhere('verify')).toMatchObject({ code: 0, stdout: expect.stringContaining('Signed up to entry') });
  expect((await elsewhere('erase', '--text', 'shell', '--reason', 'Asked.', '--yes')).stderr).toContain(
    'Set BRIDGE_SIGNING_KEY',
  );

  await cut();
  await reportsLoss(await one.restart({ ready: false }), 'The journal has lost entries');
});

it('names the cause when a pooler refuses the search_path in the URL', async () => {
  const fields = Buffer.from('SFATAL\0C08P01\0Munsupported startup parameter: options\0\0');
  const length = Buffer.alloc(4);
  length.writeInt32BE(fields.length + 4);
  const refusal = Buffer.concat([Buffer.from('E'), length, fields]);
  const pooler = createServer((socket) => socket.once('data', () => socket.end(refusal)));
  await once(pooler.listen(0, '127.0.0.1'), 'listening');
  const BRIDGE_STORE = `postgres://bridge@127.0.0.1:${pooler.address().port}/bridge?options=-csearch_path%3Dbridge`;
  const { code, stderr } = await cli(['halt'], { env: { BRIDGE_STORE } }).finally(() => pooler.close());
  expect([code, stderr]).toEqual([1, expect.stringMatching(/behind a pooler.*ALTER ROLE/)]);
});
