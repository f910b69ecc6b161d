import { expect, it } from '@jest/globals';
import { oneByOne, question, together } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { RULES, startDaemon } from '../support/daemon.js';
import { doctor } from '../support/doctor.js';
import { holdIds } from '../support/holds.js';
import { allow, deny, respond } from './api.js';
import { commandsRun } from './server-cases.js';
import { slowAnswers } from './slow-answers.js';
import { shell, slowShell } from './tools.js';

const rules = {
  ...RULES,
  'ask.md': '---\ntitle: REQUIRE_APPROVAL:^shell$ WHERE bounce:A person picks the moment.\n---\n',
};

/** Answers the session's pause as a client would, and tells whether the server answers in place. */
async function answer(session, ...items) {
  const pause = await session.paused();
  expect((await session.answer(pause, items)).error).toBeUndefined();
  return pause.state.status === 'paused';
}

const entries = async (daemon, events) => (await daemon.api(`/log?events=${events}`)).body.data.reverse();

/** The session shows each alert in the journal, and `doctor` fails on it. */
async function isReported(daemon, session, types) {
  await eventually(async () => expect((await entries(daemon, 'alert')).map(({ type }) => type).sort()).toEqual(types));
  const [log, { checks, code }] = await Promise.all([
    daemon.cli('log', '--session', session.id),
    doctor(daemon.env.TRUEFORGE_BASE_URL, ['--sops', daemon.sops], { env: daemon.env }),
  ]);
  for (const type of types) expect(log.stdout).toContain(`[${type}]`);
  expect([code, checks.clients]).toMatchObject([1, { status: 'failed', detail: expect.stringContaining(session.id) }]);
}

const hasIncident = (daemon, { id }, severity) =>
  eventually(async () =>
    expect((await daemon.api('/v1/incidents')).body.data).toMatchObject([
      { anomaly_type: 'UNAUTHORIZED_TOOL', session_id: id, severity },
    ]),
  );

