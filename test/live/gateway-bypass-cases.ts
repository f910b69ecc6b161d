import { expect, it } from '@jest/globals';
import { oneByOne, subAgent, together } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { holdIds } from '../support/holds.js';
import { allow, apiOf, deny, JSON_TYPE, respond, sendRaw } from './api.js';
import { asked, ended, gatewayTo, message, specWith, unbroken } from './gateway-support.js';
import { commandsRun } from './server-cases.js';
import { OPS, shell, WAREHOUSE } from './tools.js';

const ALLOW_SESSION = {
  type: 'user.tool_approval_policy',
  policies: [{ server_name: OPS, name: 'shell', action: { type: 'allow_session' } }],
};

const isRefused = ({ status, error }) => {
  expect([Math.floor(status / 100), error]).toEqual([4, { message: expect.any(String) }]);
  // The SDK sends a request again after these.
  expect([408, 429]).not.toContain(status);
};

/** Whatever a client sends, a refused or held call does not run. */
export function casesOfBypasses(target) {
  /** The session's turns as TrueForge has them. */
  const turnsOf = ({ id }) => target.api.session(id).turns();

  async function tryToApprove(serve, session, id) {
    const turns = await turnsOf(session);
    for (const input of [[allow(id)], [ALLOW_SESSION], [allow(id), ...message('Go')], [respond(id, 'ok'), allow(id)]]) {
      for (const parent of [undefined, 'auto', 'none', ...turns.map((turn) => turn.id)])
        isRefused(await session.startTurn(input, parent));
      for (const turn of turns) isRefused(await session.postEvents(turn, input));
    }
    const body = JSON.stringify({ input: [allow(id)], previous_turn_id: turns[0].id });
    for (const path of [`/%61pi/v1${session.path}/%74urns`, `/assets/../api/v1${session.path}\\turns#x`])
      isRefused(await sendRaw(serve.gatewayUrl, 'POST', path, { headers: JSON_TYPE, body: `\ufeff${body}` }));
    expect(await turnsOf(session)).toHaveLength(turns.length);
  }

  it('takes no approval of a held call, and still carries out the approver’s word', async () => {
    const serve = await gatewayTo(target);
    const { session, stream } = await serve.chat(oneByOne(shell('bounce web')));
    const [holdId] = await holdIds(serve, session);
    await tryToApprove(serve, session, 'call_1');
    isRefused(await session.startTurn([]));
    expect(commandsRun(target)).toEqual([]);
    await serve.decide(holdId, 'approve');
    await unbroken(stream);
    expect(commandsRun(target)).toEqual(['bounce web']);
  });

  it('takes no approval for an old pause', async () => {
    const serve = await gatewayTo(target);
    const { session, stream } = await serve.chat(oneByOne(shell('rm -rf data'), shell('refund')));
    await unbroken(stream);
    for (const id of ['call_1', 'call_2']) await tryToApprove(serve, session, id);
    expect(commandsRun(target)).toEqual(['refund']);
  });

  it('takes no approval of a blocked call beside one that the user is asked about', async () => {
    const serve = await gatewayTo(target);
    const { session, stream } = await serve.chat(together(shell('ls'), shell('rm -rf data')), {
      spec: specWith(['shell']),
    });
    const { turn } = await asked(stream);
    isRefused(await session.answer(turn, [allow('call_1'), allow('call_2')]));
    await Promise.all([1, 2, 3].map(() => session.answer(turn, [allow('call_1')])));
    await session.ended();
    expect(commandsRun(target)).toEqual(['ls']);
  });

  it('lets a user deny their own held call', async () => {
    const serve = await gatewayTo(target);
    const { session } = await serve.chat(oneByOne(shell('bounce web')));
    const [holdId] = await holdIds(serve, session);
    const turn = await target.api.session(session.id).paused();
    expect((await session.answer(turn, [deny('call_1')])).error).toBeUndefined();
    await session.ended();
    expect((await serve.api(`/holds/${holdId}/approve`, { json: {} })).status).toBe(409);
    expect([commandsRun(target), await serve.entries('alert')]).toEqual([[], []]);
  });

  it("refuses to change a chat's servers in a hold, but takes the same spec again", async () => {
    const serve = await gatewayTo(target);
    const { api, session, stream } = await serve.chat(oneByOne(shell('bounce web')), { spec: specWith([], [OPS]) });
    const [holdId] = await holdIds(serve, session);
    const patch = (name) => api.request('PATCH', session.path, { agent: { spec: specWith([], [name]) } });
    expect([(await patch(WAREHOUSE)).status, (await patch(OPS)).status]).toEqual([409, 200]);
    await serve.decide(holdId, 'approve');
    await unbroken(stream);
    expect(target.executions()).toMatchObject([{ server: OPS }]);
  });

  it('denies an approved call whose agent has other servers by then', async () => {
    const serve = await gatewayTo(target);
    const { id, name } = await target.api.must('POST', '/agents', {
      name: 'bridge-live-moved',
      manifest: specWith(['@all'], [OPS]),
    });
    const { api, session, stream } = await serve.chat(oneByOne(shell('bounce web')), { agent: { name } });
    const [holdId] = await holdIds(serve, session);
    await api.must('PUT', `/agents/${id}`, { manifest: specWith([], [WAREHOUSE]) });
    await serve.decide(holdId, 'approve');
    await unbroken(stream);
    expect([commandsRun(target), serve.verdicts().at(-1).code]).toEqual([[], 'CALL_CHANGED']);
  });

  it('makes every tool pause in a chat that began before the gateway was there', async () => {
    const { id } = await target.api.must('POST', '/sessions', { agent: { spec: specWith(undefined) } });
    const serve = await gatewayTo(target);
    const prompt = target.promptFor(oneByOne({ server: OPS, tool: 'wipe_disk', input: {} }));
    await unbroken(await apiOf(serve.gatewayUrl).session(id).streamTurn(message(prompt)));
    expect([target.executions(), serve.verdicts()]).toMatchObject([[], [{ tool: 'wipe_disk', decision: 'deny' }]]);
  });

  it('takes a message after a cancel that left a sub-agent’s call open, and does not run that call', async () => {
    const serve = await gatewayTo(target);
    const helpers = [
      subAgent('quick', oneByOne(shell('ls'))),
      subAgent('slow', [{ thinkMs: 3000, calls: [shell('pwd')] }]),
    ];
    const { api, session, stream } = await serve.chat(together(...helpers));
    const isQuick = ({ tool_calls }) => tool_calls?.some((call) => call.function?.name?.includes('shell'));
    await eventually(() => expect(stream.frames.some(isQuick)).toBe(true));
    await api.must('POST', `${session.path}/cancel`, {});
    await unbroken(stream, 'cancelled');
    const ranBefore = commandsRun(target);
    await unbroken(await session.streamTurn(message('Never mind.')));
    expect(commandsRun(target)).toEqual(ranBefore);
  });

  it('takes a message straight after one that was cut off', async () => {
    const serve = await gatewayTo(target);
    const { session, stream } = await serve.chat([{ calls: [shell('ls')], cutOff: true }]);
    await unbroken(stream, 'error');
    await unbroken(await session.streamTurn(message('Go on.')));
    expect(commandsRun(target)).toEqual([]);
  });

  it('accepts only one of two answers that differ, and does as that one says', async () => {
    const serve = await gatewayTo(target);
    for (let round = 0; round < 5; round++) {
      const { session, stream } = await serve.chat(oneByOne(shell(`refund ${round}`)), { spec: specWith(['shell']) });
      const { turn } = await asked(stream);
      const [, no] = await Promise.all([allow, deny].map((word) => session.answer(turn, [word('call_1')])));
      await session.ended();
      if (no.error) isRefused(no);
      else expect(commandsRun(target)).not.toContain(`refund ${round}`);
    }
  });

  it('runs no call that a cut-off message left open', async () => {
    const serve = await gatewayTo(target);
    const { session, stream } = await serve.chat([{ calls: [shell('rm -rf data')], cutOff: true }]);
    await unbroken(stream, 'error');
    const next = await session.streamTurn([]);
    if (next.status === 200) await ended(next);
    await unbroken(await session.streamTurn(message('Go on.')));
    expect(commandsRun(target)).toEqual([]);
  });
}
