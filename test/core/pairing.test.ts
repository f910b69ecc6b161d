import { describe, expect, it } from '@jest/globals';
import { paired, pairingWith } from '../../src/core/pairing/paired.js';
import { Pairing } from '../../src/core/pairing/pairing.js';
import { recentVerdictsFold } from '../../src/core/pairing/recent-verdicts.js';
import { finished, iso } from '../../src/core/records.js';
import { isCounted } from '../../src/journal/events.js';
import { allowed, call, CALLER, denied, held, JUDGEMENTS, NOW } from '../support/steps.js';

const ANA = { workspace: 'main', member: 'ana', user: 'ana' };
const APPROVED = { code: 'HOLD_APPROVED', approver: { name: 'bo' }, reason: 'Approved by bo.' };
const wire = { source: 'proxy', trace_id: 'tr', turn_id: 'tr', session_id: 'unknown', server: null };
const note = (rule_id) => ({ rule_id, reason: 'Mind.' });
const ago = (minutes) => ({ at: iso(NOW - minutes * 60_000) });
const ended = (verdict, ran) => finished(verdict, { ran, ok: ran, at: NOW }, NOW);

function given(events, caller = {}) {
  const state = recentVerdictsFold.initial();
  for (const event of events) recentVerdictsFold.evolve(state, { event });
  return new Pairing(JSON.parse(JSON.stringify(state)), { ...CALLER, ...caller }, undefined, () => NOW);
}

function expectPairs(pairing, later, pairs) {
  expect(pairing.take(later) !== undefined).toBe(pairs);
  expect(pairing.take(later)).toBeUndefined();
}

describe("TrueForge's pause, after the proxy", () => {
  it.each([
    ['the same call', [allowed('a', wire)], {}, true],
    ['a numbered alias', [allowed('a', { ...wire, tool: 'shell1' })], {}, true],
    ['a respelt name', [allowed('a', { ...wire, tool: 'rows_delete' })], { tool: 'rows.delete' }, true],
    ['another tool', [allowed('a', { ...wire, tool: 'shell_safe' })], {}, false],
    ['another server', [allowed('a', { ...wire, server: 'lab' })], {}, false],
    ["another client's session", [allowed('a', { ...wire, session_id: 'theirs' })], {}, false],
    ['other arguments', [allowed('a', wire)], { input: {} }, false],
    ['another id', [allowed('a', wire)], { id: '__proto__' }, false],
    ['a call that is still held', [held('a', wire)], {}, false],
    ['an allow that was taken back', [allowed('a', wire), denied('a', wire)], {}, false],
    ['a call kept back', [allowed('a', wire), ended(allowed('a', wire), false)], {}, false],
    ['a call whose result the proxy has seen', [allowed('a', wire), ended(allowed('a', wire), true)], {}, true],
    ['one that version 0.1.0 paired', [allowed('a', wire), allowed('a', { paired_with: 'tr' })], {}, false],
    ["the daemon's own verdict", [allowed('a')], {}, false],
    ['a verdict over a day old', [allowed('a', { ...wire, ...ago(24 * 60 + 1) })], {}, false],
  ])('pairs or not, given %s', (_name, past, changes, pairs) => expectPairs(given(past), call('a', changes), pairs));

  it('remembers a bounded number of calls, the newest among them', () => {
    const verdict = allowed('a', wire);
    const pairing = given(Array.from({ length: 12_000 }, (_, id) => ({ ...verdict, tool_call_id: `${id}` })));
    expect(['6999', '9500'].map((id) => pairing.find(call('a', { id }))?.tool_call_id)).toEqual([undefined, '9500']);
  });
});

describe.each([
  ['api', wire],
  ['mcp', wire],
  ['mcp', { source: 'library', server: null }],
])('the adapter %s, after %j', (source, earlier) => {
  const before = (more) => allowed('a', { ...earlier, ...ANA, ...APPROVED, ...more });
  const usedUp = allowed('x', { source, ...pairingWith(before({})) });

  it.each([
    ['the same tool and arguments', [before({})], {}, true],
    ['a name with the server in it', [before({ tool: 'ops_shell' })], {}, true],
    ["a name with another server's in it", [before({ tool: 'lab_shell' })], {}, false],
    ['other arguments', [before({ input_hash: 'other' })], {}, false],
    ['another member', [before({})], { member: 'eve', user: 'eve' }, false],
    ['a key with no member', [before({})], { member: undefined, user: 'ana' }, false],
    ['another workspace', [before({})], { workspace: 'other' }, false],
    ['another user of one key', [before({ member: undefined })], { member: undefined, user: 'eve' }, false],
    ['another session', [before({ session_id: 'theirs' })], {}, source === 'mcp'],
    ['a call that is over', [before({}), ended(before({}), true)], {}, false],
    ['an approval that has been used', [before({}), usedUp], {}, false],
    ['a verdict from 11 minutes ago', [before(ago(11))], {}, false],
  ])('pairs or not, given %s', (_name, past, caller, pairs) =>
    expectPairs(given(past, { source, ...ANA, ...caller }), call('a', { id: 'own' }), pairs),
  );

  it("gives another member nothing, even for the call's own id", () =>
    expectPairs(given([before({})], { source, ...ANA, member: 'eve' }), call('a'), false));

  it('lets only the first in the journal keep an approval that two processes gave out', () => {
    const use = (id) => allowed(id, { source, ...APPROVED, ...pairingWith(before({})) });
    const pairing = given([before({}), use('x'), use('y')], { source, ...ANA });
    expect(['x', 'y'].map((id) => pairing.raceLostBy(call(id), use(id))?.code)).toEqual([undefined, 'APPROVAL_USED']);
  });
});

