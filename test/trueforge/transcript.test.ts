import { describe, expect, it } from '@jest/globals';
import { Transcript } from '../../src/adapters/trueforge/transcript/transcript.js';
import { approval, created, done, inTurn, message, request, response, update } from '../support/wire.js';

const ask = request('m1', ['a', 'b']);
const asked = [created(), message('m1', ['a', 'b']), ask];
const paused = [...asked, update('paused')];
const ended = [...asked, done([ask])];
const signIn = { type: 'mcp.auth_required' };
const both = ['m1/a approval', 'm1/b approval'];
const REFUSAL = JSON.stringify({ error: [{ type: 'text', text: '{"error":"User denied tool call: No."}' }] });

/** Folds turns `t1`, `t2` and so on, and puts the steps and the waiting calls in a few words. */
function given(...turns) {
  const transcript = new Transcript();
  const steps = turns
    .flatMap((events, index) => inTurn(`t${index + 1}`, ...events))
    .flatMap((each) => transcript.apply(each));
  const pause = transcript.pause();
  const nameOf = ({ kind, allowed }) => (kind === 'answer' ? (allowed ? 'allow' : 'deny') : kind);
  return {
    transcript,
    pause,
    steps: steps.map((step) => step.type ?? `${nameOf(step)} ${step.call?.id ?? step.previousTurnId}`),
    waiting: pause?.waiting.map(({ call, waitsFor }) => `${call.messageId}/${call.id} ${waitsFor}`) ?? [],
  };
}

describe('a pause', () => {
  const later = [approval('a'), approval('b'), update('running'), message('m2', ['c']), request('m2', ['c'])];
  it.each([
    ['a turn that ended with requests', ended, { contract: 'new-turn', resting: true, needsPerson: false }],
    ['a paused turn', paused, { contract: 'same-turn', resting: true, needsPerson: false }],
    ['a running turn that has paused before', [...paused, ...later], { contract: 'same-turn', resting: false }],
    ['a sign-in beside requests', [...asked, done([ask, signIn])], { contract: 'new-turn', needsPerson: true }],
  ])('is seen in %s', (_name, events, expected) => {
    expect(given(events).pause).toMatchObject({ turnId: 't1', ...expected });
  });

  it('is not seen before the turn shows its contract, except by replay', () => {
    const { pause, transcript } = given(asked);
    expect([pause, transcript.pause({ early: true }).waiting.length]).toEqual([undefined, 2]);
  });

  it('leaves out what was set aside, which stays alive', () => {
    const { transcript } = given(asked);
    transcript.setAside();
    inTurn('t1', message('m2', ['c']), request('m2', ['c'])).forEach((each) => transcript.apply(each));
    expect(transcript.pause({ early: true }).waiting.map(({ call }) => call.id)).toEqual(['c']);
    expect(transcript.alive('m1', 'a')).toBe(true);
  });

  it('names a call with no stored message, so that it can be denied', () => {
    const unreadable = { ...message('m1', []), tool_calls: [{ id: 7 }] };
    expect(given([unreadable, ask, update('paused')]).pause.waiting.map(({ call }) => [call.id, call.wire])).toEqual([
      ['a', undefined],
      ['b', undefined],
    ]);
  });
});

const question = request('m1', ['b'], { type: 'tool.response_required' });
const policy = (name) => ({ type: 'user.tool_approval_policy', policies: [{ server_name: 'ops', name }] });
const reply = { type: 'user.tool_response', tool_call_id: 'b' };
const reused = [approval('a'), approval('b'), response('a'), message('m2', ['a']), request('m2', ['a'])];
const threads = [message('m2', ['a'], 'sub'), request('m2', ['a'], { thread_id: 'sub' }), approval('a', 'deny', 'sub')];

