import { describe, expect, it } from '@jest/globals';
import { changeHalt, decideHold } from '../../src/core/holds/commands.js';
import { controlsFold } from '../../src/core/holds/controls.js';
import { holdFor } from '../support/holds.js';

const key = (name, ...groups) => ({ name, via: 'key', groups });
const [ANA, BO, CY] = [key('ana', 'Finance'), key('bo', 'finance', 'legal'), key('cy', 'on-call')];
const ASKER = key('dee', 'finance');
const TOKEN = { name: 'operator', via: 'token' };
const STORE = { name: 'ana', via: 'store' };
const of = (approvals, ...approvers) => ({ approvers, approvals });

/** Runs the commands in turn, and gives what came of each: its event's kind, or why it was declined. */
function given(...past) {
  const controls = controlsFold.initial();
  const record = (event) => (controlsFold.evolve(controls, { seq: 1, event }), event.event);
  past.forEach(record);
  return (handle, ...commands) =>
    commands.map((command) => {
      try {
        return record(handle(controls, command, Date.now()));
      } catch (error) {
        return `${error.type}: ${error.message}`;
      }
    });
}

const [PART, DONE] = ['hold_approval', 'hold_decision'];
const refused = (why) => expect.stringMatching(new RegExp(`^forbidden: ${why}`));

describe('a hold of a call that dee made with the key of builds', () => {
  const when = (quorums, ...commands) =>
    given({ ...holdFor('c1'), hold_id: 'h1', quorums, user: 'Dee', member: 'builds' })(
      decideHold,
      ...commands.map((by) => ({ id: 'h1', approved: true, by, ...by.command })),
    );

  it.each([
    ['with no quorum takes the token, or the requester', undefined, [ASKER], [DONE]],
    ['takes two of a group, in any case', [of(2, 'finance')], [ANA, BO], [PART, DONE]],
    [
      'takes anyone named, with no groups',
      [of(2)],
      [CY, ASKER, ANA],
      [PART, refused('You cannot approve your own'), DONE],
    ],
    ['refuses another group', [of(1, 'finance')], [CY], [refused('You are in no group.*one person from finance')]],
    ["refuses the key's member", [of(1)], [key('builds')], [refused('You cannot approve your own')]],
    ['refuses ways that name nobody', [of(1)], [TOKEN, STORE], Array(2).fill(refused('Only a named person'))],
    [
      'counts a person once, whichever way they come',
      [of(2, 'finance')],
      [ANA, { ...key('phone', 'finance'), member: 'ANA' }, { ...ANA, via: 'sso' }],
      [PART, refused('You have approved'), refused('You have approved')],
    ],
    [
      'needs each quorum',
      [of(1, 'finance'), of(1, 'on-call')],
      [ANA, BO, CY],
      [PART, refused('You are in no group'), DONE],
    ],
    ['lets one person meet two quorums', [of(1, 'finance'), of(1, 'legal')], [BO], [DONE]],
    [
      'takes the requester where it says so',
      [of(1, 'requester')],
      [ANA, key('builds'), ASKER],
      [refused(''), refused(''), DONE],
    ],
    [
      "does not count the requester for another file's group",
      [of(1, 'requester'), of(1, 'finance')],
      [ASKER, ANA],
      [PART, DONE],
    ],
    ['does not take a group for the requester', [of(1, 'requester')], [key('cy', 'requester')], [refused('')]],
    [
      'ends at one denial, from any approver',
      [of(2, 'finance')],
      [ANA, { ...TOKEN, command: { approved: false } }, BO],
      [PART, DONE, expect.stringMatching(/^already_settled: .*Denied by operator/)],
    ],
  ])('%s', (_name, quorums, approvers, expected) => expect(when(quorums, ...approvers)).toEqual(expected));
});

describe('a halt', () => {
  const halt = (by) => ({ event: 'halt', by, isAdmin: false });
  const lift = (by, isAdmin = false) => ({ event: 'unhalt', by, isAdmin });

  it.each([
    [
      'is lifted by whoever set it, with any of their keys',
      [halt(ANA), lift({ ...key('phone'), member: 'ana' })],
      'unhalt',
    ],
    ['is lifted by an admin', [halt(ANA), lift(CY, true)], 'unhalt'],
    ['is not lifted by another approver', [halt(ANA), lift(BO)], refused('ana has halted everything')],
    ["is not a key's to lift for having the system user's name", [halt(STORE), lift(ANA)], refused('')],
    ['is not taken over by halting again', [halt(ANA), halt(BO), halt(BO), lift(BO)], refused('Several people')],
  ])('%s', (_name, commands, expected) => expect(given()(changeHalt, ...commands).at(-1)).toEqual(expected));
});