it("does not take a coding agent's own tool for a server's of that name", () => {
  const atGateway = (server) => given([allowed('a', { source: 'hook', server })], { source: 'mcp' }).find(call('a'));
  expect([atGateway(null), atGateway('ops')?.source]).toEqual([undefined, 'hook']);
});

it("knows the proxy's command in a hook's, to which the agent's folder has been added", () => {
  const inFolder = call('a', { server: null, input: { command: 'a', cwd: 'src' } });
  const pairs = (source) => given([allowed('a', wire)], { source }).find(inFolder) !== undefined;
  expect([pairs('hook'), pairs('api')]).toEqual([true, false]);
});

describe("the MCP gateway and TrueForge's pause", () => {
  const trueforgeCall = { source_event_id: 'm1', tool_call_id: 'a' };
  const request = (id) => call('a', { id, trueforgeCall });
  const atGateway = (verdict, id) => verdict('a', { source: 'mcp', tool_call_id: id, trueforge_call: trueforgeCall });
  const first = atGateway(allowed, 'r1');
  const earlierHold = { ...atGateway(held, 'r0'), trueforge_call: { source_event_id: 'm0', tool_call_id: 'z' } };

  it('carries an approval from the proxy through the pause', () => {
    const atProxy = allowed('a', { ...wire, ...APPROVED });
    const earlier = given([atProxy, allowed('a', pairingWith(atProxy))], { source: 'mcp' }).take(request('r1'));
    expect(earlier).toMatchObject({ source: 'watcher', approver: APPROVED.approver });
  });

  it("gives a pause's approval to no other session, and to no caller that is not known to be TrueForge", () => {
    const past = [allowed('a', APPROVED)];
    expect(given(past, { source: 'mcp', sessionId: 's2' }).find(request('r1'))).toBeUndefined();
    expect(given(past, { source: 'mcp' }).find(call('a'))).toBeUndefined();
  });

  it.each([
    ['an allow at the pause', [allowed('a')], undefined],
    ['a denial at the pause', [denied('a')], 'DENIED_AT_PAUSE'],
    ['a request that was let through', [first], 'ALREADY_RUN'],
    ['one that has run', [first, ended(first, true)], 'ALREADY_RUN'],
    ['one that never reached the tool', [first, ended(first, false)], undefined],
    ['one that was denied', [atGateway(denied, 'r1')], undefined],
    ['its own allow, and a later one', [atGateway(allowed, 'r2'), first], undefined],
  ])('objects or not, given %s', (_name, past, code) =>
    expect(given(past, { source: 'mcp' }).objectionTo(request('r2'))?.code).toBe(code),
  );

  it.each([
    [[], false],
    [[atGateway(denied, 'r1')], true],
    [[atGateway(held, 'r1')], true],
    [[first, atGateway(denied, 'r2')], false],
    [[earlierHold], true],
    [[earlierHold, { ...earlierHold, decision: 'deny', settled_by: 'timeout' }], false],
    [[{ ...earlierHold, input_hash: 'other' }], false],
  ])('tells the watcher whether the call reached its tool (%#)', (past, wasStopped) =>
    expect(given(past).wasStopped(call('a'))).toBe(wasStopped),
  );
});

it('lifts a hold only for an approval, never a block, and repeats no warning', () => {
  const approval = allowed('a', { ...wire, settled_by: 'person', ...APPROVED });
  const approved = given([held('a', { ...wire, warnings: [note('old')] }), approval]).take(call('a'));
  const unasked = given([allowed('a', wire)]).take(call('a'));

  expect(paired({ ...JUDGEMENTS.hold, warnings: [note('old'), note('new')] }, approved, {})).toMatchObject({
    decision: 'allow',
    warnings: [note('new')],
  });
  expect([paired(JUDGEMENTS.deny, approved, {}).decision, paired(JUDGEMENTS.hold, unasked, {}).decision]).toEqual([
    'deny',
    'hold',
  ]);
});

it('counts a later verdict only if it stops a call in a new way', () => {
  const after = (earlier) => [allowed, held, denied].map((later) => isCounted(later('a', pairingWith(earlier))));
  expect([after(allowed('a')), after(denied('a'))[2]]).toEqual([[false, true, true], false]);
});
