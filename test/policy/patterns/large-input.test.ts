import { describe, expect, it } from '@jest/globals';
import { Budget, OutOfTime } from '../../../src/policy/patterns/budget.js';
import { call, matches, outcome, policyOf, policyOfFiles, remotePolicy, shell, sop } from '../support.js';

const filled = (unit) => unit.repeat(250_000 / unit.length);
const { raw } = String;

// Backtracking would take from seconds to years on these, and so could only end in a timeout's denial.
it.each([
  [raw`(?=[\s\S]*git\ push)(?=[\s\S]*\-\-force)`, filled('git push '), '--force'],
  [raw`rm\s+.*-rf`, `-rf ${filled('rm \n')}`, '-rf'],
  [raw`\brm\b.*-rf\b`, `-rf ${filled('rm 漢字 ')}`, '-rf'],
  [raw`kubectl\s+apply(?!.*@sha256:)`, `${filled('kubectl apply\n')}@sha256:`, ' kubectl apply'],
  [raw`(?<!echo.*)shutdown`, `echo ${filled('shutdown ')}`, undefined],
  [raw`(a+)+b`, `b${filled('a')}`, 'b'],
])('gives the right verdict for %s on 250 KB', (argPattern, harmless, harmfulEnd) => {
  const policy = remotePolicy({ argPattern });
  expect(matches(policy, shell(harmless))).toEqual([]);
  const harmful = harmfulEnd ? harmless + harmfulEnd : `shutdown ${harmless}`;
  expect(matches(policy, shell(harmful))).toMatchObject([{ effect: 'block', reason: 'No.' }]);
});

describe('a pattern that needs backtracking', () => {
  const slow = raw`(a+)+\1b`;
  const hostile = shell(`b${'a'.repeat(100)}`);

  it('is matched when it can be in time', () => {
    const policy = remotePolicy({ argPattern: raw`cp (\S+) \1"` });
    expect(outcome(policy, shell(`${'ls; '.repeat(500)}cp a a`))).toBe('block');
    expect(outcome(policy, shell(`${'ls; '.repeat(500)}cp a b`))).toBe('allow');
  });

  it.each(['block', 'hold'])('denies when a %s rule runs out of time', (effect) => {
    expect(matches(remotePolicy({ effect, argPattern: slow }), hostile)).toMatchObject([
      { effect: 'block', reason: expect.stringContaining('ran out of time') },
    ]);
  });

  it('never denies through a warning or a shadow rule, nor by using up the time of the others', () => {
    const policy = policyOfFiles({
      'a.md': sop(`title: WARN:shell WHERE ${slow}`),
      'b.md': sop(`title: BLOCK:shell WHERE ${slow}`, 'mode: shadow'),
      'c.md': sop(raw`title: BLOCK:shell WHERE b(a+)\1\d`),
    });
    expect(outcome(policy, hostile)).toBe('warn');
  });

  it('has a deadline in a condition too', () => {
    const policy = policyOf('deny_tools: pay', 'when: input.note.matches("(a+)+b")');
    expect(matches(policy, call('pay', { note: 'a'.repeat(100) }))[0].reason).toContain('ran out of time');
  });

  it('shares one budget, so that nothing more is started once it is spent', () => {
    const budget = new Budget(5);
    expect(() => budget.run(() => new RegExp(slow).test('a'.repeat(100)))).toThrow(OutOfTime);
    expect(() => {
      budget.spend(1);
      budget.run(() => true);
    }).toThrow(OutOfTime);
  });
});

it('gives the right verdict when a counted repeat has too many states for an automaton', () => {
  const noise = Array.from({ length: 400 }, (_, index) => (index * 7919).toString(2)).join('');
  const policy = remotePolicy({ argPattern: '1[01]{500}x' });
  expect(matches(policy, shell(`x${noise}`))).toEqual([]);
  expect(matches(policy, shell(`${noise}1${'0'.repeat(500)}x`))).toMatchObject([{ reason: 'No.' }]);
});
