import { expect, it } from '@jest/globals';
import { Backtest } from '../../src/tools/backtest/backtest.js';
import { collect, verdict } from '../journal/store/support.js';
import { candidate } from './support.js';

const time = (n) => new Date(Date.UTC(2026, 10, 14) + n * 1000).toISOString();
const call = (n, command, fields = {}) =>
  verdict({ at: time(n), proposed_at: time(n), tool_call_id: `c${n}`, input: { command }, ...fields });
const finished = (of, fields) => ({ ...of, event: 'finished', ran: true, ok: true, finished_at: of.at, ...fields });
const denied = (rule_id, code = 'SOP_RULE') => ({ decision: 'deny', code, rule_id, reason: 'No.' });
const held = (rule_id) => ({ decision: 'hold', code: 'HELD', rule_id, reason: 'Wait.' });
const remote = (fields) => ({ ...fields, remote_rule: true });
const refusedBy = (hold) => ({ ...hold, decision: 'deny', code: 'HOLD_DENIED', settled_by: 'person' });

async function backtest(rules, events, options = {}) {
  const test = new Backtest({ candidate: rules, ...options });
  const { events: kinds, since = new Date(0) } = test.needs;
  for (const event of events) if (kinds.includes(event.event) && new Date(event.at) >= since) test.take({ event });
  const changes = (await Promise.all(test.groups().map((group) => collect(test.changes(group))))).flat();
  test.close();
  return { test, changes, lines: changes.map((one) => `${one.tool_call_id} ${one.rule} ${one.from}>${one.to}`) };
}

const noPush = candidate({ push: 'deny_commands: git push' });
const review = candidate({ review: 'title: REQUIRE_APPROVAL:shell:Wait.' });

it.each([
  ['a new denial', noPush, call(1, 'git push'), ['c1 push.deny_commands allow>deny']],
  ['a deleted rule', noPush, call(1, 'ls', denied('old')), ['c1 old deny>allow']],
  ['a block that became a hold', review, call(1, 'ls', denied('review')), ['c1 review deny>hold']],
  ['a new warning', candidate({ note: 'title: WARN:shell:Hm.' }), call(1, 'ls'), ['c1 note allow>warn']],
  [
    'an old warning',
    candidate({ note: 'title: WARN:shell:Hm.' }),
    call(1, 'ls', { warnings: [{ rule_id: 'note' }] }),
    [],
  ],
  ['the same decision by another rule', noPush, call(1, 'git push', denied('old')), []],
  ['the hook gate', noPush, call(1, 'ls', denied('x', 'HOOK_GATE')), []],
  ['a blocked server', noPush, call(1, 'ls', denied(undefined, 'SERVER_BLOCKED')), []],
  ['an unreadable call', noPush, call(1, 'ls', denied(undefined, 'UNREADABLE_CALL')), []],
  ["a hold's settlement", noPush, refusedBy(call(1, 'ls', held('old'))), []],
  ['a hold that could not be one', review, call(1, 'ls', denied('review', 'HOLD_UNAVAILABLE')), []],
  ["a hold on a secret's way out", noPush, call(1, 'ls', held('secret-destination')), []],
  ['a control-plane block', review, call(1, 'ls', remote(denied('sp_1'))), []],
  ['a control-plane hold', noPush, call(1, 'ls', remote(held('sp_1'))), []],
  [
    'a block of a control-plane hold',
    noPush,
    call(1, 'git push', remote(held('sp_1'))),
    ['c1 push.deny_commands hold>deny'],
  ],
  ['a call that never paused', review, call(1, 'ls', { event: 'observed' }), ['c1 review observed>hold']],
  ['an unreadable one', review, call(1, 'ls', { event: 'observed', input: '{' }), []],
])('reports %s rightly', async (_, rules, event, lines) => {
  expect((await backtest(rules, [event])).lines).toEqual(lines);
});

it("tells the control plane's rules from deleted local ones, whatever their ids", async () => {
  const events = [call(1, 'ls', remote(denied('7f3a'))), call(2, 'ls', denied('gone.deny_tools'))];
  const { lines, test } = await backtest(candidate({}), events);
  expect([lines, [...test.remoteRules]]).toEqual([['c2 gone.deny_tools deny>allow'], [['7f3a', 1]]]);
});

