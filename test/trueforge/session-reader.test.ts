import { expect, it } from '@jest/globals';
import { TrueForgeError } from '../../src/adapters/trueforge/api/http.js';
import { SessionReader } from '../../src/adapters/trueforge/api/session-reader.js';
import { done, update } from '../support/wire.js';

const PAGE = 4;
const SHAPES = { D: done(), P: update('paused') };
const stored = (id) => ({ turnId: 't1', event: { type: 'model.message', ...SHAPES[id[0]], id } });

/**
 * A reader of a list that is written oldest first, such as `a b D1`. An id that starts with D ends a turn, one with P
 * pauses it, and HUGE is too large to read.
 */
function reading() {
  const server = { list: '', requests: 0, onRequest: () => undefined };
  const events = async (_sessionId, { limit = PAGE, pageToken = '0' }) => {
    server.onRequest(++server.requests);
    const ids = server.list.split(' ').filter(Boolean).reverse();
    const end = Number(pageToken) + Math.min(limit, PAGE);
    const page = ids.slice(Number(pageToken), end);
    if (page.includes('HUGE')) throw new TrueForgeError('too large', { tooLarge: true });
    return { items: page.map(stored), next: end < ids.length ? String(end) : undefined };
  };
  const reader = new SessionReader({ events }, 's1');
  async function read(list) {
    Object.assign(server, { list, requests: 0 });
    const found = await reader.read();
    reader.accept(found);
    return [...(found.afresh ? ['afresh:'] : []), ...found.events.map(({ event }) => event.id)].join(' ');
  }
  return { server, reader, read };
}

const failing = (failure, atRequest) => (count) => {
  if (count === atRequest) throw new TrueForgeError('failed', failure);
};
const GONE = { status: 404, fromTrueForge: true };

it.each([
  // The list at one look and at the next, then what the second gives.
  ['nothing twice', 'a b D1 c', 'a b D1 c', ''],
  ['the first events of an empty session', '', 'a b', 'a b'],
  ['news of several pages, oldest first', 'a D1', 'a D1 b c d e f D2 g h i', 'b c d e f D2 g h i'],
  ['an event stored late, in the middle', 'a D1 b d e f g h', 'a D1 b c d e f g h i', 'c i'],
  ['an answer stored late, behind the last pause', 'a P1 c P2', 'a P1 b c P2', 'b'],
  ['a fork from before its anchor afresh', 'a D1 b D2', 'a D1 x', 'afresh: a D1 x'],
  ['a fork from its anchor afresh, and whole', 'a D1 b', 'a D1 x', 'afresh: a D1 x'],
  ['a new root afresh', 'a b', 'x', 'afresh: x'],
  ['what follows an event that is too large', '', 'a HUGE b c d e f', 'b c d e f'],
  ['that only once', 'a HUGE b c', 'a HUGE b c d', 'd'],
  ['afresh when one comes after its anchor', 'a D1', 'a D1 HUGE b', 'afresh: b'],
])('gives %s', async (_name, before, after, expected) => {
  const { read } = reading();
  await read(before);
  expect(await read(after)).toBe(expected);
  expect(await read(after)).toBe('');
});

it.each(['D1', 'P1 P2'])('goes back no further than %s, however long the session', async (end) => {
  const { server, read } = reading();
  const long = `${Array.from({ length: 100 }, (_, index) => `e${index}`).join(' ')} ${end}`;
  await read(long);
  expect([await read(`${long} x`), server.requests]).toEqual(['x', 1]);
});

it('gives the same events until their reading is accepted, and starts a new transcript only afresh', async () => {
  const { server, reader, read } = reading();
  const { transcript } = reader;
  server.list = 'a D1';
  await reader.read();
  expect(await read('a D1')).toBe('a D1');
  expect(reader.transcript).toBe(transcript);
  await read('x');
  expect(reader.transcript).not.toBe(transcript);
});

it('neither repeats nor loses an event when offsets shift between pages', async () => {
  const { server, read } = reading();
  server.onRequest = (count) => count === 2 && (server.list = 'a b c d e f g h');
  expect([await read('a b c d e f'), await read('a b c d e f g h')]).toEqual(['a b c d e f', 'g h']);
});

it('reads a deleted session as empty', async () => {
  const { server, read } = reading();
  await read('a D1');
  server.onRequest = failing(GONE, 1);
  expect(await read('a D1')).toBe('afresh:');
});

it.each([
  ['a 404 from a proxy', { status: 404 }, 1],
  ['a 404 on a later page', GONE, 2],
  ['a 500 on a later page', { status: 500 }, 2],
])('fails at %s, and loses nothing', async (_name, failure, atRequest) => {
  const { server, read } = reading();
  await read('a D1');
  server.onRequest = failing(failure, atRequest);
  await expect(read('a D1 b c d e f')).rejects.toThrow('failed');
  server.onRequest = () => undefined;
  expect(await read('a D1 b c d e f')).toBe('b c d e f');
});
