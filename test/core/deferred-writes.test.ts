import { afterEach, beforeEach, expect, it, jest } from '@jest/globals';
import { SessionLog } from '../../src/core/sessions/session-log.js';
import { initialState } from '../../src/core/sessions/session-state.js';

const about = { at: '2026-01-01T00:00:00.000Z', session_id: 's', turn_id: 't' };
const paused = { event: 'paused', ...about, frames: 3, metrics: {} };
const delivery = { event: 'delivery', ...about, targets: ['t'], outcome: 'accepted' };

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

function givenDeferred(write = () => Promise.resolve()) {
  const writes = [];
  const log = new SessionLog(initialState(), { append: (events) => (writes.push(events), write()) }, ['paused']);
  log.record(paused);
  expect([log.state.turns.t.frames, writes]).toEqual([3, []]);
  return { log, writes };
}

it('writes a deferred event once, ahead of the next and as an append of its own', () => {
  const { log, writes } = givenDeferred();
  log.record(delivery);
  jest.runAllTimers();
  expect(writes).toEqual([[paused], [delivery]]);
});

it('writes a deferred event that nothing follows', () => {
  const { writes } = givenDeferred();
  jest.runAllTimers();
  expect(writes).toEqual([[paused]]);
});

it('is not committed unless the deferred events are', async () => {
  const { log } = givenDeferred(() => Promise.reject(new Error('Fenced')));
  await expect(log.committed()).rejects.toThrow('Fenced');
});
