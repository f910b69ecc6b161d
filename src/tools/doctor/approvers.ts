import { stillNeeded } from '../../core/holds/approvers.js';
import type { OpenHold } from '../../core/holds/controls.js';
import { actorOf, isInForce, type Keyring, mayApprove } from '../../core/keys/keyring.js';
import type { Actor } from '../../journal/control-events.js';
import { type Quorum, quorumText, REQUESTER } from '../../policy/quorum.js';
import type { Sop } from '../../policy/sop-folder.js';
import { nearest } from '../../policy/suggest.js';

export interface Unapprovable {
  /** A rule file's path, or a hold's id. */
  readonly subject: string;
  readonly message: string;
}

const approversIn = (keyring: Keyring): Actor[] =>
  Object.values(keyring)
    .filter((key) => mayApprove(key.role) && isInForce(key))
    .map(actorOf);

const lacking = (subject: string, missing: readonly Quorum[]): Unapprovable[] =>
  missing.length > 0
    ? [{ subject, message: `Nobody could approve it: the approving keys in force lack ${quorumText(missing)}.` }]
    : [];

/** The rule files and the open holds that everyone who has a key could not satisfy together. */
export function unapprovable(sops: readonly Sop[], holds: readonly OpenHold[], keyring: Keyring): Unapprovable[] {
  const approvers = approversIn(keyring);
  const requester: Actor = { name: REQUESTER, via: 'chat' };
  const ofRules = sops.flatMap(({ file, quorum, enforcement }) =>
    quorum && enforcement === 'enforced'
      ? lacking(file, stillNeeded([quorum], [...approvers, requester], { user: REQUESTER }))
      : [],
  );
  const ofHolds = holds.flatMap(({ verdict, approvals = [] }) => {
    const { hold_id = '', quorums, source, user } = verdict;
    const inChat: Actor[] = source === 'gateway' && user !== undefined ? [{ name: user, via: 'chat' }] : [];
    return lacking(hold_id, stillNeeded(quorums, [...approvals.map(({ by }) => by), ...approvers, ...inChat], verdict));
  });
  return [...ofRules, ...ofHolds];
}

/** Where people sign in, the bridge cannot count a group's members, but it can tell a name that nothing else uses. */
export function unknownGroups(sops: readonly Sop[], keyring: Keyring, signInGroups: readonly string[]): Unapprovable[] {
  const ofKeys = approversIn(keyring).flatMap(({ groups = [] }) => groups.map((group) => group.toLowerCase()));
  const known = [REQUESTER, ...signInGroups, ...ofKeys];
  return sops.flatMap(({ file, quorum, enforcement }) =>
    (quorum && enforcement === 'enforced' ? quorum.approvers : [])
      .filter((group) => !known.includes(group))
      .map((group) => {
        const likely = nearest(group, known);
        const advice = likely
          ? `Did you mean "${likely}"?`
          : 'If the identity provider has it, add it to BRIDGE_OIDC_APPROVE_GROUPS.';
        return {
          subject: file,
          message: `No key has the group "${group}", and it lets nobody sign in to approve. ${advice}`,
        };
      }),
  );
}
