import { expect, it } from '@jest/globals';
import { replay } from '../../streams/replay.js';
import { parseEvent } from '../../src/adapters/trueforge/api/wire.js';
import { done, message, request, response } from '../support/wire.js';

const gate = { byRules: () => ({ decision: 'allow', code: 'ALLOWED' }) };

it('judges each unanswered pause once, and gives up on its calls only when the session moves on', async () => {
  const events = [
    ...['a', 'b'].flatMap((id) => [message(`m-${id}`, [id]), request(`m-${id}`, [id])]),
    response('a'),
    done(),
  ].map((event) => ({ sessionId: 's', turnId: 't', event: parseEvent(event) }));

  const seen = [];
  for await (const { event } of replay(events, gate)) seen.push([event.tool_call_id, event.decision ?? event.ran]);
  expect(seen).toEqual([
    ['a', 'allow'],
    ['b', 'allow'],
    ['a', true],
    ['b', null],
  ]);
});
