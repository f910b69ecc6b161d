import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { oneByOne } from '../../fixtures/simulator/index.js';
import { eventually } from '../support/cli.js';
import { holdIds } from '../support/holds.js';
import { allow, apiOf, deny } from './api.js';
import { asked, gatewayTo, message, resultsOf, specWith, unbroken } from './gateway-support.js';
import { commandsRun } from './server-cases.js';
import { shell } from './tools.js';

const openHolds = async (serve) => (await serve.api('/holds')).body.data;

/** Every way to read or change a turn. */
const requestsAbout = ({ path }, { id }) => [
  ...['', '/events', '/turns', `/turns/${id}`, `/turns/${id}/events`, `/turns/${id}/subscribe`].map((rest) => [
    'GET',
    path + rest,
  ]),
  ...[[allow('call_1')], [deny('call_1')], [], message('Hello')].map((input) => ['POST', `${path}/turns`, { input }]),
  ...[allow, deny].map((answer) => ['POST', `${path}/turns/${id}/events`, { events: [answer('call_1')] }]),
  ['POST', `${path}/cancel`, {}],
  ['PATCH', path, { agent: { spec: specWith([]) } }],
  ['DELETE', path],
];

/** The gateway to a server with sign-in. `target.logIn(user, { brief? })` gives a token; a brief one can `expire()`. */
export function casesOfUsers(target) {
  async function expectShutOut(serve, credentials, { session, turn }, statuses) {
    const api = apiOf(serve.gatewayUrl, credentials);
    for (const request of requestsAbout(session, turn)) {
      const { status, data } = await api.request(...request);
      expect([request, statuses.includes(status) || status, data]).toEqual([request, true, undefined]);
    }
  }

  /** A chat whose call is held, and whose owner's token has expired since. */
  async function outlivedHold() {
    const serve = await gatewayTo(target);
    const login = await target.logIn('first', { brief: true });
    const chat = await serve.chat(oneByOne(shell('bounce web')), { credentials: login.cookie });
    const [holdId] = await holdIds(serve, chat.session);
    await login.expire();
    return { serve, login, chat, holdId };
  }

  /** Signs in again and opens the chat, as the UI does. Gives the chat once its answer is over. */
  async function reopen(serve, { session: { id }, turn }) {
    const session = apiOf(serve.gatewayUrl, (await target.logIn('first')).cookie).session(id);
    await session.events();
    await session.ended();
    return unbroken(await session.subscribe(turn));
  }

  it("governs two users' calls in their names, and keeps their tokens out of the store and the log", async () => {
    const [first, second] = [await target.logIn('first'), await target.logIn('second')];
    const serve = await gatewayTo(target);
    const run = async ({ name }, credentials) => {
      const script = oneByOne(...['refund', 'rm -rf', 'bounce'].map((command) => shell(`${command} ${name}`)));
      const { session, stream } = await serve.chat(script, { credentials });
      await serve.decide((await holdIds(serve, session))[0], 'approve');
      await unbroken(stream);
      const verdicts = (await serve.entries('verdict')).filter(({ session_id }) => session_id === session.id);
      expect(verdicts.map(({ decision, user }) => [decision, user])).toEqual(
        ['allow', 'deny', 'hold', 'allow'].map((decision) => [decision, name]),
      );
    };
    await Promise.all([run(first, first.cookie), run(second, second.bearer)]);
    expect(commandsRun(target).toSorted()).toEqual(
      [first, second].flatMap(({ name }) => [`refund ${name}`, `bounce ${name}`]).toSorted(),
    );

    // Killed, so that the write-ahead log is still there to search.
    await serve.stop('SIGKILL');
    const files = readdirSync(serve.cwd).map((file) => readFileSync(join(serve.cwd, file), 'latin1'));
    const written = [...files, serve.process.stdout, serve.process.stderr].join('\n');
    expect(files.join('')).toContain(`refund ${first.name}`);
    for (const part of [first, second].flatMap(({ token }) => token.split('.')))
      expect([part, written.includes(part)]).toEqual([part, false]);
  });

  it("lets nobody else read, follow, answer or cancel a user's held turn", async () => {
    const [first, second] = [await target.logIn('first'), await target.logIn('second')];
    const serve = await gatewayTo(target);
    for (const [owner, other] of [
      [first, second],
      [second, first],
    ]) {
      const chat = await serve.chat(oneByOne(shell(`bounce ${owner.name}`)), { credentials: owner.bearer });
      const [holdId] = await holdIds(serve, chat.session);
      await expectShutOut(serve, other.cookie, chat, [403, 404]);
      await expectShutOut(serve, {}, chat, [401]);
      await serve.decide(holdId, 'approve');
      await unbroken(chat.stream);
      await expectShutOut(serve, other.bearer, chat, [403, 404]);
    }
    expect(commandsRun(target)).toEqual([`bounce ${first.name}`, `bounce ${second.name}`]);
  });

  it('takes a confirmation only from the user who was asked', async () => {
    const [first, second] = [await target.logIn('first'), await target.logIn('second')];
    const serve = await gatewayTo(target);
    const chat = await serve.chat(oneByOne(shell('refund')), { spec: specWith(undefined), credentials: first.cookie });
    const { turn } = await asked(chat.stream);
    await expectShutOut(serve, second.cookie, chat, [403, 404]);
    expect(commandsRun(target)).toEqual([]);
    expect((await chat.session.answer(turn, [allow('call_1')])).error).toBeUndefined();
    await chat.session.ended();
    expect(commandsRun(target)).toEqual(['refund']);
    expect(await serve.entries('confirmation')).toMatchObject([{ user: first.name }]);
  });

  it("carries out an approval that outlives the token at the owner's next request", async () => {
    const { serve, login, chat, holdId } = await outlivedHold();
    await serve.decide(holdId, 'approve');
    await unbroken(chat.stream, 'error');
    expect(chat.stream.frames.at(-1).state.message).toMatch(/sign-in has expired/);
    await expectShutOut(serve, (await target.logIn('second')).cookie, chat, [403, 404]);
    expect(commandsRun(target)).toEqual([]);

    expect(resultsOf(await reopen(serve, chat))).toEqual(['ok']);
    expect(commandsRun(target)).toEqual(['bounce web']);
    expect(serve.verdicts().at(-1)).toMatchObject({ decision: 'allow', user: login.name });
  });

  it('denies a hold when its user cancels with an expired token', async () => {
    const { serve, chat, holdId } = await outlivedHold();
    const cancel = (api) => api.request('POST', `${chat.session.path}/cancel`, {});
    expect((await cancel(apiOf(serve.gatewayUrl, { cookie: 'id_token=made-up' }))).status).toBe(401);
    expect(await openHolds(serve)).toHaveLength(1);

    expect((await cancel(chat.api)).status).toBe(401);
    expect((await serve.api(`/holds/${holdId}/approve`, { json: {} })).status).toBe(409);
    expect(resultsOf(await reopen(serve, chat))).toEqual([expect.stringContaining('cancelled')]);
    expect(commandsRun(target)).toEqual([]);
  });

  it('takes such a cancel after an approval that could not be carried out yet', async () => {
    const { serve, chat, holdId } = await outlivedHold();
    await serve.decide(holdId, 'approve');
    await unbroken(chat.stream, 'error');
    expect((await chat.api.request('POST', `${chat.session.path}/cancel`, {})).status).toBe(401);
    await reopen(serve, chat);
    await eventually(async () => expect(await openHolds(serve)).toEqual([]));
    expect(commandsRun(target)).toEqual([]);
  });
}