it.each([
  // The turns, then the steps and what waits at the end.
  [
    'unknown events and fields',
    [[null, { type: 'toString' }, ...asked, { ...update('paused'), more: 1 }, { type: 'new' }]],
    [],
    both,
  ],
  [
    'a question and an unlisted call',
    [[message('m1', ['a', 'b']), done([question])]],
    [],
    ['m1/a resume', 'm1/b reply'],
  ],
  ['a reply', [[message('m1', ['b']), question, update('paused'), reply]], ['deny b'], []],
  [
    'a request that the turn’s end leaves out',
    [[...asked, done([request('m1', ['b'])])]],
    [],
    ['m1/a resume', 'm1/b approval'],
  ],
  [
    'a repeated pause after a partial allow',
    [[...paused, approval('a'), update('paused')]],
    ['allow a'],
    ['m1/b approval'],
  ],
  [
    'a repeated pause after a partial denial',
    [[...paused, approval('a', 'deny'), update('paused')]],
    ['deny a'],
    ['m1/b approval'],
  ],
  ['any status but deny as an allow', [[...paused, approval('a', 'denied')]], ['allow a'], ['m1/b approval']],
  [
    'answers in a new turn',
    [ended, [created([approval('a'), approval('b', 'deny')], 't1'), response('a'), response('b', REFUSAL)]],
    ['allow a', 'deny b', 'resumed t1', 'result a'],
    [],
  ],
  ['a reused call id as a new call', [[...paused, ...reused]], ['allow a', 'allow b', 'result a'], ['m2/a approval']],
  ['one id in two threads', [[...paused, ...threads]], ['deny a'], both],
  [
    'an inherited denial',
    [[message('m0', ['a']), request('m0', ['a']), approval('a', 'deny'), message('m1', ['a']), response('a', REFUSAL)]],
    ['deny a', 'deny a'],
    [],
  ],
  [
    'an allowed tool that quotes a denial',
    [[...paused, approval('a'), response('a', REFUSAL)]],
    ['allow a', 'result a'],
    ['m1/b approval'],
  ],
  ['a policy that covers the calls', [[...paused, policy('shell')]], ['APPROVAL_POLICY_SET', 'allow a', 'allow b'], []],
  ['a policy for another tool', [[...paused, policy('query')]], ['APPROVAL_POLICY_SET'], both],
  ['a same-turn sign-in', [[created(), signIn, update('paused')]], [], []],
  ['a new-turn sign-in', [[created(), done([signIn])]], [], []],
  ['a cancelled same-turn pause', [[...paused, done([], 'cancelled'), update('paused')]], [], []],
  ['a failed turn with open calls', [[...asked, done([], 'error')]], ['TURN_ENDED_WITH_OPEN_CALLS'], []],
  ['a message that replaces a pause', [paused, [created([{ type: 'user.message' }]), update('running')]], [], []],
])('reads %s', (_name, turns, steps, waiting) => {
  expect(given(...turns)).toMatchObject({ steps, waiting });
});

describe('an unknown shape', () => {
  it.each([
    ['a status', [...asked, update('suspended')], '"suspended"'],
    ['an ending', [...asked, done([], 'suspended')], '"suspended"'],
    ['an action beside known ones', [...asked, done([ask, { type: 'budget.required' }])], '"budget.required"'],
    ['a request', [...asked, done([{ ...ask, tool_calls: ['a'] }])], 'tool_calls.0'],
    ['a state', [...asked, { type: 'turn.update', state: 'paused' }], 'turn.update'],
    ['a pause with no request', [created(), update('paused')], 'no request'],
  ])('of %s is reported with its cause, and not answered', (_name, events, cause) => {
    const { steps, pause, transcript } = given(events);
    expect([steps, pause]).toEqual([['UNKNOWN_PAUSE_SHAPE'], undefined]);
    expect(transcript.turn.unknownShape).toContain(cause);
  });

  it.each([
    ['the request is stored late', [[message('m1', ['a', 'b']), update('paused'), ask]], both],
    ['the turn runs again', [[update('suspended'), update('running'), ...asked]], both],
    ['the turn ends', [[update('suspended'), done()]], []],
    ['another turn starts', [[done([], 'suspended')], ended], both],
  ])('is over when %s', (_name, turns, expected) => {
    const { transcript, waiting } = given(...turns);
    expect([transcript.turn.unknownShape, waiting]).toEqual([undefined, expected]);
  });
});

it('keeps an allowed call alive until its result, and goes by the last time that it could read', () => {
  const { transcript } = given([...paused, { ...approval('a'), created_at: '2027-01-04T00:00:00Z' }]);
  expect(transcript.alive('m1', 'a')).toBe(true);
  transcript.apply({ turnId: 't1', event: { ...response('a'), created_at: 'soon' } });
  expect([transcript.alive('m1', 'a'), transcript.lastEventAt]).toEqual([false, Date.parse('2027-01-04')]);
});

it('explains a pause by denials that were still queued, until their thread moves on', () => {
  const denied = [...asked, approval('a', 'deny'), approval('b', 'deny')];
  expect(given([...denied, update('paused')]).steps).toEqual(['deny a', 'deny b']);
  expect(given([...denied, message('m2', []), update('paused')]).steps).toContain('UNKNOWN_PAUSE_SHAPE');
});

it('does not explain an unknown pause by a sign-in that is over', () => {
  const signedIn = [
    { type: 'mcp.auth_required' },
    update('paused'),
    { type: 'user.mcp_auth_continue' },
    update('running'),
  ];
  const transcript = new Transcript();
  for (const event of inTurn('t1', ...signedIn, { type: 'budget.required' }, update('paused'))) transcript.apply(event);
  expect(transcript.turn.unknownShape).toEqual(expect.stringContaining('no request'));
});

it('does not let a tool that ran unpaused hide by quoting a denial', () => {
  const transcript = new Transcript();
  const events = inTurn('t1', created(), message('m1', ['a']), {
    type: 'tool.response',
    tool_call_id: 'a',
    content: REFUSAL,
  });
  expect(events.flatMap((event) => transcript.apply(event))).toMatchObject([{ kind: 'result' }]);
});
