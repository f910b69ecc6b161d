import { expect } from '@jest/globals';
import { eventually } from '../support/cli.js';
import { RULES } from '../support/daemon.js';
import { startServe } from '../support/serve.js';
import { apiOf } from './api.js';
import { MODEL } from './targets.js';
import { OPS, WAREHOUSE } from './tools.js';

/** As `RULES`, and holds a shell command with `bounce` in it. */
export const GATEWAY_RULES = {
  ...RULES,
  'ask.md': '---\ntitle: REQUIRE_APPROVAL:^shell$ WHERE bounce:A person picks the moment.\n---\n',
};

/** With no selectors of the author's, the rules alone decide. `undefined` is TrueForge's default ones. */
export const specWith = (require_approval_for_tools, names = [OPS, WAREHOUSE]) => ({
  model: { name: MODEL },
  mcp_servers: names.map((name) => ({ name, preload: true, require_approval_for_tools })),
});

export const message = (content) => [{ type: 'user.message', content }];

export const typesOf = ({ frames }) => frames.map(({ type }) => type).filter((type) => type !== 'model.message.delta');

export const textOf = ({ frames }) =>
  frames.flatMap(({ type, content }) => (type.startsWith('model.message') ? (content ?? []) : [])).join('');

export const resultsOf = ({ frames }) =>
  frames.flatMap(({ type, content }) => (type === 'tool.response' ? content : []));

export const ended = (stream) => eventually(() => (expect(stream.ended).toBe(true), stream));

/** Waits for the end of a stream, which must read as one turn that never paused. */
export async function unbroken(stream, status = 'done') {
  const { frames } = await ended(stream);
  const ofTurns = frames.filter(({ type }) => /^turn\.(created|done)|_required$/.test(type));
  expect(ofTurns).toMatchObject([{ type: 'turn.created' }, { type: 'turn.done', state: { status } }]);
  expect(frames.at(-1).state.required_actions ?? []).toEqual([]);
  expect(frames.filter(({ state }) => state?.status === 'paused')).toEqual([]);
  return stream;
}

/** Waits until a stream asks its client something, and gives the turn to answer and the ids of the calls. */
export const asked = (stream) =>
  eventually(() => {
    const { state } = stream.frames.at(-1);
    expect(state.status === 'paused' || state.required_actions.length > 0).toBe(true);
    const requests = stream.frames.filter(({ type }) => type.endsWith('_required'));
    return {
      turn: { id: stream.frames[0].turn_id, state },
      ids: requests.flatMap(({ tool_calls }) => tool_calls.map(({ id }) => id)),
    };
  });

/** Opens a chat through the gateway at `url`, and sends the message that starts `script`. */
export async function chatAt(url, target, script, { spec = specWith([]), agent = { spec }, credentials = {} } = {}) {
  const api = apiOf(url, credentials);
  const session = api.session((await api.must('POST', '/sessions', { agent })).id);
  const stream = await session.streamTurn(message(target.promptFor(script)), 'none');
  const turn = await eventually(() => ({ id: stream.frames[0].turn_id }));
  return { api, session, stream, turn };
}

/** Starts `serve` in front of the target. */
export async function gatewayTo(target, options = {}) {
  const serve = await startServe(target.url, { rules: GATEWAY_RULES, ...options });
  return Object.assign(serve, {
    chat: (script, more?) => chatAt(serve.gatewayUrl, target, script, more),
    entries: async (events) => (await serve.api(`/log?events=${events}&limit=1000`)).body.data.reverse(),
    decide: async (holdId, word) =>
      expect((await serve.api(`/holds/${holdId}/${word}`, { json: {} })).status).toBe(200),
  });
}
