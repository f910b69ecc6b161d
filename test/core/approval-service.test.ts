import { expect, it } from '@jest/globals';
import { changeHalt, decideHold } from '../../src/core/holds/commands.js';
import { controlsFold, REMEMBERED_HOLDS } from '../../src/core/holds/controls.js';
import { afterApproval, expired, settle } from '../../src/core/holds/settlements.js';
import { ANA, BO, holdFor, openApprovals } from '../support/holds.js';
import { allowed, JUDGEMENTS } from '../support/steps.js';

/** Two processes' desks on one store, and an open hold that both know of. */
async function twoProcesses(hold = holdFor('a')) {
  const one = await openApprovals();
  await one.store.append([hold]);
  const other = await openApprovals(one.location);
  const approve = (by) => other.approvals.run(decideHold, { id: hold.hold_id, approved: true, by });
  return { one, other, hold, approve, timeout: { verdict: settle(hold, expired(hold), Date.now()) } };
}

it('refuses a timeout that has not heard of a decision', async () => {
  const { one, approve, timeout } = await twoProcesses();
  await approve(ANA);
  expect(await one.approvals.end([timeout])).toBe(false);
  expect((await one.events()).map(({ event }) => event)).toEqual(['verdict', 'hold_decision']);
});

it('refuses a decision that has not heard of a timeout, and ends a hold once', async () => {
  const { one, other, approve, timeout } = await twoProcesses();
  expect([await one.approvals.end([timeout]), await other.approvals.end([timeout])]).toEqual([true, false]);
  await expect(approve(ANA)).rejects.toMatchObject({
    type: 'already_settled',
    message: expect.stringMatching(/timed out/),
  });
});

it('refuses a decision after the deadline, though nobody has ended the hold', async () => {
  const { approve } = await twoProcesses(holdFor('a', -1));
  await expect(approve(ANA)).rejects.toThrow('timed out');
});

it('tells a second decider who was first, and why', async () => {
  const { one, hold, approve } = await twoProcesses();
  await one.approvals.run(decideHold, { id: hold.hold_id, approved: false, by: BO, reason: 'Wrong site.' });
  await expect(approve(ANA)).rejects.toThrow('Denied by bo: Wrong site.');
});

it('carries out no approval after a halt that it has not heard of', async () => {
  const { one, other, hold, approve } = await twoProcesses();
  const knowing = await approve(ANA);
  await other.approvals.run(changeHalt, { event: 'halt', by: BO });
  const verdict = settle(hold, afterApproval(knowing, JUDGEMENTS.hold), Date.now());
  expect(await one.approvals.end([{ verdict, knowing }])).toBe(false);
});

it("knows of another process's halt once it is level with a later verdict of its own", async () => {
  const { one, other } = await twoProcesses();
  await other.approvals.run(changeHalt, { event: 'halt', by: BO });
  expect(one.approvals.controls.halts).toEqual([]);
  await one.store.append([allowed('b')]);
  await one.approvals.awaitOwnWrites();
  expect(one.approvals.controls.halts).toMatchObject([{ by: BO }]);
});

it('remembers a bounded number of settled holds', () => {
  const controls = controlsFold.initial();
  const verdict = allowed('a');
  for (let id = 0; id <= REMEMBERED_HOLDS; id++) {
    controlsFold.evolve(controls, { seq: id, event: { ...verdict, hold_id: `hold_${id}` } });
  }
  const approve = (id) => () => decideHold(controls, { id, approved: true, by: ANA }, 0);
  expect(approve('hold_0')).toThrow('There is no hold');
  expect(approve('hold_1')).toThrow('Too late');
});
