import type { HoldDecision } from '../../journal/control-events.js';
import type { RecordedCall, Verdict } from '../../journal/events.js';
import { qualifiedName } from '../../policy/call.js';
import { quorumText } from '../../policy/quorum.js';
import { stringifyJson } from '../../util/json.js';
import { refusalText } from '../gatekeeper.js';

type Whose = Pick<RecordedCall, 'source' | 'workspace' | 'member' | 'session_id' | 'agent' | 'user'>;

/** Only the caller who was held can join a hold or use its approval. All who name no session share one. */
export const callerKey = ({ source, workspace, member, session_id, agent, user }: Whose): string =>
  JSON.stringify([source, workspace, member, session_id, agent, user]);

/** The agent has as long to use an approval as the approver had to give it. */
export const usableUntil = ({ at, expires_at = at }: Verdict, approval: HoldDecision): number =>
  Date.parse(approval.at) + Date.parse(expires_at) - Date.parse(at);

/** A model that is given a notice in place of its own message needs this to make the call again. */
export const callText = (verdict: Verdict): string =>
  `${qualifiedName(verdict)} ${stringifyJson(verdict.input)}${verdict.masked ? ' (with secrets masked here)' : ''}`;

/** What an agent is told when it can wait for a hold no longer. */
export function holdNotice(hold: Verdict): string {
  const { hold_id: id, expires_at: until } = hold;
  return [
    refusalText(hold),
    `This call has not run, and waits for approval as ${id} until ${until}: ${callText(hold)}`,
    ...(hold.quorums && !hold.opaque ? [`It needs the approval of ${quorumText(hold.quorums)}.`] : []),
    `A person can approve it in the console, or with "trueforge-bridge holds approve ${id}". Do not approve it yourself.`,
    'Once it is approved, make the same call again, with exactly the same arguments, and it will run.',
  ].join('\n');
}
