import { describe, expect, it } from '@jest/globals';
import { asyncScheduler, map, NEVER } from 'rxjs';
import { judge } from '../../operators/judge.js';
import { STALE_AFTER_MS } from '../../src/adapters/trueforge/session/pace.js';
import { countSteps } from '../../src/policy/history.js';
import { gateOf, governorOf, judged, sessionWith } from '../support/judging.js';
import { marbles } from '../support/marbles.js';
import { call, CALLER, JUDGEMENTS, NOW, pauseOf, waiting } from '../support/steps.js';

const old = waiting('a', { since: NOW - STALE_AFTER_MS - 1 });
const steps = {
  n: pauseOf('new-turn', ['a', 'b']),
  s: pauseOf('same-turn', ['a', 'b']),
  q: pauseOf('new-turn', ['a', waiting('b', { waitsFor: 'reply' })]),
  u: pauseOf('same-turn', [waiting('a', { waitsFor: 'resume' }), 'b']),
  o: pauseOf('new-turn', [old]),
  r: { kind: 'result', call: call('a'), content: 'ok', at: NOW },
};
const said = {
  a: 'a ALLOWED',
  b: 'b ALLOWED',
  A: 'a SOP_RULE',
  B: 'b SOP_RULE',
  h: 'a HELD',
  g: 'a ASK_AGAIN',
  u: 'a HOLD_UNAVAILABLE',
  x: 'a HALTED',
  f: 'a finished',
  o: 'STALE_PAUSE',
  p: 'pause',
};
const oneCallOnly = {
  usesHistory: true,
  byRules: (_call, history) => JUDGEMENTS[countSteps(history, () => true) > 0 ? 'deny' : 'allow'],
};

describe('by rules alone', () => {
  it.each([
    ['gives each call a verdict, then passes the pause on', gateOf({ b: 'deny' }), 'n----|', '(aBp)|'],
    ['judges a call once, however often its pause comes', gateOf(), 's----s|', '(abp)p|'],
    ['does not judge a question', gateOf(), 'q---|', '(ap)|'],
    ['lets each call of a batch see those before it', oneCallOnly, 'n----|', '(aBp)|'],
    ['holds a call beside a refused one', gateOf({ a: 'hold', b: 'deny' }), 's----|', '(hBp)|'],
    ['denies a held call that no request lists', gateOf({ a: 'hold' }), 'u----|', '(ubp)|'],
    ['reports a day-old pause once, and gives it no verdict', gateOf(), 'o---o|', '(op)p|'],
    ['journals the other steps', gateOf(), 'q---r|', '(ap)f|'],
    ['completes with an empty source', gateOf(), '|', '|'],
    ['stays open with an endless source', gateOf(), '-', '-'],
    ['passes on a failure', gateOf(), 'q---#', '(ap)#'],
  ])('%s', (_name, gate, source, expected) =>
    marbles(({ cold, expectObservable }) => {
      expectObservable(judged(cold(source, steps), gate)).toBe(expected, said);
    }),
  );

  it.each([
    ['denies every call under a halt', 'q', () => ({ halt: () => ({ by: { name: 'ana' } }) }), '(xp)'],
    ['in replay, judges a pause of any age', 'o', () => ({ caller: { ...CALLER, source: 'replay' } }), '(ap)'],
  ])('%s', (_name, source, options, expected) =>
    marbles(({ cold, expectObservable }) => {
      expectObservable(judged(cold(source, steps), gateOf(), options())).toBe(expected, said);
    }),
  );
});

