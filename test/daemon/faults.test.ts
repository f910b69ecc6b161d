import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import Database from 'libsql';
import { CONTRACTS, oneByOne, shell } from '../../fixtures/simulator/index.js';
import { eventually, scratch } from '../support/cli.js';
import { answerRoute, goesIdle, governed, polls, ran, reaches, readiness, reconciled } from '../support/world.js';

const slowly = (...calls) => calls.map((call) => ({ thinkMs: 250, calls: [call] }));

describe.each(CONTRACTS)('under %s', (contract) => {
  const route = answerRoute(contract);

  it.each([
    ['lost', { drop: true }],
    ['a 500', { status: 500 }],
  ])(
    'sends nothing more when an answer took effect and its reply was %s (report 1, new-turn trap 2, same-turn trap 6)',
    async (_name, fault) => {
      const { simulator } = await governed(contract, { env: { BRIDGE_SETTLE_MS: '300' } });
      simulator.inject({ route, applied: true, ...fault });
      const session = simulator.run(oneByOne(shell('deploy', { delayMs: 1000 })));
      await reaches(session, 'done');

      expect(ran(session)).toEqual(['deploy']);
      expect(simulator.count(route)).toBe(1);
      expect(session.turns.map(({ state }) => state.status)).not.toContain('cancelled');
    },
  );

  it.each([
    ['dropped', { drop: true }],
    ['met by a 502', { status: 502 }],
    ['met by a 412', { status: 412 }],
  ])('sends again, after the settle time, an answer that was %s', async (_name, fault) => {
    const { simulator } = await governed(contract, { env: { BRIDGE_SETTLE_MS: '800' } });
    simulator.inject({ route, ...fault });
    const session = simulator.run(oneByOne(shell('deploy')));
    await reaches(session, 'done');

    const [first, second, ...more] = simulator.requests.filter((request) => request.route === route);
    expect(second.at - first.at).toBeGreaterThanOrEqual(800);
    expect([more, ran(session)]).toEqual([[], ['deploy']]);
  });

  it('lets an answer that is still on its way from a killed daemon arrive, and does not repeat it', async () => {
    const { simulator, daemon } = await governed(contract, { env: { BRIDGE_SETTLE_MS: '10000' } });
    const late = simulator.inject({ route, delayMs: 3000 });
    const session = simulator.run(oneByOne(shell('deploy')));
    await eventually(() => expect(late.hits).toBe(1));
    await daemon.stop('SIGKILL');
    await daemon.restart();
    await reaches(session, 'done');

    expect([simulator.count(route), ran(session)]).toEqual([1, ['deploy']]);
  });

  it('waits out a 429 with no settle time, as nothing was applied', async () => {
    const { simulator } = await governed(contract, { env: { BRIDGE_SETTLE_MS: '600000' } });
    simulator.inject({ route, status: 429, headers: { 'retry-after': '1' } });
    const session = simulator.run(oneByOne(shell('deploy')));
    await reaches(session, 'done');

    const [first, second] = simulator.requests.filter((request) => request.route === route);
    expect(second.at - first.at).toBeGreaterThanOrEqual(1000);
    expect(ran(session)).toEqual(['deploy']);
  });

  it.each([
    ['reads fail', { route: 'GET S/events', status: 503, times: 3 }],
    ['the feed fails', { route: 'GET /sessions', drop: true, times: 3 }],
    ['the stream is refused (new-turn trap 18)', { route: 'GET T/subscribe', status: 412, times: Infinity }],
    ['the stream ends before the approval (report 10)', { route: 'GET T/subscribe', endAfter: 1, times: Infinity }],
    ['the stream falls silent (same-turn trap 12)', { route: 'GET T/subscribe', silentAfter: 1 }],
  ])('loses no pause when %s', async (_name, fault) => {
    const { simulator } = await governed(contract);
    const injected = simulator.inject(fault);
    const session = simulator.run([{ thinkMs: 600, calls: [shell('ls'), shell('rm -rf /srv')] }]);
    await eventually(() => expect(ran(session)).toEqual(['ls']));

    expect(injected.hits).toBeGreaterThan(0);
    expect(simulator.count(route)).toBe(1);
  });

  it('keeps one session’s failure from the others, and says that it is not ready meanwhile', async () => {
    const { simulator, daemon } = await governed(contract);
    const [sick, well] = [1, 2].map(() => simulator.createSession({ script: oneByOne(shell('ls')) }));
    const fault = simulator.inject({ session: sick.id, status: 500, times: Infinity });
    sick.send();
    await reaches(well.send(), 'done');
    await eventually(async () => expect(await readiness(daemon)).toMatch(new RegExp(`^503 .*${sick.id}`)));

    fault.lift();
    await reaches(sick, 'done');
    await eventually(async () => expect(await readiness(daemon)).toMatch(/^200/));
  });

  it('lets go of a session that is deleted in mid-turn', async () => {
    const { simulator, daemon } = await governed(contract);
    const session = simulator.run([{ thinkMs: 60_000, calls: [shell('ls')] }]);
    await eventually(() => expect(simulator.count('GET T/subscribe')).toBe(1));
    session.delete();
    await reaches(simulator.run(oneByOne(shell('pwd'))), 'done');
    await goesIdle(daemon);
    const looks = () => simulator.requests.filter((request) => request.session === session.id).length;
    const before = looks();
    await polls(simulator, 10);

    expect(looks()).toBe(before);
  });

  it('outlasts a TrueForge crash, and answers the pause that waited (new-turn trap 19)', async () => {
    const { simulator, daemon } = await governed(contract);
    const blind = simulator.inject({ route: 'GET S/events', status: 503, times: Infinity });
    const paused = await simulator.run(slowly(shell('ls'), shell('pwd'))).until('paused');
    const orphan = simulator.run([{ thinkMs: 60_000, calls: [shell('never')] }]);
    await simulator.stop({ crash: true });
    await eventually(async () => expect(await readiness(daemon)).toMatch(/^503 .*TRUEFORGE_BASE_URL/));
    expect((await daemon.get('/healthz')).status).toBe(200);

    blind.lift();
    await simulator.start();
    await reaches(paused, 'done');
    expect(ran(paused)).toEqual(['ls', 'pwd']);
    expect([orphan.status, orphan.turns.length]).toEqual(['running', 1]);
    await eventually(async () => expect(await readiness(daemon)).toMatch(/^200/));
  });

  it('approves nothing while the journal cannot be written, and loses nothing', async () => {
    const { simulator, daemon } = await governed(contract, { env: { BRIDGE_SETTLE_MS: '300' } });
    const store = new Database(daemon.store);
    store.exec(`PRAGMA busy_timeout = 5000;
      CREATE TRIGGER full_disk BEFORE INSERT ON entries BEGIN SELECT RAISE(FAIL, 'database or disk is full'); END`);
    const session = simulator.run(oneByOne(shell('ls'), shell('rm -rf /srv')));
    await eventually(async () => expect(await readiness(daemon)).toMatch(/^503 .*disk is full/));
    await reconciled(simulator, session);
    expect([simulator.count(route), daemon.verdicts()]).toEqual([0, []]);

    store.exec('DROP TRIGGER full_disk');
    store.close();
    await reaches(session, 'done');
    expect(ran(session)).toEqual(['ls']);
    expect((await daemon.cli('verify')).code).toBe(0);
    expect(await readiness(daemon)).toMatch(/^200/);
  });

  it('reports once that it may not answer, and stops trying (new-turn trap 21, same-turn trap 15)', async () => {
    const { simulator, daemon } = await governed(contract, { env: { BRIDGE_SETTLE_MS: '100' } });
    simulator.inject({ route, status: 403, times: Infinity });
    const session = simulator.run(oneByOne(shell('ls')));
    await eventually(() => expect(daemon.logs('delivery')).toHaveLength(1));
    // Past the settle time, after which an answer in doubt would be sent again.
    await reconciled(simulator, session, performance.now() + 100);

    expect(daemon.logs('delivery')).toMatchObject([
      { level: 'error', outcome: 'refused', detail: expect.stringContaining('403') },
    ]);
    expect(simulator.count(route)).toBe(1);
  });

  it('finishes the answer in flight on SIGTERM, takes no more work, and exits 0', async () => {
    const { simulator, daemon } = await governed(contract);
    const slow = simulator.inject({ route, delayMs: 700 });
    const session = simulator.run(oneByOne(shell('ls'), shell('pwd')));
    await eventually(() => expect(slow.hits).toBe(1));

    expect(await daemon.stop('SIGTERM')).toBe(0);
    expect((await daemon.journal()).map(({ event }) => event)).toEqual(['verdict', 'intent', 'delivery']);
    await eventually(() => expect([session.status, ran(session)]).toEqual(['paused', ['ls']]));
  });
});

