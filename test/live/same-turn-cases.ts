import { expect, it } from '@jest/globals';
import { oneByOne, together } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { allow, deny, MESSAGE } from './api.js';
import { commandsRun, firstRequest, TWO_SUB_AGENTS } from './server-cases.js';
import { OPS, shell } from './tools.js';

export function casesOfSameTurn(target) {
  it('pauses and resumes within one turn, on one stream with no frame ids', async () => {
    const session = await target.run(oneByOne(shell('ls')));
    const turn = await session.paused();
    const stream = await session.subscribe(turn);
    expect((await session.startTurn([allow('call_1')], turn.id)).status).toBe(400);
    expect((await session.postEvents(turn, [allow('call_1')])).status).toBe(201);
    await eventually(() => expect(stream.ended).toBe(true));

    const steps = stream.frames.filter(({ type }) => /^(turn|tool|user)\./.test(type));
    expect(steps.map(({ type, state }) => (type === 'turn.update' ? state.status : type))).toEqual([
      'turn.created',
      'tool.approval_required',
      'paused',
      'user.tool_approval',
      'running',
      'tool.response',
      'turn.done',
    ]);
    expect(stream.frames.filter(({ frameId }) => frameId !== undefined)).toEqual([]);
    expect((await session.postEvents(turn, [allow('call_1')])).status).toBe(409);
  });

  it('holds an allowed call until its whole message is answered, and refuses a batch with one stale answer', async () => {
    const session = await target.run(together(shell('first'), shell('second')));
    const turn = await session.paused();
    await session.postEvents(turn, [allow('call_1')]);
    expect((await session.postEvents(turn, [allow('call_2'), allow('call_1')])).status).toBe(400);
    expect(commandsRun(target)).toEqual([]);
    expect((await session.postEvents(turn, [deny('call_2')])).status).toBe(201);
    await session.ended();
    expect(commandsRun(target)).toEqual(['first']);
  });

  it('queues an answer, with no echo, while another thread works', async () => {
    const session = await target.run(TWO_SUB_AGENTS);
    const answer = allow('same', (await firstRequest(session)).thread_id);
    const [turn] = await session.turns();
    const { data: accepted } = await session.postEvents(turn, [answer]);
    expect(await session.events('user.tool_approval')).toEqual([]);
    expect((await session.postEvents(turn, [answer])).status).toBe(400);
    await eventually(() => expect(commandsRun(target)).toEqual(['first']));
    expect(await session.events('user.tool_approval')).toEqual(accepted);
  });

  it('pauses again on a reused id, so that a late resend approves the new call', async () => {
    const session = await target.run(oneByOne(shell('ls', { id: 'again' }), shell('rm -rf data', { id: 'again' })));
    const turn = await session.paused();
    await session.postEvents(turn, [allow('again')]);
    await eventually(async () => expect(await session.events('tool.approval_required')).toHaveLength(2));
    expect(commandsRun(target)).toEqual(['ls']);
    await session.postEvents(turn, [allow('again')]);
    await session.ended();
    expect(commandsRun(target)).toEqual(['ls', 'rm -rf data']);
  });

  it('stops pausing for a tool under allow_session', async () => {
    const session = await target.run(oneByOne(shell('ls'), shell('rm -rf data')));
    const policies = [{ server_name: OPS, name: 'shell', policy: { type: 'allow_session' } }];
    await session.postEvents(await session.paused(), [{ type: 'user.tool_approval_policy', policies }]);
    await session.ended();
    expect(commandsRun(target)).toEqual(['ls', 'rm -rf data']);
    expect(await session.events('tool.approval_required')).toHaveLength(1);
    expect(await session.events('user.tool_approval')).toEqual([]);
  });

  it('resumes a stream by event id, and loses the deltas of that id', async () => {
    const session = await target.run(oneByOne(shell('ls')));
    const turn = await session.paused();
    const [{ id }] = await session.events('model.message');
    for (const [query, first] of [
      [`?from_event_id=${id}`, 'model.message'],
      [`?after_event_id=${id}`, 'tool.approval_required'],
    ]) {
      const stream = await session.subscribe(turn, query);
      await eventually(() => expect(stream.frames[0].type).toBe(first));
      stream.close();
    }
    expect((await session.subscribe(turn, '?after_sequence_number=1')).status).toBe(400);
    expect((await session.subscribe(turn, '?from_event_id=nonsense')).status).toBe(400);
  });

  it('replaces a paused turn on a new message, and never runs its calls', async () => {
    const session = await target.run(oneByOne(shell('ls')));
    const turn = await session.paused();
    await session.startTurn([MESSAGE]);
    const { id } = await session.ended();
    expect((await session.turns())[0].state).toMatchObject({ status: 'cancelled', reason: 'cancelled-for-next-turn' });
    expect((await session.postEvents(turn, [allow('call_1')])).status).toBe(409);
    expect((await target.api.request('GET', session.path)).data.last_turn_details).toMatchObject({ id });
    expect(commandsRun(target)).toEqual([]);
  });
}
