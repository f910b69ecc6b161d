import { expect, it } from '@jest/globals';
import { TraceWriter } from '../../src/adapters/models/trace-writer.js';

const trace = (traceId) => ({ event: 'trace', at: '2026-01-01T00:00:00.000Z', traceId, status: 200 });

it.each([
  ['landed', true],
  ['was lost', false],
])('writes each trace once, after a failed append whose commit %s', async (_, lands) => {
  const written = [];
  let isAway = true;
  const writer = new TraceWriter({
    async append(events) {
      if (lands || !isAway) written.push(...events);
      if (isAway) throw new Error('The store is away.');
    },
    async *read() {
      for (const event of written) yield { event };
    },
  });
  writer.write(trace('a'));
  await writer.flush();
  isAway = false;
  writer.write(trace('b'));
  await writer.flush();

  expect(written.map(({ traceId }) => traceId)).toEqual(['a', 'b']);
});
