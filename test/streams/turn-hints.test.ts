import { expect, it } from '@jest/globals';
import { TestScheduler } from 'rxjs/testing';
import { turnHints } from '../../streams/turn-hints.js';

const FRAMES = { r: { type: 'tool.response' }, m: { type: 'model.message' }, d: { type: 'turn.done' } };

it.each([
  ['reads results together while the model thinks', 'r 9ms r m 288ms d', '110ms h 189ms h'],
  ['leaves them to a pause that comes at once', 'r 9ms d', '10ms h'],
])('%s', (_name, frames, hints) => {
  new TestScheduler((actual, expected) => expect(actual).toEqual(expected)).run(({ cold, expectObservable }) => {
    const trueforge = { subscribe: () => cold(frames, FRAMES) };
    expectObservable(turnHints(trueforge, 's1', 't1', () => ({}))).toBe(hints, { h: { streamIsDown: false } });
  });
});
