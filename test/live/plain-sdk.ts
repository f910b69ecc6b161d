import { expect } from '@jest/globals';
import { eventually } from '../support/cli.js';
import { apiOf } from './api.js';

const renaming = (rename) =>
  function renamed(value) {
    if (Array.isArray(value)) return value.map(renamed);
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [rename(key), renamed(each)]));
  };
const toCamel = renaming((key) => key.replace(/_(.)/g, (_, letter) => letter.toUpperCase()));
const toSnake = renaming((key) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));

/** A pause that keeps its turn leaves the stream open, so reading stops there too. */
function reading(stream) {
  expect(stream.status).toBe(200);
  async function* withMetadata() {
    for (let index = 0; ; index++) {
      await eventually(() => expect(stream.ended || index < stream.frames.length).toBe(true), 60_000);
      if (index === stream.frames.length) return;
      const { frameId, ...event } = stream.frames[index];
      yield { data: toCamel(event), id: frameId };
      if (event.state?.status === 'paused') return stream.close();
    }
  }
  return { withMetadata };
}

/** The part of TrueForge's SDK that the cases use, made of the plain client, for where the SDK is not at hand. */
export function plainSdk(url) {
  const api = apiOf(url);
  const reply = async (method, path, body?) => ({ data: toCamel(await api.must(method, path, toSnake(body))) });

  async function createTurnStream(id, { input }) {
    const session = api.session(id);
    const newest = (await session.turns()).at(-1);
    if (newest?.state.status !== 'paused') return reading(await session.streamTurn(toSnake(input)));
    const seen = (await session.events()).at(-1);
    const rest = await session.subscribe(newest, `?after_event_id=${seen.id}`);
    expect((await session.postEvents(newest, toSnake(input))).error).toBeUndefined();
    return reading(rest);
  }

  return {
    sessions: {
      create: (body) => reply('POST', '/sessions', body),
      createTurn: (id, body) => reply('POST', `/sessions/${id}/turns`, { ...body, stream: false }),
      createTurnStream,
      getTurn: (id, turnId) => reply('GET', `/sessions/${id}/turns/${turnId}`),
      listTurnEvents: async (id, turnId) => toCamel(await api.all(`/sessions/${id}/turns/${turnId}/events`)),
      subscribeToTurn: async (id, turnId, { afterSequenceNumber: after }) =>
        reading(await api.session(id).subscribe({ id: turnId }, after ? `?after_sequence_number=${after}` : '')),
    },
  };
}
