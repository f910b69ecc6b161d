import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { CONTRACTS, oneByOne } from '../../fixtures/simulator/index.js';
import { allow, deny, JSON_TYPE } from '../live/api.js';
import { asked, ended, gatewayTo, message, resultsOf, specWith, textOf, unbroken } from '../live/gateway-support.js';
import { commandsRun } from '../live/server-cases.js';
import { simulatedTarget, useTarget } from '../live/targets.js';
import { shell } from '../live/tools.js';
import { eventually } from '../support/cli.js';
import { holdIds } from '../support/holds.js';

describe.each(CONTRACTS)('under %s', (contract) => {
  const target = useTarget(() => simulatedTarget({ contract }));

  it("rebuilds an answer from stored events when a hold outlasts TrueForge's streams", async () => {
    const serve = await gatewayTo(target);
    const script = [{ content: 'First.', calls: [shell('ls')] }, ...oneByOne(shell('bounce web'))];
    const { session, stream, turn } = await serve.chat(script);
    const [holdId] = await holdIds(serve, session);
    target.simulator.settings.streamTtlMs = 0;
    const late = await session.subscribe(turn);
    await eventually(() => expect(textOf(late)).toMatch(new RegExp(`^First\\..*${holdId}`)));
    await serve.decide(holdId, 'approve');
    await Promise.all([unbroken(stream), unbroken(late)]);
    expect([resultsOf(late), late.frames.at(-1)]).toEqual([resultsOf(stream), stream.frames.at(-1)]);

    target.simulator.inject({ route: 'GET T/events', drop: true });
    const { status, frames } = await ended(await session.subscribe(turn));
    // A turn that is over, and was never part of a chain, gets TrueForge's own refusal.
    expect([status, frames.at(-1)?.state.status]).toEqual(contract === 'new-turn' ? [200, 'error'] : [412, undefined]);
  });

  it('passes a sign-in to an MCP server to the user, and judges the calls after it', async () => {
    const serve = await gatewayTo(target);
    const script = [{ signIn: true, calls: [shell('rm -rf data')] }, ...oneByOne(shell('ls'))];
    const { session, stream, turn } = await serve.chat(script);
    await eventually(() =>
      expect(stream.frames.slice(-2)).toMatchObject([{ type: 'mcp.auth_required' }, { state: {} }]),
    );
    if (contract === 'new-turn') await unbroken(await session.streamTurn([]));
    else expect((await session.postEvents(turn, [{ type: 'user.mcp_auth_continue' }])).error).toBeUndefined();
    await ended(stream);
    expect(commandsRun(target)).toEqual(['ls']);
    expect(serve.verdicts()).toMatchObject([
      { source: 'gateway', decision: 'deny' },
      { source: 'gateway', decision: 'allow' },
    ]);
  });

  it.each([
    ['a halt', async (serve) => expect((await serve.api('/halt', { json: { reason: 'Incident' } })).status).toBe(200)],
    [
      'a newer rule',
      (serve) => {
        writeFileSync(join(serve.sops, 'late.md'), '---\ntitle: BLOCK:^shell$ WHERE refund:Not today.\n---\n');
        return eventually(() => expect(serve.logs('rules_loaded')).toHaveLength(2));
      },
    ],
  ])('does not run a call that the user confirms after %s', async (_, change) => {
    const serve = await gatewayTo(target);
    const { session, stream } = await serve.chat(oneByOne(shell('refund')), { spec: specWith(['shell']) });
    const { turn } = await asked(stream);
    await change(serve);
    await session.answer(turn, [allow('call_1')]);
    await session.ended();
    expect([commandsRun(target), serve.verdicts().at(-1).decision]).toEqual([[], 'deny']);
  });

  it('asks the user about a held call only once an approver has agreed', async () => {
    const serve = await gatewayTo(target);
    const { session, stream } = await serve.chat(oneByOne(shell('bounce web')), { spec: specWith(['shell']) });
    const [holdId] = await holdIds(serve, session);
    await eventually(() => expect(textOf(stream)).toContain(holdId));
    await serve.decide(holdId, 'approve');
    const { turn, ids } = await asked(stream);
    expect([ids, commandsRun(target)]).toEqual([['call_1'], []]);
    await session.answer(turn, [allow('call_1')]);
    await session.ended();
    expect(commandsRun(target)).toEqual(['bounce web']);
  });

  it('counts a call against a limit while its user is asked, and no longer once they say no', async () => {
    const rules = { 'once.md': '---\nmax_calls: shell <= 1\nper: agent\nwindow: 1d\n---\n' };
    const serve = await gatewayTo(target, { rules });
    const refund = (selectors) => serve.chat(oneByOne(shell('refund')), { spec: specWith(selectors) });
    const { session, stream } = await refund(['shell']);
    const { turn } = await asked(stream);
    await unbroken((await refund([])).stream);
    expect(commandsRun(target)).toEqual([]);

    await session.answer(turn, [deny('call_1')]);
    await session.ended();
    await Promise.all([1, 2, 3].map(async () => unbroken((await refund([])).stream)));
    expect(commandsRun(target)).toEqual(['refund']);
  });

  it('empties the notice of a hold before it asks the user, since the chat folds its buttons away behind text', async () => {
    const serve = await gatewayTo(target);
    const { session, stream } = await serve.chat(oneByOne(shell('bounce web')), { spec: specWith(['shell']) });
    const [holdId] = await holdIds(serve, session);
    await eventually(() => expect(textOf(stream)).toContain(holdId));
    await serve.decide(holdId, 'approve');
    await asked(stream);
    const notices = stream.frames.filter(({ id }) => id?.endsWith('.notice'));
    expect(notices.map(({ type }) => type)).toEqual(['model.message', 'model.message.delta', 'model.message']);
    expect([notices[2].id, textOf({ frames: [notices[2]] })]).toEqual([notices[0].id, '']);
  });

  it('ends the stream of a hold whose chat is deleted, and blames no connection', async () => {
    const serve = await gatewayTo(target);
    const { api, session, stream } = await serve.chat(oneByOne(shell('bounce web')));
    await holdIds(serve, session);
    await api.must('DELETE', session.path);
    await ended(stream);
    // A turn that is paused in place is cancelled by TrueForge itself.
    expect(stream.frames.at(-1).state).toMatchObject(
      contract === 'new-turn' ? { status: 'error', message: 'This chat has been deleted.' } : { status: 'cancelled' },
    );
  });

  it('cuts off a client that stops reading, and finishes its turn', async () => {
    const serve = await gatewayTo(target);
    const { session, stream } = await serve.chat([
      { content: 'Hello.' },
      ...oneByOne(...Array(30).fill(shell('cat log', { result: 'x'.repeat(2 ** 20) }))),
    ]);
    await unbroken(stream);
    const request = httpRequest(`${serve.gatewayUrl}/api/v1${session.path}/turns`, {
      method: 'POST',
      headers: JSON_TYPE,
    });
    const [reply] = await once(request.end(JSON.stringify({ input: message('Go on.') })), 'response');
    await eventually(() => expect(commandsRun(target)).toHaveLength(30));
    await expect(once(reply.resume(), 'end')).rejects.toMatchObject({ code: 'ECONNRESET' });
  });
});
