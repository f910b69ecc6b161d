import { expect, it } from '@jest/globals';
import { changeHalt, decideHold } from '../../src/control/commands.js';
import { controlsFold, REMEMBERED_HOLDS } from '../../src/control/controls.js';
import { afterApproval, expired, settle } from '../../src/control/settlements.js';
import { ANA, BO, holdFor, openDesk } from '../support/holds.js';
import { allowed, JUDGEMENTS } from '../support/steps.js';

/** Two processes' desks on one store, and an open hold that both know of. */
async function twoDesks(hold = holdFor('a')) {
  const one = await openDesk();
  await one.store.append([hold]);
  const other = await openDesk(one.location);
  const approve = (by) => other.desk.run(decideHold, { id: hold.hold_id, approved: true, by });
  return { one, other, hold, approve, timeout: { verdict: settle(hold, expired(hold), Date.now()) } };
}

it('refuses a timeout that has not heard of a decision', async () => {
  const { one, approve, timeout } = await twoDesks();
  await approve(ANA);
  expect(await one.desk.end([timeout])).toBe(false);
  expect((await one.events()).map(({ event }) => event)).toEqual(['verdict', 'hold_decision']);
});

it('refuses a decision that has not heard of a timeout, and ends a hold once', async () => {
  const { one, other, approve, timeout } = await twoDesks();
  expect([await one.desk.end([timeout]), await other.desk.end([timeout])]).toEqual([true, false]);
  await expect(approve(ANA)).rejects.toMatchObject({
    type: 'already_settled',
    message: expect.stringMatching(/timed out/),
  });
});

it('refuses a decision after the deadline, though nobody has ended the hold', async () => {
  const { approve } = await twoDesks(holdFor('a', -1));
  await expect(approve(ANA)).rejects.toThrow('timed out');
});

it('tells a second decider who was first, and why', async () => {
  const { one, hold, approve } = await twoDesks();
  await one.desk.run(decideHold, { id: hold.hold_id, approved: false, by: BO, reason: 'Wrong site.' });
  await expect(approve(ANA)).rejects.toThrow('Denied by bo: Wrong site.');
});

it('carries out no approval after a halt that it has not heard of', async () => {
  const { one, other, hold, approve } = await twoDesks();
  const knowing = await approve(ANA);
  await other.desk.run(changeHalt, { event: 'halt', by: BO });
  const verdict = settle(hold, afterApproval(knowing, JUDGEMENTS.hold), Date.now());
  expect(await one.desk.end([{ verdict, knowing }])).toBe(false);
});

it("knows of another process's halt once it is level with a later verdict of its own", async () => {
  const { one, other } = await twoDesks();
  await other.desk.run(changeHalt, { event: 'halt', by: BO });
  expect(one.desk.controls.halts).toEqual([]);
  await one.store.append([allowed('b')]);
  await one.desk.level();
  expect(one.desk.controls.halts).toMatchObject([{ by: BO }]);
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
