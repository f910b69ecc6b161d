import { expect, it } from '@jest/globals';
import { oneByOne, question, together } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { allow, MESSAGE, respond } from './api.js';
import { commandsRun, firstRequest, TWO_SUB_AGENTS } from './server-cases.js';
import { shell, slowShell } from './tools.js';

export function casesOfNewTurn(target) {
  it('forks the session and runs the tool again when an answer is repeated', async () => {
    const session = await target.run(oneByOne(shell('deploy')));
    const pause = await session.paused();
    for (let count = 0; count < 2; count++) {
      expect((await session.answer(pause, [allow('call_1')])).data.state).toEqual({ status: 'running' });
      await session.ended();
    }
    expect(commandsRun(target)).toEqual(['deploy', 'deploy']);
    expect(await session.turns()).toMatchObject([
      pause,
      { previous_turn_id: pause.id },
      { previous_turn_id: pause.id },
    ]);
    expect(await session.events('turn.created')).toHaveLength(2);
  });

  it('cancels a running tip before it refuses an answer sent with auto', async () => {
    const session = await target.run(oneByOne(slowShell('deploy', 3000)));
    await session.answer(await session.paused(), [allow('call_1')]);
    await eventually(() => expect(commandsRun(target)).toEqual(['deploy']));
    expect((await session.startTurn([allow('call_1')])).status).toBe(422);
    expect((await session.ended('cancelled')).state.reason).toBe('cancelled-for-next-turn');
  });

  it('refuses anything but one whole answer', async () => {
    const session = await target.run(together(shell('make'), question('Where?')));
    const { id } = await session.paused();
    const reply = respond('call_2', 'staging');
    for (const [input, status, message] of [
      [[allow('call_1')], 422, 'Missing: call_2'],
      [[], 422, 'Missing: call_1, call_2'],
      [[reply, allow('call_1', 'other')], 422, 'unknown thread_id: other'],
      [[reply, allow('call_1'), allow('call_1')], 422, "messages[2] no pending approval for tool_call_id 'call_1'"],
      [[allow('call_2'), allow('call_1')], 422, "no pending approval for tool_call_id 'call_2'"],
      [[MESSAGE], 422, 'user message cannot be sent'],
      [[reply, allow('call_1'), MESSAGE], 400, 'must not mix'],
      [[respond('call_2', ''), allow('call_1')], 400, 'content cannot be empty'],
    ]) {
      expect(await session.startTurn(input, id)).toMatchObject({
        status,
        error: { message: expect.stringContaining(message) },
      });
    }
    expect(await session.turns()).toHaveLength(1);
  });

  it('cancels the other sub-agents when it is answered before the turn ends', async () => {
    const session = await target.run(TWO_SUB_AGENTS);
    const { thread_id } = await firstRequest(session);
    const [running] = await session.turns();
    expect((await session.startTurn([allow('same', thread_id)], running.id)).status).toBe(200);
    expect((await session.turns())[0].state).toMatchObject({ status: 'cancelled', reason: 'cancelled-for-next-turn' });
  });

  it('gives a reused id the earlier decision, with no pause', async () => {
    const session = await target.run(oneByOne(shell('ls', { id: 'again' }), shell('rm -rf data', { id: 'again' })));
    await session.answer(await session.paused(), [allow('again')]);
    await session.ended();
    expect(commandsRun(target)).toEqual(['ls', 'rm -rf data']);
  });

  it('leaves the calls of a cut-off message open, with no request', async () => {
    const session = await target.run([{ cutOff: true, calls: [shell('deploy')] }]);
    const failed = await session.ended('error');
    expect(await session.events('tool.approval_required')).toEqual([]);
    expect((await session.startTurn([MESSAGE])).status).toBe(422);
    await session.startTurn([allow('call_1')], failed.id);
    await session.ended();
    expect(commandsRun(target)).toEqual(['deploy']);
  });

  it('leaves a pause as it is on cancel', async () => {
    const session = await target.run(oneByOne(shell('ls')));
    const pause = await session.paused();
    await target.api.request('POST', `${session.path}/cancel`, {});
    expect(await session.turns()).toEqual([pause]);
  });

  it('moves updated_at when a turn starts, and not when it pauses', async () => {
    const session = await target.run([{ thinkMs: 300, calls: [shell('ls')] }]);
    const updatedAt = async () => (await target.api.request('GET', session.path)).data.updated_at;
    const atStart = await updatedAt();
    const pause = await session.paused();
    expect(await updatedAt()).toBe(atStart);
    await session.answer(pause, [allow('call_1')]);
    expect((await updatedAt()) > atStart).toBe(true);
    await session.ended();
  });

  it('numbers frames, resumes after either cursor, and is silent after the last', async () => {
    const session = await target.run(oneByOne(shell('ls')));
    const pause = await session.paused();
    const framesOf = async (...cursor) => {
      const stream = await session.subscribe(pause, ...cursor);
      await eventually(() => expect(stream.ended).toBe(true));
      return stream.frames;
    };
    const whole = await framesOf();
    expect(whole.map(({ frameId }) => Number(frameId))).toEqual(whole.map((_, index) => index + 1));
    const silent = await session.subscribe(pause, `?after_sequence_number=${whole.length}`);
    expect(await framesOf('?after_sequence_number=2')).toEqual(whole.slice(2));
    expect(await framesOf('?after_sequence_number=2', { 'last-event-id': '4' })).toEqual(whole.slice(4));
    expect(silent).toMatchObject({ status: 200, frames: [], ended: false });
    silent.close();
  });

  it('replies to an answer with the stream of the new turn by default', async () => {
    const session = await target.run(oneByOne(shell('ls')));
    await session.paused();
    const stream = await target.api.stream(`${session.path}/turns`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ input: [allow('call_1')] }),
    });
    await eventually(() => expect(stream.ended).toBe(true));
    expect(stream.frames.map(({ type }) => type).filter((type) => !type.endsWith('.delta'))).toEqual([
      'turn.created',
      'mcp.initialize',
      'tool.response',
      'model.message',
      'turn.done',
    ]);
  });
}