it('reads TRUEFORGE_API_KEY_FILE again when its token expires, and prints neither token', async () => {
  const file = join(scratch({ token: 'first-token\n' }), 'token');
  const { simulator, daemon } = await governed('new-turn', {
    settings: { token: 'first-token' },
    env: { TRUEFORGE_API_KEY_FILE: file },
  });
  simulator.settings.token = 'second-token';
  const session = simulator.run(oneByOne(shell('ls')));
  await eventually(async () => expect(await readiness(daemon)).toMatch(/^503 .*TrueForge rejected the key/));

  writeFileSync(file, 'second-token\r\n');
  await reaches(session, 'done');
  expect(daemon.process.stdout).not.toMatch(/first-token|second-token/);
});

it('is not ready while TrueForge refuses every answer', async () => {
  const { simulator, daemon } = await governed('new-turn');
  simulator.inject({ route: 'POST S/turns', status: 403, times: 5 });
  for (let session = 0; session < 5; session++) simulator.run(oneByOne(shell('ls')));
  await eventually(async () => expect(await readiness(daemon)).toMatch(/^503 .*refused.*403/));

  await reaches(simulator.run(oneByOne(shell('ls'))), 'done');
  await eventually(async () => expect(await readiness(daemon)).toMatch(/^200/));
});
