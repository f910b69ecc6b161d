import { expect, it } from '@jest/globals';
import { STALE_AFTER_MS } from '../../src/adapters/trueforge/session/pace.js';
import { paired, proxiedFold, takeProxyVerdict } from '../../src/core/pairing.js';
import { iso } from '../../src/core/records.js';
import { allowed, denied, held, JUDGEMENTS, NOW } from '../support/steps.js';

const wire = { source: 'proxy', trace_id: 'tr', session_id: 'unknown', server: null };
const note = (rule_id) => ({ rule_id, reason: 'Mind.' });

function given(...events) {
  const proxied = proxiedFold.initial();
  for (const event of events) proxiedFold.evolve(proxied, { event });
  return proxied;
}

it.each([
  ['the same call', [allowed('a', wire)], {}, true],
  ['a numbered alias', [allowed('a', { ...wire, tool: 'shell1' })], {}, true],
  ['a respelt name', [allowed('a', { ...wire, tool: 'rows_delete' })], { tool: 'rows.delete' }, true],
  ['another tool', [allowed('a', { ...wire, tool: 'shell_safe' })], {}, false],
  ['another server', [allowed('a', { ...wire, server: 'lab' })], {}, false],
  ["another client's session", [allowed('a', { ...wire, session_id: 'theirs' })], {}, false],
  ['other arguments', [allowed('a', wire)], { input_hash: 'other' }, false],
  ['another id', [allowed('a', wire)], { tool_call_id: '__proto__' }, false],
  ['a call that is still held', [held('a', wire)], {}, false],
  ['an allow that was taken back', [allowed('a', wire), denied('a', wire)], {}, false],
  [
    'a call kept back',
    [allowed('a', wire), { event: 'finished', tool_call_id: 'a', turn_id: 'tr', ran: false }],
    {},
    false,
  ],
  ['one that was paired before', [allowed('a', wire), allowed('a', { paired_with: 'tr' })], {}, false],
  ["the daemon's own verdict", [allowed('a')], {}, false],
  ['a verdict over a day old', [allowed('a', wire)], { at: iso(NOW + STALE_AFTER_MS + 1) }, false],
])('pairs or not, given %s', (_name, past, changes, pairs) => {
  const proxied = given(...past);
  expect(takeProxyVerdict(proxied, allowed('a', changes)) !== undefined).toBe(pairs);
  if (pairs) expect(takeProxyVerdict(proxied, allowed('a', changes))).toBeUndefined();
});

it('remembers a bounded number of calls, the newest among them', () => {
  const verdict = allowed('a', wire);
  const proxied = given(...Array.from({ length: 12_000 }, (_, id) => ({ ...verdict, tool_call_id: `${id}` })));
  expect(Object.keys({ ...proxied.recent, ...proxied.older }).length).toBeLessThanOrEqual(5000);
  expect(takeProxyVerdict(proxied, { ...verdict, tool_call_id: '9500' })).toBeDefined();
});

it('lifts a hold only for an approval, never a block, and repeats no warning', () => {
  const approval = allowed('a', { ...wire, settled_by: 'person', approver: { name: 'ana' } });
  const approved = takeProxyVerdict(given(held('a', { ...wire, warnings: [note('old')] }), approval), allowed('a'));
  const unasked = takeProxyVerdict(given(allowed('a', wire)), allowed('a'));

  expect(paired({ ...JUDGEMENTS.hold, warnings: [note('old'), note('new')] }, approved)).toMatchObject({
    decision: 'allow',
    warnings: [note('new')],
  });
  expect([paired(JUDGEMENTS.deny, approved).decision, paired(JUDGEMENTS.hold, unasked).decision]).toEqual([
    'deny',
    'hold',
  ]);
});