/** What happens when a client of TrueForge answers a pause itself. */
export function casesOfClientsAnswers(target) {
  /** Keeps the daemon's answer back until a client's approval has started the tool. Gives the daemon that runs after that. */
  async function race(call, crashes) {
    const { relay, sent, release } = await slowAnswers(target);
    const daemon = await startDaemon(relay.url, { rules });
    const session = await target.run(oneByOne(call));
    await sent();

    const inPlace = await answer(session, allow('call_1'));
    await eventually(() => expect(commandsRun(target)).toHaveLength(1));
    if (!call.delayMs) await session.ended();
    relay.silent = crashes;
    if (crashes) await daemon.stop('SIGKILL');
    release();
    await eventually(async () => expect(await session.turns()).toHaveLength(inPlace ? 1 : 3));
    if (!crashes) return { daemon, session, inPlace };

    await session.ended();
    relay.silent = false;
    return { daemon: await daemon.restart(), session, inPlace };
  }

  const RACES = [
    ['a quick tool', shell, false],
    ['a slow tool', (command) => slowShell(command, 1500), false],
    ['a daemon that dies before the reply', shell, true],
    ['a slow tool and a daemon that dies', (command) => slowShell(command, 3000), true],
  ];

  it.each(RACES)(
    'records each run of an allowed call that a client approved first, with %s',
    async (_, call, crashes) => {
      const { daemon, session, inPlace } = await race(call('touch a'), crashes);
      const runs = inPlace ? 1 : 2;
      await eventually(async () => {
        expect(commandsRun(target)).toHaveLength(runs);
        const ends = await entries(daemon, 'finished,observed');
        expect(ends.filter(({ event, ran }) => ran || event === 'observed')).toHaveLength(runs);
      });
      if (inPlace) expect(await entries(daemon, 'alert')).toEqual([]);
      else await isReported(daemon, session, ['DUPLICATE_ANSWER']);
    },
  );

  it.each(RACES)('records the run of a denied call that a client approved first, with %s', async (_, call, crashes) => {
    const { daemon, session, inPlace } = await race(call('rm -rf data'), crashes);
    await isReported(daemon, session, [...(inPlace ? [] : ['DUPLICATE_ANSWER']), 'VERDICT_OVERRIDDEN']);
    expect(commandsRun(target)).toEqual(['rm -rf data']);
    // The alert does not wait for the tool, and the record of its run does.
    await eventually(async () =>
      expect(await entries(daemon, 'verdict,observed')).toMatchObject([
        { decision: 'deny' },
        { event: 'observed', input: { command: 'rm -rf data' } },
      ]),
    );
    await hasIncident(daemon, session, 'CRITICAL');
  });

  const approved = async (session) => {
    await answer(session, allow('call_1'));
    await session.ended();
    return session;
  };
  const propose = () => target.run(oneByOne(shell('bounce web')));
  async function proposeUntilHeld(daemon) {
    const session = await propose();
    await holdIds(daemon, session);
    return session;
  }

  const WAYS = {
    'while it is held': async (daemon) => [await approved(await proposeUntilHeld(daemon)), daemon],
    async 'before the daemon looks'(daemon) {
      daemon.process.child.kill('SIGSTOP');
      const session = await approved(await propose());
      daemon.process.child.kill('SIGCONT');
      return [session, daemon];
    },
    async 'while the daemon that held it is down'(daemon) {
      const session = await proposeUntilHeld(daemon);
      await daemon.stop('SIGKILL');
      return [await approved(session), await daemon.restart()];
    },
    async 'that was proposed while the daemon was down'(daemon) {
      await daemon.stop();
      return [await approved(await propose()), await daemon.restart()];
    },
  };

  it.each(Object.keys(WAYS))("reports a client's approval of a call for an approver %s", async (way) => {
    const [session, daemon] = await WAYS[way](await startDaemon(target.url, { rules }));
    expect(commandsRun(target)).toEqual(['bounce web']);
    await isReported(daemon, session, ['VERDICT_OVERRIDDEN']);
    await hasIncident(daemon, session, 'HIGH');
    // deploy/alerts.test.yaml shows that these two are enough for the alert to fire, even at the first scrape.
    const metrics = await (await daemon.get('/metrics')).text();
    expect(metrics).toMatch(/^bridge_alerts_total\{type="VERDICT_OVERRIDDEN"\} 1$/m);
    expect(metrics).toMatch(/^process_start_time_seconds \d+$/m);
  });

  it("reports a client's approval of a blocked call while its tool still runs", async () => {
    const session = await target.run(oneByOne(slowShell('rm -rf data', 600_000)));
    await answer(session, allow('call_1'));
    await eventually(() => expect(commandsRun(target)).toHaveLength(1));
    const daemon = await startDaemon(target.url, { rules });
    await isReported(daemon, session, ['VERDICT_OVERRIDDEN']);
    await hasIncident(daemon, session, 'CRITICAL');
    expect(await entries(daemon, 'observed')).toEqual([]);
  });

  it('blames no client for a step that a person had to answer because it held a question', async () => {
    const step = (command) => together(shell(command), question('Which host?'));
    const unseen = await target.run(step('ls'));
    await answer(unseen, allow('call_1'), respond('call_2', 'web-1'));
    await unseen.ended();
    const daemon = await startDaemon(target.url, { rules });
    const held = await target.run(step('bounce web'));
    await holdIds(daemon, held);
    await answer(held, deny('call_1'), respond('call_2', 'web-1'));

    await eventually(async () => {
      expect(await entries(daemon, 'observed')).toMatchObject([{ approved: true }]);
      expect(await entries(daemon, 'verdict')).toMatchObject([{ code: 'HELD' }, { reason: 'Denied in TrueForge.' }]);
    });
    expect((await doctor(target.url, [], { env: daemon.env })).checks.clients.status).toBe('ok');
  });
}
