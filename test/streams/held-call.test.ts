import { expect, it } from '@jest/globals';
import { firstValueFrom, lastValueFrom, NEVER, of } from 'rxjs';
import { changeHalt, decideHold } from '../../src/core/holds/commands.js';
import { abandoned } from '../../src/core/holds/settlements.js';
import { JournalSession } from '../../src/core/sessions/journal-session.js';
import { loadSessionLog } from '../../src/core/sessions/session-log.js';
import { endOrphanedHolds } from '../../streams/orphaned-holds.js';
import { eventually } from '../support/cli.js';
import { ANA, holdFor, openApprovals } from '../support/holds.js';
import { gateOf, governorOf } from '../support/judging.js';
import { call, CALLER, JUDGEMENTS } from '../support/steps.js';

const says = (approved) => (approvals, id) => approvals.run(decideHold, { id, approved, by: ANA });
const halts = (approvals) => approvals.run(changeHalt, { event: 'halt', by: ANA });

/** Waits out a hold as an adapter that keeps its call in memory. `again` is the hook gate's word on an approved call. */
async function settlementOf(hold, { approvals, store }, { again = NEVER, interrupted = NEVER }) {
  const session = new JournalSession(CALLER, await loadSessionLog(store, CALLER), { approvals });
  const batch = { calls: [call('a')], release: 'each', interrupted };
  return lastValueFrom(governorOf(gateOf({}, { byHookGate: () => again })).awaitHolds(batch, session));
}

it.each([
  ['an approval', { steps: [says(true)] }, { decision: 'allow', code: 'HOLD_APPROVED', approver: ANA }],
  ['a denial', { steps: [says(false)] }, { decision: 'deny', code: 'HOLD_DENIED', approver: ANA }],
  ['a new block', { steps: [says(true)], again: of(JUDGEMENTS.deny) }, { code: 'SOP_RULE', rule_id: 'no' }],
  ['a halt', { steps: [halts] }, { code: 'HALTED' }],
  ['a halt during the second judging', { steps: [says(true), halts], again: NEVER }, { code: 'HALTED' }],
  ['the timeout', { ms: 30 }, { code: 'HOLD_EXPIRED', settled_by: 'timeout' }],
])(
  'ends a hold on %s, and records that once',
  async (_name, { steps = [], again = of(JUDGEMENTS.allow), ms }, ending) => {
    const { approvals, store, events } = await openApprovals();
    const hold = holdFor('a', ms);
    await store.append([hold]);
    const settled = settlementOf(hold, { approvals, store }, { again });
    for (const step of steps) await step(approvals, hold.hold_id);

    expect(await settled).toMatchObject({ ...ending, hold_id: hold.hold_id });
    await approvals.transact(() => []);
    expect((await events()).filter(({ event }) => event === 'verdict')).toEqual([hold, await settled]);
  },
);

it('abandons a hold that nobody waits for any more', async () => {
  const { approvals, store, events } = await openApprovals();
  const hold = holdFor('a');
  await store.append([hold]);
  await settlementOf(hold, { approvals, store }, { interrupted: of(abandoned('The client left.')) });
  await eventually(async () => expect(await events()).toMatchObject([hold, { code: 'HOLD_ABANDONED' }]));
});

it("expires the holds of a dead proxy, and leaves a live one's and the daemon's", async () => {
  const { approvals, store } = await openApprovals();
  const proxy = { source: 'proxy' };
  await store.append([holdFor('dead', -9000, proxy), holdFor('live', 60_000, proxy), holdFor('daemon', -9000)]);
  await firstValueFrom(endOrphanedHolds(approvals));

  expect(approvals.controls.closed).toMatchObject([{ code: 'HOLD_EXPIRED' }]);
  expect(Object.values(approvals.controls.holds).map(({ verdict }) => verdict.tool_call_id)).toEqual([
    'live',
    'daemon',
  ]);
});
