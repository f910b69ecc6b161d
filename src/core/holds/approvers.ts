// Separation of duties: whose approval counts towards a hold's quorums.
import { type Actor, personOf, samePerson } from '../../journal/control-events.js';
import { ERASED } from '../../journal/erasure/fields.js';
import type { RecordedCall, Verdict } from '../../journal/events.js';
import { type Quorum, quorumText, REQUESTER } from '../../policy/quorum.js';

type Asker = Pick<RecordedCall, 'user' | 'member'>;

/** The member's key made the call, so the member may not approve it either. */
const isOwnCall = ({ user, member }: Asker, by: Actor): boolean =>
  [user, member].some((name) => samePerson(name, personOf(by)));

function counts({ approvers }: Quorum, by: Actor, asker: Asker): boolean {
  // Once erased, a person could not be told from their own second approval.
  if ((personOf(by) ?? ERASED).includes(ERASED)) return false;
  if (isOwnCall(asker, by))
    return approvers.includes(REQUESTER) && samePerson(asker.user ?? asker.member, personOf(by));
  const groups = by.groups?.map((group) => group.toLowerCase()) ?? [];
  return approvers.length === 0 || approvers.some((group) => group !== REQUESTER && groups.includes(group));
}

export const approversOf = ({ approver, approved_by }: Pick<Verdict, 'approver' | 'approved_by'>): readonly Actor[] =>
  approved_by ?? (approver ? [approver] : []);

/** What is left of the quorums, given these approvals. Empty if all are met. */
export function stillNeeded(quorums: readonly Quorum[] = [], approvedBy: readonly Actor[], asker: Asker): Quorum[] {
  const hasRequester = approvedBy.some((by) => isOwnCall(asker, by));
  return quorums.flatMap((quorum) => {
    const people = new Set(
      approvedBy.filter((by) => counts(quorum, by, asker)).map((by) => personOf(by)!.toLowerCase()),
    );
    const approvals = quorum.approvals - people.size;
    const approvers = quorum.approvers.filter(
      (name) => name !== REQUESTER || !hasRequester || quorum.approvers.length === 1,
    );
    return approvals > 0 ? { approvers, approvals } : [];
  });
}

/** Whether the requester's own approval is all that is still needed. */
export const needsOnlyRequester = (needed: readonly Quorum[] = []): boolean =>
  needed.length > 0 && needed.every(({ approvers, approvals }) => approvals === 1 && approvers.includes(REQUESTER));

/** Why this approval would bring the hold no nearer to its quorums, if it would not. */
export function whyNotCounted(
  quorums: readonly Quorum[],
  soFar: readonly Actor[],
  by: Actor,
  asker: Asker,
): string | undefined {
  const needed = stillNeeded(quorums, soFar, asker);
  const needs = `It needs the approval of ${quorumText(needed)}.`;
  if (personOf(by) === undefined)
    return `Only a named person can approve this call, with their own key or by signing in. ${needs}`;
  if (soFar.some((earlier) => samePerson(personOf(earlier), personOf(by))))
    return `You have approved this call already. ${needs}`;
  if (needed.some((quorum) => counts(quorum, by, asker))) return undefined;
  return `${isOwnCall(asker, by) ? 'You cannot approve your own call.' : 'You are in no group that can approve this call now.'} ${needs}`;
}
