import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { oneByOne } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { holdIds } from '../support/holds.js';
import { allow, deny } from './api.js';
import { asked, gatewayTo, resultsOf, specWith, unbroken } from './gateway-support.js';
import { commandsRun } from './server-cases.js';
import { shell } from './tools.js';

const holding = (word, who) => `---\ntitle: REQUIRE_APPROVAL:^shell$ WHERE ${word}:Checked first.\n${who}\n---\n`;
const rules = {
  'own.md': holding('send', 'approvers: requester'),
  'money.md': holding('refund', 'approvers: finance'),
};

export function casesOfApprovers(target) {
  const keyOf = async (serve, ...args) => (await serve.cli('keys', 'create', ...args)).stdout.trim();
  const approve = (serve, id, key?) => serve.api(`/holds/${id}/approve`, { key, json: {} });

  it('asks the chat user, once, about a call that the requester must approve', async () => {
    const serve = await gatewayTo(target, { rules });
    const { session, stream } = await serve.chat(oneByOne(shell('send a'), shell('send b')), {
      spec: specWith(['shell']),
    });
    const { turn, ids } = await asked(stream);
    expect([ids, (await approve(serve, (await holdIds(serve, session))[0])).status]).toEqual([['call_1'], 403]);

    expect((await session.answer(turn, [allow('call_1')])).error).toBeUndefined();
    await holdIds(serve, session, 2);
    expect((await session.answer(await session.paused(), [deny('call_2', 'No')])).error).toBeUndefined();
    await session.ended();
    expect(commandsRun(target)).toEqual(['send a']);
    const [{ user }, approved, , denied] = serve.verdicts();
    expect([approved.approved_by, denied.code]).toEqual([[{ name: user, via: 'chat' }], 'USER_DENIED']);
  });

  it('asks the chat user last, where another file needs a group', async () => {
    const serve = await gatewayTo(target, { rules });
    const key = await keyOf(serve, 'ana', '--group', 'finance');
    const { session, stream, turn } = await serve.chat(oneByOne(shell('send refund')));
    const [id] = await holdIds(serve, session);
    const early = await session.answer({ ...turn, ...(await target.api.session(session.id).paused()) }, [
      allow('call_1'),
    ]);
    expect(early.status).toBe(403);

    expect((await approve(serve, id, key)).body.waits_for).toBe('approvers');
    await session.answer((await asked(stream)).turn, [allow('call_1')]);
    await session.ended();
    expect(commandsRun(target)).toEqual(['send refund']);
    expect(
      serve
        .verdicts()
        .at(-1)
        .approved_by.map(({ via }) => via),
    ).toEqual(['key', 'chat']);
  });

  it('does not run a call whose rule came to need more approvers while it waited', async () => {
    const serve = await gatewayTo(target, { rules });
    const key = await keyOf(serve, 'ana', '--group', 'finance');
    const { session, stream } = await serve.chat(oneByOne(shell('refund')));
    const [id] = await holdIds(serve, session);
    writeFileSync(join(serve.sops, 'money.md'), holding('refund', 'approvers: finance\napprovals: 2'));
    await eventually(() => expect(serve.logs('rules_loaded')).toHaveLength(2));

    expect((await approve(serve, id, key)).body.outcome).toMatchObject({ decision: 'deny', code: 'ASK_AGAIN' });
    expect([resultsOf(await unbroken(stream)), commandsRun(target)]).toEqual([
      [expect.stringMatching(/Propose it again/)],
      [],
    ]);
  });
}