describe('with a hook gate', () => {
  it.each([
    {
      name: 'asks about all calls at once, and pairs verdicts by identity',
      replies: { a: '----(y|)', b: '--(n|)' },
      expected: '--B-(ap)',
      asked: { a: '^---!', b: '^-!' },
    },
    {
      name: 'offers a same-turn pause after each verdict',
      source: 's',
      replies: { a: '------(y|)', b: '-(y|)' },
      expected: '-(bp)-(app)',
      asked: { a: '^-----!', b: '^!' },
    },
    {
      name: 'holds later steps back until the pause is judged',
      source: 'qr',
      replies: { a: '----(y|)' },
      expected: '----(apf)',
      asked: { a: '^---!' },
    },
    {
      name: 'does not count a call that the hook gate goes on to refuse',
      gate: oneCallOnly,
      replies: { a: '--(n|)', b: '--(y|)' },
      expected: '--A-(bp)',
      asked: { a: '^-!', b: '--^-!' },
    },
    {
      name: 'counts a call that it allows, and does not ask about one that the rules then deny',
      gate: oneCallOnly,
      replies: { a: '--(y|)', b: '--(y|)' },
      expected: '--(aBp)',
      asked: { a: '^-!', b: [] },
    },
    {
      name: 'stops waiting after 2 s when a new-turn sibling is blocked',
      gate: gateOf({ b: 'deny' }),
      replies: { a: '9s (y|)' },
      expected: 'B 1999ms (gp)',
      asked: { a: '^ 1999ms !' },
    },
    {
      name: 'stops waiting when the hook gate itself blocks a sibling',
      replies: { a: '9s (y|)', b: '3s (n|)' },
      expected: '3s B 999ms (gp)',
      asked: { a: '^ 3999ms !' },
    },
    {
      name: 'waits as long as it takes when nothing is blocked',
      replies: { a: '9s (y|)', b: '(y|)' },
      expected: 'b 8999ms (ap)',
      asked: { a: '^ 8999ms !' },
    },
    {
      name: 'waits beside a blocked same-turn sibling, which is answered alone',
      source: 's',
      gate: gateOf({ b: 'deny' }),
      replies: { a: '9s (y|)' },
      expected: '(Bp) 8996ms (app)',
      asked: { a: '^ 8999ms !' },
    },
    {
      name: 'drops its questions on unsubscribe, and gives no verdict',
      subscription: '^-!',
      replies: { a: '----(y|)', b: '-' },
      expected: '',
      asked: { a: '^-!', b: '^-!' },
    },
  ])('$name', ({ source = 'n', gate = gateOf(), subscription, replies, expected, asked }) =>
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      const reply = (diagram = '-') => cold(diagram, { y: JUDGEMENTS.allow, n: JUDGEMENTS.deny });
      const hookGate = { a: reply(replies.a), b: reply(replies.b) };
      const byHookGate = ({ input }) => hookGate[input.command];
      expectObservable(judged(cold(source, steps), { ...gate, byHookGate }), subscription).toBe(expected, said);
      for (const id in asked) expectSubscriptions(hookGate[id].subscriptions).toBe(asked[id]);
    }),
  );
});

it('stops waiting for the hook gate once a halt has come', () =>
  marbles(({ cold, expectObservable }) => {
    const stubs = { halt: () => (asyncScheduler.now() > 3000 ? { by: { name: 'ana' } } : undefined) };
    expectObservable(judged(cold('q', steps), gateOf({}, { byHookGate: () => NEVER }), stubs)).toBe('4s (xp)', said);
  }));

it('cuts the wait short for a blocked sibling that comes later, when rules use history', () => {
  const seen = [];
  marbles(({ cold }) => {
    const gate = gateOf({ b: 'deny' }, { usesHistory: true, byHookGate: () => NEVER });
    const judging = judged(cold('p', { p: pauseOf('new-turn', ['a', 'b']) }), gate).subscribe((said) =>
      seen.push(said),
    );
    cold('5s x').subscribe(() => judging.unsubscribe());
  });
  expect(seen.sort()).toEqual(['a ASK_AGAIN', 'b SOP_RULE', 'pause']);
});

describe('recording', () => {
  const updates = {
    a: { kind: 'result', call: call('a'), content: 'ok', at: NOW },
    b: { kind: 'result', call: call('b'), content: 'ok', at: NOW },
    p: pauseOf('new-turn', []),
  };
  const idsIn = ({ recorded }) => recorded.map(({ tool_call_id }) => tool_call_id).join('');

  it.each([
    ['a-p-b-p|', '--1---2|', 'ab'],
    ['|', '|', ''],
    ['-', '-', ''],
    ['a-#', '--#', 'a'],
  ])('has recorded all that came before each pause of %s, and emits nothing else', (source, expected, recorded) => {
    const session = sessionWith();
    marbles(({ cold, expectObservable }) => {
      const counts = cold(source, updates).pipe(
        judge(governorOf(), session),
        map((pause) => pause === updates.p && String(session.recorded.length)),
      );
      expectObservable(counts).toBe(expected);
    });
    expect(idsIn(session)).toBe(recorded);
  });

  it('lets no pause past an event that could not be recorded', () =>
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      const source = cold('-a-p', updates);
      const full = new Error('full');
      const onRecord = () => {
        throw full;
      };
      expectObservable(source.pipe(judge(governorOf(), sessionWith([], { onRecord })))).toBe('-#', undefined, full);
      expectSubscriptions(source.subscriptions).toBe('^!');
    }));

  it('records nothing after unsubscribe', () => {
    const session = sessionWith();
    marbles(({ cold, expectObservable, expectSubscriptions }) => {
      const source = cold('a---b', updates);
      expectObservable(source.pipe(judge(governorOf(), session)), '^-!').toBe('');
      expectSubscriptions(source.subscriptions).toBe('^-!');
    });
    expect(idsIn(session)).toBe('a');
  });
});
