import { expect, it } from '@jest/globals';
import { evolveFeed, LIVE_ROWS, NO_FEED } from '../../src/console/data/feed.js';

const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
const streamed = (from, to) => ({ frames: range(from, to).map((seq) => ({ seq, json: '{}' })) });
const read = (from, to, next?) => ({
  page: {
    data: range(from, to)
      .reverse()
      .map((seq) => ({ seq })),
    next,
  },
});
const lost = { error: new Error('lost') };

function after(...changes) {
  const feed = changes.reduce(evolveFeed, NO_FEED);
  return { ...feed, data: feed.data.map(({ seq }) => seq) };
}

it.each([
  ['the stream', [streamed(3, 5), read(1, 4)]],
  ['the journal', [read(1, 4), streamed(3, 5)]],
])('shows each verdict once when %s answers first', (_first, changes) => {
  expect(after(...changes)).toMatchObject({ status: 'live', data: [5, 4, 3, 2, 1], next: undefined });
});

it('keeps only the newest of a flood, and pages on from the last that it kept', () => {
  const oldest = 5001 - LIVE_ROWS;
  expect(after(read(1, 2), streamed(3, 5000))).toMatchObject({
    data: range(oldest, 5000).reverse(),
    next: oldest,
    arrived: 4998,
  });
});

it('keeps its rows while the connection is down, and hides no gap once it is back', () => {
  expect(after(read(1, 2), lost)).toMatchObject({ status: 'reconnecting', data: [2, 1] });
  const back = after(read(1, 2), lost, streamed(91, 91), read(89, 90, 89));
  expect(back).toEqual({ status: 'live', data: [91, 90, 89], next: 89, arrived: 1 });
});
