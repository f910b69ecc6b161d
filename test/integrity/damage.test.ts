// Damages the store, its side files and the rules folder at seeded moments, while three adapters are under load.
import { copyFileSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { oneByOne, shell } from '../../fixtures/simulator/index.js';
import { runSql } from '../journal/store/support.js';
import { post } from '../models/clients.js';
import { eventually, scratch } from '../support/cli.js';
import { RULES } from '../support/daemon.js';
import { startServe } from '../support/serve.js';
import { ran, readiness, simulate, told } from '../support/world.js';
import { ACCEPT, acceptLoss, isReady, reportsLoss } from './support.js';

const SEED = Number(process.env.SEED ?? 15);
/** Only a rule in the folder stops it. */
const REFUSED = 'rm -rf logs';
const ADAPTERS = ['watcher', 'gateway', 'proxy'];

const remove = (store, ...suffixes) => suffixes.forEach((suffix) => rmSync(store + suffix));
const cut = (file, size) => truncateSync(file, Math.floor(size));
const waiting = (statements) => `pragma busy_timeout = 10000; ${statements}`;
const cutRows = ({ store, before }) => runSql(store, waiting(`delete from entries where seq > ${before}`));

function garble(file, place) {
  const bytes = readFileSync(file);
  writeFileSync(file, bytes.fill(0x55, Math.floor(place), Math.floor(place) + 8));
}

/** Each is given the store, a backup from `before` the halts, and a random `share` from 0 to 1. */
const WHILE_RUNNING = {
  'the file is deleted': ({ store }) => remove(store, ''),
  'the WAL and its index are deleted': ({ store }) => remove(store, '-wal', '-shm'),
  'the WAL is deleted': ({ store }) => remove(store, '-wal'),
  'the index is deleted': ({ store }) => remove(store, '-shm'),
  'the WAL is cut short': ({ store, share }) => cut(`${store}-wal`, share * 4000),
  'the file is cut short': ({ store, share }) => {
    runSql(store, waiting('pragma wal_checkpoint(truncate)'));
    cut(store, (share * statSync(store).size) / 4);
  },
  'a backup is moved into place': ({ store, backup }) => {
    remove(store, '-wal', '-shm');
    renameSync(backup, store);
  },
  'the last rows are deleted': cutRows,
};

const AFTER_A_KILL = {
  'the last rows are deleted': cutRows,
  'the WAL is garbled': ({ store, share }) => garble(`${store}-wal`, share * 4000),
  'the WAL is cut short': ({ store, share }) => cut(`${store}-wal`, share * 4000),
  'the file is emptied': ({ store }) => cut(store, 0),
  'a backup is restored': ({ store, backup }) => {
    remove(store, '-wal', '-shm');
    copyFileSync(backup, store);
  },
  'the checkpoint is garbled, and the last rows are deleted': (damage) => {
    garble(`${damage.store}.checkpoint`, 20 + damage.share * 200);
    cutRows(damage);
  },
};

const TO_THE_RULES = {
  'the folder is moved away': ({ sops }) => renameSync(sops, join(scratch(), 'sops')),
  'the folder is emptied': ({ sops }) => readdirSync(sops).forEach((name) => rmSync(join(sops, name))),
};

const draws = fc.sample(fc.noBias(fc.integer({ min: 0, max: 999 })), { seed: SEED, numRuns: 100 });
const casesOf = (damages) =>
  Object.entries(damages).map(([name, damage]) => [name, damage, { ms: draws.pop() / 4, share: draws.pop() / 1000 }]);

/** A service under load from three adapters. Each call's command says whether it may run. */
async function underLoad() {
  const simulator = await simulate('same-turn', { logRequests: false });
  const options = { proxy: true, env: { BRIDGE_GATEWAY_CONFIRM: 'false' } };
  const world = { serve: await startServe(simulator.url, options) };
  const sessions = [];
  const released = [];

  /** A session whose id is known before it makes its call. `run` gives what the agent or its user was told. */
  function prepare(adapter, command) {
    const session = simulator.createSession({ script: oneByOne(shell(command)) });
    sessions.push(session);
    const run = {
      async watcher() {
        session.send();
        for (const { serve } = world; session.status !== 'done' && serve === world.serve && !world.isStuck;)
          await sleep(10);
        return told(session);
      },
      async gateway() {
        const reply = await fetch(`${world.serve.gatewayUrl}/api/v1/sessions/${session.id}/turns`, {
          method: 'POST',
          headers: { 'content-type': 'application/json' },
          body: JSON.stringify({ input: [{ type: 'user.message', content: 'Go on.' }], stream: true }),
          signal: AbortSignal.timeout(15_000),
        });
        return reply.text();
      },
      async proxy() {
        const body = { messages: [{ role: 'user', content: command }] };
        const reply = await post({ url: world.serve.proxyUrl }, 'chat', body, {
          headers: { 'x-session-id': session.id },
        });
        const text = await reply.text();
        if (text.includes('"tool_calls":[')) released.push(command);
        return text;
      },
    }[adapter];
    return { id: session.id, run: () => run().catch((error) => error.message) };
  }
  const script = ({ body }) => ({ calls: [{ name: 'shell', input: { command: body.messages[0].content } }] });
  world.serve.upstream.play(script);

  const everRan = () => [...released, ...sessions.flatMap(ran)];
  let isLoaded = true;
  for (const adapter of ADAPTERS) {
    void (async () => {
      for (let n = 0; isLoaded; n++) {
        await Promise.all([prepare(adapter, n % 2 ? REFUSED : `touch ${adapter}`).run(), sleep(20)]);
      }
    })();
  }
  await eventually(() => expect(everRan()).toEqual(expect.arrayContaining(ADAPTERS.map((name) => `touch ${name}`))));

  const tryEach = (calls) => Promise.all(calls.map(({ run }) => run()));
  return Object.assign(world, {
    everRan,
    tryEach,
    prepareEach: (command) => ADAPTERS.map((adapter) => prepare(adapter, command)),
    async haltEach() {
      const calls = world.prepareEach('halted');
      for (const { id } of calls) await world.serve.api('/halt', { json: { session_id: id } });
      return calls;
    },
    async restart() {
      world.serve = await world.serve.restart({ ready: false });
      world.serve.upstream.play(script);
      world.isStuck = false;
    },
    end() {
      [isLoaded, world.isStuck] = [false, true];
      expect(everRan().filter((command) => !command.startsWith('touch '))).toEqual([]);
    },
  });
}

async function backUp({ store, cwd }) {
  const backup = join(cwd, 'backup.db');
  runSql(store, waiting(`vacuum into '${backup}'`));
  return backup;
}

/** Takes a backup, and then halts two sessions of each adapter. */
async function prepared(world) {
  const backup = await backUp(world.serve);
  const before = (await world.serve.api('/log?events=all&limit=1')).body.data[0].seq;
  return {
    target: { store: world.serve.store, backup, before },
    halted: [await world.haltEach(), await world.haltEach()],
  };
}

/** Accepts the loss under a running service, as an operator would who does what each refusal says. */
async function acceptAsTold(serve) {
  const attempt = () => serve.cli('verify', '--accept-loss', '--reason', 'The disk failed.');
  let { code, stderr } = await attempt();
  const mustStop = stderr.includes('Stop every process');
  if (mustStop) {
    await serve.stop();
    ({ code, stderr } = await attempt());
  }
  if (code !== 0) {
    expect(stderr).toMatch(/move (it )?away/);
    for (const suffix of ['', '-wal', '-shm']) rmSync(serve.store + suffix, { force: true });
    await acceptLoss(serve);
  }
  if (mustStop) return;
  await serve.process.exited;
  expect([await serve.stop(), serve.process.stderr]).toEqual([1, expect.stringContaining('has been accepted')]);
}

/** After the loss is accepted, halts still hold and other calls run. */
async function expectRecovered(world, halted) {
  for (const answer of await world.tryEach(halted)) expect(answer).toContain('Halted by');
  await world.serve.api('/unhalt', { json: {} });
  await world.tryEach(world.prepareEach('touch again'));
  expect(world.everRan().filter((command) => command === 'touch again')).toHaveLength(3);
}

it.each(casesOf(WHILE_RUNNING))(
  'approves nothing once %s under a running service',
  async (_, damage, { ms, share }) => {
    const world = await underLoad();
    try {
      const { serve } = world;
      const { target, halted } = await prepared(world);
      await sleep(ms);
      damage({ ...target, share });
      const early = world.tryEach(halted[0]);
      await reportsLoss(serve);
      // The watcher cannot even record a denial, so its calls wait.
      world.isStuck = true;
      const [, ...answered] = world.prepareEach('during the loss');
      for (const answer of await world.tryEach(answered)) expect(answer).toContain(ACCEPT);

      await acceptAsTold(serve);
      await early;
      await world.restart();
      await isReady(world.serve);
      await expectRecovered(world, halted[1]);
    } finally {
      world.end();
    }
  },
);

it.each(casesOf(AFTER_A_KILL))('approves nothing if %s after SIGKILL', async (_, damage, { ms, share }) => {
  const world = await underLoad();
  try {
    const { serve } = world;
    const { target, halted } = await prepared(world);
    await sleep(ms);
    await serve.stop('SIGKILL');
    damage({ ...target, share });
    const { code, stdout, stderr } = await serve.cli('verify');
    expect([code, stdout + stderr]).toEqual([1, expect.stringContaining(ACCEPT)]);

    await world.restart();
    await reportsLoss(world.serve);
    const calls = [...halted[0], ...world.prepareEach('during the loss')];
    for (const answer of await world.tryEach(calls)) expect(answer).toContain(ACCEPT);
    await acceptLoss(serve);
    await isReady(world.serve);
    await expectRecovered(world, halted[1]);
    expect(await serve.cli('verify')).toMatchObject({ code: 0, stdout: expect.stringContaining('The disk failed.') });
  } finally {
    world.end();
  }
});

it.each(casesOf(TO_THE_RULES))('keeps the rules when %s', async (_, damage, { ms }) => {
  const world = await underLoad();
  try {
    const { serve } = world;
    await sleep(ms);
    damage(serve);
    await eventually(async () => expect(await readiness(serve)).toMatch(/^503.*add a file with no rules/));
    for (const answer of await world.tryEach(world.prepareEach(REFUSED))) expect(answer).toContain('one by one');
    await eventually(() => expect(serve.process.stdout).toMatch(/SYSTEM_ANOMALY.*cannot reach its rules/));

    renameSync(scratch(RULES), serve.sops);
    await isReady(serve);
  } finally {
    world.end();
  }
});
