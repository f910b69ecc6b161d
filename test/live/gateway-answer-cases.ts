import { expect, it } from '@jest/globals';
import { oneByOne, question, subAgent, together } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { holdIds, logsCodes } from '../support/holds.js';
import { allow, apiOf, deny, respond } from './api.js';
import { asked, ended, gatewayTo, message, resultsOf, specWith, textOf, unbroken } from './gateway-support.js';
import { commandsRun } from './server-cases.js';
import { OPS, shell } from './tools.js';

const numbersOf = ({ frames }) => frames.flatMap(({ frameId }) => (frameId ? Number(frameId) : []));
const wipe = { server: OPS, tool: 'wipe_disk', input: {} };
const read = { server: OPS, tool: 'read_file', input: { command: 'read' } };

/** What a client of the gateway sees. */
export function casesOfOneAnswer(target) {
  it('shows allowed and blocked calls as one turn, numbered from 1', async () => {
    const serve = await gatewayTo(target);
    const { session, stream } = await serve.chat([
      ...oneByOne(shell('ls'), shell('rm -rf data'), wipe),
      ...together(shell('pwd'), shell('rm -rf logs')),
    ]);
    await unbroken(stream);
    expect(commandsRun(target)).toEqual(['ls', 'pwd']);
    expect(resultsOf(stream).filter((result) => result.includes('BLOCKED'))).toHaveLength(3);
    expect(textOf(stream)).toBe('Done.');
    expect(numbersOf(stream)).toEqual(numbersOf(stream).map((_, index) => index + 1));

    const turns = await target.api.session(session.id).turns();
    const tokens = turns.reduce((sum, { state }) => sum + state.metrics.total_tokens, 0);
    expect(stream.frames.at(-1).state.metrics.total_tokens).toBe(tokens);
    expect((await serve.entries('verdict')).map(({ source, decision }) => `${source} ${decision}`)).toEqual(
      ['allow', 'deny', 'deny', 'allow', 'deny'].map((decision) => `gateway ${decision}`),
    );
    await eventually(async () => expect(await serve.entries('finished')).toHaveLength(2));
    expect(await serve.entries('alert,observed')).toEqual([]);
  });

  it("governs a sub-agent's calls in the same answer", async () => {
    const serve = await gatewayTo(target);
    const { stream } = await serve.chat(together(subAgent('helper', oneByOne(shell('ls'), shell('rm -rf data')))));
    await unbroken(stream);
    expect(commandsRun(target)).toEqual(['ls']);
  });

  it('judges the stored call when a message repeats an id', async () => {
    const serve = await gatewayTo(target);
    const { stream } = await serve.chat(together(shell('ls', { id: 'same' }), shell('rm -rf data', { id: 'same' })));
    await unbroken(stream);
    expect(commandsRun(target)).not.toContain('rm -rf data');
    expect(serve.verdicts()).toContainEqual(expect.objectContaining({ input: { command: 'rm -rf data' } }));
  });

  it('keeps the stream open in a hold, says what is awaited, and survives a reload', async () => {
    const serve = await gatewayTo(target);
    const { api, session, stream, turn } = await serve.chat(oneByOne(shell('ls'), shell('bounce web'), shell('pwd')));
    const [holdId] = await holdIds(serve, session);
    await eventually(() => expect(textOf(stream)).toContain(`waiting for an approver (${holdId})`));

    stream.close();
    const newest = (await session.turns()).at(-1);
    expect(newest.state).toEqual({ status: 'running' });
    expect((await api.must('GET', `${session.path}/turns/${turn.id}`)).state).toEqual({ status: 'running' });
    const stored = await session.events();
    expect(stored.at(-1)).toMatchObject({ type: 'model.message', tool_calls: [{ id: 'call_2' }] });

    const seen = numbersOf(stream).at(-1);
    const [whole, rest] = [
      await session.subscribe(turn),
      await session.subscribe(turn, `?after_sequence_number=${seen}`),
    ];
    await eventually(() => expect(textOf(whole)).toContain(holdId));
    await serve.decide(holdId, 'approve');
    await Promise.all([unbroken(whole), ended(rest)]);
    expect(commandsRun(target)).toEqual(['ls', 'bounce web', 'pwd']);
    expect(resultsOf(whole)).toHaveLength(3);
    if (seen) expect([...numbersOf(stream), ...numbersOf(rest)]).toEqual(numbersOf(whole));
  });

  it('has a reloading browser subscribe, if the answer ends between its two requests', async () => {
    const serve = await gatewayTo(target);
    const browser = { 'sec-fetch-site': 'same-origin' };
    const { api, session, stream } = await serve.chat(oneByOne(shell('ls'), shell('bounce web')), {
      credentials: browser,
    });
    const [holdId] = await holdIds(serve, session);
    const [{ turn_id }] = await api.must('GET', `${session.path}/events`);
    await serve.decide(holdId, 'approve');
    await unbroken(stream);

    const stateFor = async ({ must }) => (await must('GET', `${session.path}/turns/${turn_id}`)).state.status;
    expect(await stateFor(apiOf(serve.gatewayUrl))).toBe('done');
    expect(await stateFor(api)).toBe('running');
    expect(textOf(await unbroken(await session.subscribe({ id: turn_id })))).toBe('Done.');
    await session.events();
    expect(await stateFor(api)).toBe('done');
  });

  it('shows a poller one running turn, and then all its events', async () => {
    const serve = await gatewayTo(target);
    const { api, session, stream } = await serve.chat([{ content: 'Hello.' }, ...oneByOne(shell('ls'), shell('pwd'))]);
    await unbroken(stream);
    const { data: turn } = await session.startTurn(message('Go on.'));
    expect(turn).toMatchObject({ session_id: session.id, state: { status: 'running' } });

    const path = `${session.path}/turns/${turn.id}`;
    let state;
    do state = (await api.must('GET', path)).state;
    while (state.status === 'running');
    expect([state.status, state.required_actions ?? [], commandsRun(target)]).toEqual(['done', [], ['ls', 'pwd']]);
    const frames = await api.all(`${path}/events?limit=2`);
    expect(resultsOf({ frames })).toHaveLength(2);
    expect(frames.filter(({ type }) => /^turn\.(created|done)/.test(type))).toHaveLength(2);
    expect(await api.all(`${path}/events?order=desc`)).toEqual(frames.toReversed());
  });

  it('goes on from the end of a chain when a client names its first turn, and lets it retry', async () => {
    const serve = await gatewayTo(target);
    const script = [...oneByOne(shell('ls')), { content: 'One.' }, ...oneByOne(shell('pwd')), { content: 'Two.' }];
    const { api, session, stream, turn } = await serve.chat(script);
    await unbroken(stream);
    const second = await unbroken(await session.streamTurn(message('More.'), turn.id));
    expect(textOf(second)).toBe('Two.');

    await api.must('POST', `${session.path}/cancel`, {});
    const { previous_turn_id } = await api.must('GET', `${session.path}/turns/${second.frames[0].turn_id}`);
    await unbroken(await session.streamTurn(message('More, please.'), previous_turn_id));
    expect(commandsRun(target).slice(0, 2)).toEqual(['ls', 'pwd']);
    expect(await serve.entries('alert')).toEqual([]);
  });

  it('denies a held call when its user cancels, and takes the next message', async () => {
    const serve = await gatewayTo(target);
    const { api, session, stream } = await serve.chat([...oneByOne(shell('bounce web')), { thinkMs: 1500 }]);
    await holdIds(serve, session);
    await api.must('POST', `${session.path}/cancel`, {});
    await unbroken(stream, 'cancelled');
    await eventually(async () => expect((await serve.api('/holds')).body.data).toEqual([]));
    await unbroken(await session.streamTurn(message('Never mind.')));
    expect(commandsRun(target)).toEqual([]);
  });

  it("asks the user what the author's selectors would have asked, once the rules allow it", async () => {
    const serve = await gatewayTo(target);
    const script = [...together(read, shell('ls'), shell('rm -rf data')), ...oneByOne(shell('pwd'))];
    const { session, stream } = await serve.chat(script, { spec: specWith(undefined) });
    const first = await asked(stream);
    expect(first.ids).toEqual(['call_2']);
    expect(serve.verdicts().map(({ needs_confirmation }) => needs_confirmation)).toEqual([undefined, true, undefined]);
    expect(commandsRun(target)).toEqual([]);

    expect((await session.answer(first.turn, [allow('call_2')])).error).toBeUndefined();
    await eventually(() => expect(commandsRun(target).sort()).toEqual(['ls', 'read']));
    await logsCodes(serve, session, Array(4).fill(expect.any(String)));
    expect((await session.answer(await session.paused(), [deny('call_4', 'Not now')])).error).toBeUndefined();
    await session.ended();
    expect(commandsRun(target)).toHaveLength(2);
    expect(await serve.entries('confirmation')).toMatchObject([{ tool_call_id: 'call_2' }]);
    expect(serve.verdicts().at(-1)).toMatchObject({ code: 'USER_DENIED', reason: 'Denied by the user: Not now' });
    expect(await serve.entries('alert')).toEqual([]);
  });

  it('lets the rules alone decide when it is set to', async () => {
    const serve = await gatewayTo(target, { env: { BRIDGE_GATEWAY_CONFIRM: 'false' } });
    await unbroken((await serve.chat(oneByOne(shell('ls')), { spec: specWith(undefined) })).stream);
    expect(commandsRun(target)).toEqual(['ls']);
  });

  it("passes on only the question of a pause, and adds its decisions to the user's reply", async () => {
    const serve = await gatewayTo(target);
    const { session, stream } = await serve.chat(together(shell('ls'), question('Sure?'), shell('rm -rf data')));
    const { turn, ids } = await asked(stream);
    expect(ids).toEqual(['call_2']);
    if (turn.state.status === 'done') expect(await session.events('tool.approval_required')).toEqual([]);
    expect((await session.answer(turn, [respond('call_2', 'yes')])).error).toBeUndefined();
    await session.ended();
    expect(commandsRun(target)).toEqual(['ls']);
    expect(await serve.entries('alert')).toEqual([]);
  });

  it('runs nothing again when a client resumes with no input', async () => {
    const serve = await gatewayTo(target);
    const { session, stream, turn } = await serve.chat(oneByOne(shell('refund'), shell('rm -rf data')));
    await unbroken(stream);
    await unbroken(await session.streamTurn([], turn.id));
    expect(commandsRun(target)).toEqual(['refund']);
  });
}
