import { describe, expect, it } from '@jest/globals';
import Database from 'libsql';
import { CONTRACTS, oneByOne } from '../../fixtures/simulator/index.js';
import { allow, apiOf } from '../live/api.js';
import { asked, gatewayTo, message, resultsOf, specWith, textOf, unbroken } from '../live/gateway-support.js';
import { commandsRun } from '../live/server-cases.js';
import { simulatedTarget, useTarget } from '../live/targets.js';
import { shell } from '../live/tools.js';
import { eventually } from '../support/cli.js';
import { holdIds } from '../support/holds.js';
import { polls } from '../support/world.js';

describe.each(CONTRACTS)('under %s', (contract) => {
  const target = useTarget(() => simulatedTarget({ contract }));
  const ANSWER = contract === 'new-turn' ? { route: 'POST S/turns', skip: 1 } : { route: 'POST T/events' };
  const reopen = (serve, { session, turn }, credentials?) =>
    apiOf(serve.gatewayUrl, credentials).session(session.id).subscribe(turn);

  it.each([
    ['is lost after it took effect', { applied: true, drop: true }],
    ['is a 500 after it took effect', { applied: true, status: 500 }],
    ['is a 503', { status: 503 }],
  ])('runs a call once, in one answer, when the reply to its approval %s', async (_, fault) => {
    const serve = await gatewayTo(target);
    const struck = target.simulator.inject({ ...ANSWER, ...fault });
    const { stream } = await serve.chat(oneByOne(shell('refund'), shell('pwd')));
    await unbroken(stream);
    expect([struck.hits, commandsRun(target), resultsOf(stream)]).toEqual([1, ['refund', 'pwd'], ['ok', 'ok']]);
    expect(await serve.entries('alert')).toEqual([]);
  });

  it.each([1, 2, 3, 4])("misses and repeats nothing when TrueForge's stream ends after %i frames", async (endAfter) => {
    const serve = await gatewayTo(target);
    target.simulator.inject({ route: 'POST S/turns', endAfter });
    const { stream } = await serve.chat([{ content: 'Looking.', calls: [shell('ls')] }]);
    await unbroken(stream);
    expect([commandsRun(target), resultsOf(stream), textOf(stream)]).toEqual([['ls'], ['ok'], 'Looking.Done.']);
  });

  it('keeps the answer whole when reads fail while a lost approval is waited for', async () => {
    const serve = await gatewayTo(target);
    const lost = target.simulator.inject({ ...ANSWER, drop: true });
    const { stream } = await serve.chat(oneByOne(shell('refund')));
    await eventually(() => expect(lost.hits).toBe(1));
    const struck = target.simulator.inject({ route: 'GET S/events', drop: true, times: 4 });
    await unbroken(stream);
    expect([struck.hits, commandsRun(target)]).toEqual([4, ['refund']]);
  });

  it("passes on TrueForge's 401 to a user's answer, and takes that answer again", async () => {
    const serve = await gatewayTo(target);
    const { session, stream } = await serve.chat(oneByOne(shell('refund')), { spec: specWith(['shell']) });
    const { turn } = await asked(stream);
    const struck = target.simulator.inject({ route: ANSWER.route, status: 401 });
    expect([(await session.answer(turn, [allow('call_1')])).status, struck.hits]).toEqual([401, 1]);
    await session.answer(turn, [allow('call_1')]);
    await session.ended();
    expect(commandsRun(target)).toEqual(['refund']);
  });

  it('logs no problem when a cancel ends a hold whose approval is being carried out', async () => {
    const serve = await gatewayTo(target);
    const { api, session, stream } = await serve.chat(oneByOne(shell('bounce web')));
    const [holdId] = await holdIds(serve, session);
    await eventually(() => expect(textOf(stream)).toContain(holdId));
    const slow = target.simulator.inject({ route: 'GET S/events', replyDelayMs: 1500, times: Infinity });
    await serve.decide(holdId, 'approve');
    // The client's stream may read as well, so the first read need not be that of the approval.
    await eventually(() => expect(slow.hits).toBeGreaterThan(0));
    await polls(target.simulator, 2);
    slow.lift();
    await api.must('POST', `${session.path}/cancel`, {});
    // The server ends this chat after it has sent the slow reply.
    await unbroken((await serve.chat([{ thinkMs: 2000 }])).stream);
    expect([serve.logs('problem'), serve.logs('session_problem')]).toEqual([[], []]);
  });

  it('ends the stream with an error when TrueForge goes away', async () => {
    const serve = await gatewayTo(target);
    target.simulator.inject({ route: 'POST S/turns', endAfter: 1 });
    target.simulator.inject({ route: 'GET T/subscribe', drop: true, times: Infinity });
    const { stream } = await serve.chat([{ thinkMs: 60_000 }]);
    await unbroken(stream, 'error');
    expect(stream.frames.at(-1).state.message).toContain('lost its connection to TrueForge');
  });

  it('runs nothing that it cannot journal, ends the stream with an error, and goes on later', async () => {
    const serve = await gatewayTo(target);
    const store = new Database(serve.store, { timeout: 5000 });
    const refuse = (kind) =>
      store.exec(`CREATE TRIGGER no_${kind} BEFORE INSERT ON entries WHEN NEW.event = '${kind}'
        BEGIN SELECT RAISE(FAIL, 'The disk is full'); END`);
    refuse('verdict');
    const chat = await serve.chat(oneByOne(shell('ls')));
    await unbroken(chat.stream, 'error');
    expect([chat.stream.frames.at(-1).state.message, commandsRun(target)]).toEqual([
      expect.stringContaining('journal'),
      [],
    ]);

    refuse('claim');
    const turns = target.simulator.count('POST S/turns');
    expect((await chat.session.startTurn(message('Hello?'))).status).toBe(503);
    expect(target.simulator.count('POST S/turns')).toBe(turns);
    store.exec('DROP TRIGGER no_verdict; DROP TRIGGER no_claim');
    store.close();
    await unbroken(await reopen(serve, chat));
    expect(commandsRun(target)).toEqual(['ls']);
  });

  it('tells a waiting client that it is stopping, and carries the hold over to the next process', async () => {
    const serve = await gatewayTo(target);
    const chat = await serve.chat(oneByOne(shell('ls'), shell('bounce web')));
    const [holdId] = await holdIds(serve, chat.session);
    expect(await serve.stop()).toBe(0);
    await unbroken(chat.stream, 'error');

    const next = await gatewayTo(target, { cwd: serve.cwd });
    const stream = await reopen(next, chat);
    await eventually(() => expect(textOf(stream)).toContain(holdId));
    await next.decide(holdId, 'approve');
    expect([resultsOf(await unbroken(stream)), commandsRun(target)]).toEqual([
      ['ok', 'ok'],
      ['ls', 'bounce web'],
    ]);
  });

  it('leaves to the watcher what a crash left behind, but never a confirmation', async () => {
    const serve = await gatewayTo(target);
    const held = await serve.chat(oneByOne(shell('bounce web'), shell('pwd')));
    const unconfirmed = await serve.chat(oneByOne(shell('refund')), { spec: specWith(['shell']) });
    const [holdId] = await holdIds(serve, held.session);
    const { turn } = await asked(unconfirmed.stream);
    await serve.stop('SIGKILL');

    const next = await gatewayTo(target, { cwd: serve.cwd });
    await next.decide(holdId, 'approve');
    await target.api.session(held.session.id).ended();
    expect(commandsRun(target)).toEqual(['bounce web', 'pwd']);
    expect(next.verdicts().at(-1).source).toBe('watcher');

    const session = apiOf(next.gatewayUrl).session(unconfirmed.session.id);
    expect((await session.answer(turn, [allow('call_1')])).error).toBeUndefined();
    await session.ended();
    expect([commandsRun(target).at(-1), await next.entries('alert')]).toEqual(['refund', []]);
  });

  it("carries out a decision that outlived the process at the owner's next request", async () => {
    const { bearer: credentials } = target.simulator.logIn('owner');
    const serve = await gatewayTo(target);
    const chat = await serve.chat(oneByOne(shell('bounce web')), { credentials });
    const [holdId] = await holdIds(serve, chat.session);
    await serve.stop('SIGKILL');

    const next = await gatewayTo(target, { cwd: serve.cwd });
    await next.decide(holdId, 'approve');
    expect((await reopen(next, chat)).status).toBe(401);
    expect(commandsRun(target)).toEqual([]);
    await unbroken(await reopen(next, chat, credentials));
    expect(commandsRun(target)).toEqual(['bounce web']);
  });

  it('answers once when its client has left, and the watcher keeps out of it', async () => {
    const serve = await gatewayTo(target);
    const calls = ['a', 'b', 'c'].map((command) => ({ thinkMs: 300, calls: [shell(command)] }));
    const { session, stream } = await serve.chat(calls);
    stream.close();
    await target.api.session(session.id).ended();
    expect(commandsRun(target)).toEqual(['a', 'b', 'c']);
    expect(serve.verdicts().map(({ source }) => source)).toEqual(Array(3).fill('gateway'));
  });
});
