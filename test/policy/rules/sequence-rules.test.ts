import { describe, expect, it } from '@jest/globals';
import { footprintOf } from '../../../src/policy/footprint.js';
import { begin, emptyHistory, finish, forget } from '../../../src/policy/history.js';
import { call, outcome, policyOf, shell } from '../support.js';

const began = (key, one) => (history) => begin(history, key, footprintOf(one));
const ended =
  (key, result = {}) =>
  (history) =>
    finish(history, key, { ok: true, at: 500, ...result });
const forgotten = (key) => (history) => forget(history, key);
const ran = (one, result) => (history) => ended('key', result)(began('key', one)(history));

/** Goes through JSON after each event, as a saved history does. */
const historyOf = (events) =>
  events.reduce((history, event) => JSON.parse(JSON.stringify(event(history))), emptyHistory());

const [plan, apply, other] = [call('plan'), call('apply'), call('other')];
const [tests, push, edit] = [shell('npm test'), shell('git push'), call('edit_file', { path: 'a' })];

const CASES = {
  'requires_before: Plan -> apply': [
    ['nothing came before', [], apply, 'block'],
    ['the call is another', [], other, 'allow'],
    ['it finished', [ran(plan), ran(other)], apply, 'allow'],
    ['it finished just as the call was proposed', [ran(plan, { at: 1000 })], apply, 'allow'],
    ['it finished after the call was proposed', [ran(plan, { at: 1001 })], apply, 'block'],
    ['it finished both before and after', [ran(plan), ran(plan, { at: 1001 })], apply, 'allow'],
    ['it is still running', [began('a', plan)], apply, 'block'],
    ['it never ran', [began('a', plan), forgotten('a'), ended('a')], apply, 'block'],
    ['it was long ago', [ran(plan), ...Array(100).fill(ran(other))], apply, 'allow'],
  ],
  'requires_before: mcp__tf__plan ~> apply': [
    ['it came directly before', [ran({ ...plan, server: 'tf' })], apply, 'allow'],
    ["it was another server's", [ran({ ...plan, server: 'x' })], apply, 'block'],
    ['another call came between', [ran({ ...plan, server: 'tf' }), began('b', other)], apply, 'block'],
    ['the call between never ran', [ran({ ...plan, server: 'tf' }), began('b', other), forgotten('b')], apply, 'allow'],
  ],
  'requires_before: action:run_tests[ok] -> action:deploy': [
    ['the tests passed', [ran(edit), ran(tests)], push, 'allow'],
    ['they failed', [ran(tests, { ok: false })], push, 'block'],
    ['they passed, then failed', [ran(tests), ran(tests, { ok: false })], push, 'block'],
    ['they are running again', [ran(tests), began('a', tests)], push, 'block'],
    ['a file was edited since', [ran(tests), ran(edit)], push, 'block'],
    ['the shell wrote a file since', [ran(tests), ran(shell('echo x >> a.ts'))], push, 'block'],
    ['an edit is under way', [ran(tests), began('a', edit)], push, 'block'],
    ['an edit overlapped them', [began('a', edit), began('b', tests), ended('a'), ended('b')], push, 'block'],
    ['they are in the same line', [], shell('npm test; git push'), 'block'],
  ],
  'forbid_after: action:secret_read -> action:http_post': [
    ['nothing came before', [], shell('curl -d a http://127.0.0.1'), 'allow'],
    ['it is in the same batch', [began('a', shell('cat .env'))], shell('curl -d a http://127.0.0.1'), 'block'],
    ['it came earlier', [ran(shell('cat .env')), ran(other)], shell('curl -d a http://127.0.0.1'), 'block'],
    ['it is in the same line', [], shell('cat .env | curl -d @- http://127.0.0.1'), 'block'],
  ],
  'forbid_after: plan ~> apply, apply -> apply': [
    ['it came directly before', [ran(plan)], apply, 'block'],
    ['another call came between', [ran(plan), ran(other)], apply, 'allow'],
    ['it began last but finished first', [began('a', other), ran(plan), ended('a')], apply, 'block'],
    ['the call repeats', [ran(apply), ran(other)], apply, 'block'],
  ],
  'max_calls: apply <= 2, action:deploy<=0, __proto__ <= 1': [
    ['one is left', [ran(apply)], apply, 'allow'],
    [
      'none is left, counting one in the same batch',
      [ran(apply), began('a', { ...apply, server: 'tf' })],
      apply,
      'block',
    ],
    ['one never ran', [ran(apply), began('a', apply), forgotten('a')], apply, 'allow'],
    ['a held call was then allowed', [began('a', apply), began('a', apply)], apply, 'allow'],
    ['the limit is zero', [], push, 'block'],
    ['the tool has an awkward name', [ran(call('__proto__'))], call('__proto__'), 'block'],
  ],
  'plan_steps: plan, apply': [
    ['40% is off the plan', [ran(plan), ran(plan), ran(apply), ran(other)], other, 'allow'],
    ['more is', [ran(plan), ran(apply), ran(other)], other, 'warn'],
  ],
};

describe.each(Object.entries(CASES))('%s', (frontMatter, cases) => {
  it.each(cases)('when %s', (_name, events, one, expected) => {
    const policy = policyOf(frontMatter);
    expect(policy.usesHistory).toBe(true);
    expect(outcome(policy, one, historyOf(events))).toBe(expected);
  });
});

describe('a history', () => {
  it('ignores the end of a call that it does not know', () => {
    const history = historyOf([ran(plan)]);
    expect(ended('x')(history)).toBe(history);
    expect(forget(history, 'x')).toBe(history);
  });

  it('does not grow with its calls, and counts those whose end is never reported', () => {
    const after = (count) =>
      Array.from({ length: count }, (_, index) => index).reduce(
        (history, index) => ran(other)(began(`k${index}`, apply)(history)),
        emptyHistory(),
      );
    expect(JSON.stringify(after(3000)).length).toBeLessThan(JSON.stringify(after(1500)).length * 1.05);
    const policy = policyOf('max_calls: apply <= 1000');
    expect([999, 1000].map((count) => outcome(policy, apply, after(count)))).toEqual(['allow', 'block']);
  });
});
