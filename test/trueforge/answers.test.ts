import { expect, it } from '@jest/globals';
import { answersFor } from '../../src/adapters/trueforge/contracts/index.js';
import { call, pauseOf, waiting } from '../support/steps.js';

// Each call's id is its ruling.
const RULINGS = {
  allow: { decision: 'allow' },
  hold: { decision: 'hold' },
  deny: { decision: 'deny', refusal: 'No.' },
};
const unlisted = (id) => waiting(id, { waitsFor: 'resume' });
const question = waiting('question', { waitsFor: 'reply' });
const elsewhere = (id) => waiting(id, { call: call(id, { messageId: 'm2', threadId: 'sub' }) });

const itemsFor = (...pause) => answersFor(pauseOf(...pause), ({ id }) => RULINGS[id]).map(({ item }) => item);
const briefly = (items) => items.map((item) => `${item.tool_call_id}:${item.approval?.status ?? 'result'}`).join(' ');

it.each([
  // What waits, then what is sent under new-turn and under same-turn.
  [['allow', 'deny'], 'allow:allow deny:deny', 'allow:allow deny:deny'],
  [['allow', 'hold'], '', 'allow:allow'],
  [['allow', 'unjudged'], '', 'allow:allow'],
  [['allow', question], '', 'allow:allow'],
  [[question], '', ''],
  [['deny', 'unjudged'], '', 'deny:deny'],
  [['deny', 'hold', question], 'deny:deny hold:deny question:result', 'deny:deny'],
  [['allow', unlisted('deny')], 'allow:allow deny:result', 'allow:allow deny:result'],
  [['deny', unlisted('allow')], 'deny:deny', 'deny:deny'],
  [['deny', unlisted('unjudged'), elsewhere('allow')], '', 'allow:allow'],
])('answers no more than is safe, case %#', (calls, ...expected) => {
  expect(['new-turn', 'same-turn'].map((contract) => briefly(itemsFor(contract, calls)))).toEqual(expected);
});

it('leaves a new-turn pause with a sign-in to the person, unless a call is refused', () => {
  const sent = (id) => briefly(itemsFor('new-turn', [id], { needsPerson: true }));
  expect([sent('allow'), sent('deny')]).toEqual(['', 'deny:deny']);
});

it('addresses each answer to its own thread, and marks a notice as the gate’s', () => {
  const notice = expect.stringContaining('from the gate, not from a person');
  expect(itemsFor('new-turn', [elsewhere('deny'), 'hold', question])).toEqual([
    { type: 'user.tool_approval', thread_id: 'sub', tool_call_id: 'deny', approval: { status: 'deny', reason: 'No.' } },
    {
      type: 'user.tool_approval',
      thread_id: 'main',
      tool_call_id: 'hold',
      approval: { status: 'deny', reason: notice },
    },
    { type: 'user.tool_response', thread_id: 'main', tool_call_id: 'question', content: notice },
  ]);
});
