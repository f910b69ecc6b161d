import { describe, expect, it } from '@jest/globals';
import { POSTGRES_PASSWORD, queryPostgres } from '../../fixtures/postgres.js';
import { CONTRACTS, oneByOne, shell } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { startDaemon } from '../support/daemon.js';
import { expectEachOnce } from '../support/once.js';
import { usePostgres } from '../support/postgres.js';
import { relayTo } from '../support/relay.js';
import { answerRoute, ran, reaches, readiness, simulate } from '../support/world.js';

/** For each of four faults. */
const SESSIONS = 10;
const PAUSES = 30;
const PATIENCE_MS = 90_000;

const postgres = usePostgres();

const commandsOf = (session) =>
  Array.from({ length: PAUSES }, (_, step) => `${(session + step) % 7 ? 'touch' : 'rm -rf'} /srv/${session}-${step}`);

const startReplica = (simulator, store) =>
  startDaemon(simulator.url, { env: { BRIDGE_STORE: store, BRIDGE_TOKEN: 'a-token-that-all-replicas-share' } });

const leads = async (replica) => /^bridge_leader 1$/m.test(await (await replica.get('/metrics')).text());

const leaderOf = (replicas) =>
  eventually(async () => {
    const leading = await Promise.all(replicas.map(leads));
    expect(leading.filter(Boolean)).toHaveLength(1);
    return replicas[leading.indexOf(true)];
  });

const allReport = (replicas, status) =>
  eventually(async () => {
    for (const replica of replicas) expect(await readiness(replica)).toMatch(status);
  });

it.each(CONTRACTS)(
  'under %s, three replicas run each allowed call once through two kills, a freeze and a restart of the database',
  async (contract) => {
    const simulator = await simulate(contract, { logRequests: false });
    const store = await postgres.newDatabase();
    const everyReplica = [];
    while (everyReplica.length < 3) everyReplica.push(await startReplica(simulator, store));
    let replicas = [...everyReplica];
    const [commands, sessions] = [[], []];

    /** Each fault gets sessions of its own, and strikes by their progress: a slow machine cannot make it miss them. */
    async function underWork(fault) {
      const leader = await leaderOf(replicas);
      const lists = Array.from({ length: SESSIONS }, (_, n) => commandsOf(commands.length + n));
      const started = lists.map((list) =>
        simulator.run(list.map((command) => ({ thinkMs: 20, calls: [shell(command)] }))),
      );
      commands.push(...lists);
      sessions.push(...started);
      const unfinished = () => started.filter(({ status }) => status !== 'done');
      await eventually(() => expect(started.some(({ told }) => told.length > 5)).toBe(true), PATIENCE_MS);
      expect(unfinished()).toHaveLength(SESSIONS);
      await fault(leader, started);
      await eventually(() => expect(unfinished()).toHaveLength(0), PATIENCE_MS);
    }

    async function kill(leader) {
      await leader.stop('SIGKILL');
      everyReplica.push(await leader.restart());
      replicas = [...replicas.filter((other) => other !== leader), everyReplica.at(-1)];
    }

    /**
     * It freezes with an answer in doubt for every session, and wakes while another takes them further. None is then
     * between its last check and the socket, which is the gap that docs/replicas.md describes.
     */
    async function freeze(_leader, started) {
      const lost = started.map(({ id }) => simulator.inject({ route: answerRoute(contract), session: id, hang: true }));
      await eventually(() => expect(lost.filter(({ hits }) => hits === 0)).toEqual([]), PATIENCE_MS);
      // Asked again, as a slow machine may have changed it meanwhile.
      const leader = await leaderOf(replicas);
      leader.process.child.kill('SIGSTOP');
      const [losses, steps] = [leader.logs('lease_lost').length, started.map(({ told }) => told.length)];
      await eventually(() => expect(started.every(({ told }, n) => told.length > steps[n])).toBe(true), PATIENCE_MS);
      leader.process.child.kill('SIGCONT');
      await eventually(() => expect(leader.logs('lease_lost').length).toBeGreaterThan(losses));
    }

    async function crashDatabase() {
      await postgres.stop({ crash: true });
      await allReport(replicas, /^503 .*is not answering/).finally(() => postgres.start());
    }

    for (const fault of [kill, kill, freeze, crashDatabase]) await underWork(fault);
    await allReport(replicas, /^200/);
    expect(await Promise.all(replicas.map((replica) => replica.stop()))).toEqual([0, 0, 0]);

    await expectEachOnce({ daemon: replicas[0], contract, sessions, commands, pauses: PAUSES });
    for (const { process } of everyReplica) {
      expect([process.stderr, process.stdout.includes(POSTGRES_PASSWORD)]).toEqual(['', false]);
    }
  },
  600_000,
);

describe('a standby', () => {
  it('is ready, takes a decision on a hold, and takes over from a leader that stops', async () => {
    const simulator = await simulate('new-turn');
    const store = await postgres.newDatabase();
    const leader = await startReplica(simulator, store);
    const standby = await startReplica(simulator, store);
    expect([await leads(leader), await leads(standby), standby.logs('standing_by').length]).toEqual([true, false, 1]);

    const session = simulator.run(oneByOne({ server: 'ops', tool: 'publish_site', input: {} }));
    const [{ hold_id }] = await eventually(async () => {
      const { data } = (await standby.api('/holds')).body;
      expect(data).toHaveLength(1);
      return data;
    });
    expect(await standby.api(`/holds/${hold_id}/approve`, { json: {} })).toMatchObject({ status: 200 });
    await reaches(session, 'done');
    expect([ran(session), standby.verdicts()]).toEqual([['publish_site'], []]);

    expect(await leader.stop()).toBe(0);
    await reaches(simulator.run(oneByOne(shell('ls'))), 'done');
    expect(standby.verdicts()).toMatchObject([{ decision: 'allow' }]);
  });

  it('settles the answer that a leader had in doubt when it was cut off, and that one stands by afterwards', async () => {
    const simulator = await simulate('new-turn');
    const store = await postgres.newDatabase();
    const relay = await relayTo(store);
    const cutOff = await startReplica(simulator, relay.url);
    const standby = await startReplica(simulator, store);

    const lost = simulator.inject({ route: answerRoute('new-turn'), hang: true });
    const session = simulator.run(oneByOne(shell('touch a'), shell('touch b')));
    await eventually(() => expect(lost.hits).toBe(1));
    relay.silent = true;
    await reaches(session, 'done');
    expect([ran(session), await leads(cutOff), await leads(standby)]).toEqual([['touch a', 'touch b'], false, true]);
    await allReport([cutOff], /^503/);
    relay.silent = false;
    await allReport([cutOff, standby], /^200/);
  });
});

it('stops rather than go on from a journal that has lost entries', async () => {
  const simulator = await simulate('new-turn');
  const store = await postgres.newDatabase();
  const replica = await startReplica(simulator, store);
  await reaches(simulator.run(oneByOne(shell('ls'))), 'done');
  await eventually(async () =>
    expect(await replica.journal()).toContainEqual(expect.objectContaining({ event: 'finished' })),
  );
  await queryPostgres(store, 'delete from entries where seq > 1');
  await replica.process.exited;
  expect([await replica.stop(), replica.process.stderr]).toEqual([
    1,
    expect.stringContaining('The journal has lost entry'),
  ]);
});