it.each(['status: DRAFT', 'mode: shadow'])('tries an SOP with %s only when told to', async (standing) => {
  const sops = { new: `${standing}\ndeny_tools: shell` };
  expect((await backtest(candidate(sops), [call(1, 'ls')])).lines).toEqual([]);
  expect((await backtest(candidate(sops, { enforce: ['new'] }), [call(1, 'ls')])).lines).toHaveLength(1);
});

it('leaves out what other rules would change too, when compared with those', async () => {
  const both = candidate({ push: 'deny_commands: git push', gc: 'deny_commands: git gc' });
  const { lines } = await backtest(both, [call(1, 'git push'), call(2, 'git gc')], { against: noPush });
  expect(lines).toEqual(['c2 gc.deny_commands allow>deny']);
});

it('says where masking leaves doubt, and believes a verdict that these very rules made', async () => {
  const { changes, test } = await backtest(noPush, [
    call(1, 'git push [REDACTED_SECRET]', { masked: true }),
    call(2, 'echo [REDACTED_SECRET]', { masked: true }),
    call(3, '[CUT]', { masked: true, ...denied('push.deny_commands'), policy_hash: noPush.policy.hash }),
  ]);
  expect(changes).toMatchObject([{ tool_call_id: 'c1', unsure: true }]);
  expect(test.totals).toMatchObject({ verdicts: 3, changed: 1, unsure_changed: 1, unsure_unchanged: 1 });
});

const once = { once: 'max_calls: shell <= 1' };
const overLimit = ['c2 once.max_calls allow>deny'];
const hold = call(1, 'ls', held('old'));

it.each([
  ['one that it denies', { push: 'deny_commands: git push' }, [call(1, 'git push')], false],
  ['one that it frees', {}, [call(1, 'ls', denied('old'))], true],
  ['one that the hook gate denied', {}, [call(1, 'ls', denied('x', 'HOOK_GATE'))], false],
  ['one that never ran', {}, [call(1, 'ls'), finished(call(1, 'ls'), { ran: false })], false],
  ['one that never paused', {}, [finished(call(1, 'ls'), { event: 'observed' })], true],
  ['a refused hold that it frees', {}, [hold, refusedBy(hold)], true],
  [
    'a refused hold that it keeps',
    { old: 'title: REQUIRE_APPROVAL:shell WHERE ls:Wait.' },
    [hold, refusedBy(hold)],
    false,
  ],
  ['one in another session', {}, [call(1, 'ls', { session_id: 's2' })], false],
])('counts by its own decisions, from before the window: %s', async (_, sops, earlier, counts) => {
  const window = { since: new Date(time(2)) };
  const { lines, test } = await backtest(candidate({ ...once, ...sops }), [...earlier, call(2, 'df')], { window });
  expect([lines, test.totals.verdicts]).toEqual([counts ? overLimit : [], 1]);
});

it.each([
  [true, {}, 0],
  [false, {}, 1],
  [true, { no: 'deny_commands: npm test' }, 1],
])('takes a prerequisite from a result (ok: %s) that it would have let happen (%j)', async (ok, sops, refusals) => {
  const tests = call(1, 'npm test', { actions: ['run_tests'] });
  const rules = candidate({ order: 'requires_before: action:run_tests[ok] -> action:publish', ...sops });
  const { changes } = await backtest(rules, [tests, finished(tests, { ok }), call(2, 'npm publish')]);
  expect(changes.filter(({ tool_call_id }) => tool_call_id === 'c2')).toHaveLength(refusals);
});

it('loses no session and no change when they outgrow memory', async () => {
  const sessions = Array.from({ length: 2500 }, (_, n) => `s\0${n}`);
  const events = [1, 2].flatMap((n) => sessions.map((session_id) => call(n, 'ls', { session_id })));
  const { changes } = await backtest(candidate(once), events);
  expect(changes.map(({ session_id, tool_call_id }) => session_id + tool_call_id)).toEqual(
    sessions.map((id) => `${id}c2`),
  );
});
