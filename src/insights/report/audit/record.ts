import type { Actor, Halt } from '../../../journal/control-events.js';
import type { RecordedCall, Source } from '../../../journal/events.js';
import type { KeyCreated } from '../../../journal/key-events.js';
import { stringifyJson } from '../../../util/json.js';
import { toolLabel } from '../../../util/printable.js';
import { accountId } from '../../spend/accounts.js';
import type { AuditedEvent, AuditKind } from './kinds.js';

/** Less than a spreadsheet's cell takes. The journal has the rest. */
const LONGEST_DETAIL = 8000;

/** One thing that an auditor asks about. */
export interface AuditRecord {
  /** Its entry in the journal. */
  readonly seq: number;
  readonly at: string;
  readonly kind: AuditKind;
  /** What was done, in plain words. */
  readonly action: string;
  /** Who did it: for an approval, every approver. Empty where the bridge cannot know. */
  readonly by: readonly Actor[];
  /** The tool, key, budget or rule set, or what was halted. */
  readonly subject?: string;
  /** For a call, its arguments as JSON, with secrets masked. */
  readonly detail?: string;
  readonly reason?: string;
  /** How a hold ended. */
  readonly outcome?: string;
  readonly rule_id?: string;
  readonly agent?: string | null;
  /** The person for whom the call was made. */
  readonly user?: string;
  readonly source?: Source;
  readonly session_id?: string;
  readonly hold_id?: string;
  readonly erased?: true;
}

export type AuditFacts = Pick<AuditRecord, 'action'> & Partial<Omit<AuditRecord, 'seq' | 'at' | 'kind'>>;

export function callFacts(call: RecordedCall): Partial<AuditFacts> {
  const { agent, user = call.member, source } = call;
  const json = stringifyJson(call.input) ?? '';
  const detail = json.length > LONGEST_DETAIL ? `${json.slice(0, LONGEST_DETAIL)}…` : json;
  return { subject: toolLabel(call), detail, agent, user, source };
}

const haltTarget = ({ session_id, agent }: Halt): string =>
  session_id === undefined ? (agent === undefined ? 'everything' : `agent ${agent}`) : `session ${session_id}`;

/** Never its hash, against which a guess could be tested. */
const keyDetail = ({ role, member, groups, workspace, agent, servers, expires_at: expires }: KeyCreated): string =>
  Object.entries({ role, member, groups, workspace, agent, servers, expires })
    .flatMap(([name, value]) => (value?.length ? `${name} ${[value].flat().join(' and ')}` : []))
    .join(', ');

/** What an event says by itself. The trail adds the call that an approval is about. */
export function factsOf(event: AuditedEvent): AuditFacts {
  switch (event.event) {
    case 'hold_decision':
      return { action: event.approved ? 'Approved' : 'Denied', by: event.approved_by ?? [event.by] };
    case 'hold_approval':
      return { action: 'Approved in part' };
    case 'confirmation':
      return { action: 'Confirmed in the chat', by: event.user ? [{ name: event.user, via: 'chat' }] : [] };
    case 'alert': {
      const action = event.type === 'VERDICT_OVERRIDDEN' ? 'Overrode a verdict' : 'Switched off pauses';
      return { action, detail: event.message };
    }
    case 'observed': {
      const { decision, rule_id, reason } = event.judged!;
      const action = decision === 'hold' ? 'Ran with no approval' : 'Ran against the rules';
      return { action, ...callFacts(event), rule_id, reason };
    }
    case 'halt':
    case 'unhalt':
      return { action: event.event === 'halt' ? 'Halted' : 'Lifted the halt on', subject: haltTarget(event) };
    case 'key_created':
      return { action: 'Created the key', subject: event.name, detail: keyDetail(event) };
    case 'key_revoked':
      return { action: 'Revoked the key', subject: event.name };
    case 'signing_key':
      return { action: 'Began to sign with', subject: event.public_key };
    case 'rules_changed':
      return { action: 'Put rules in force', subject: event.policy_hash };
    case 'tool_accepted':
      return { action: 'Accepted a changed tool', subject: toolLabel(event) };
    case 'budget_set': {
      const { period, account, limit_usd } = event;
      const detail = limit_usd === null ? undefined : `$${limit_usd}`;
      return { action: `${detail ? 'Set' : 'Removed'} the ${period} budget of`, subject: accountId(account), detail };
    }
    case 'price_set': {
      const detail = event.price ? JSON.stringify(event.price) : undefined;
      return { action: `${detail ? 'Set' : 'Removed'} the price of`, subject: event.model, detail };
    }
    case 'limits_set':
      return { action: "Set the detectors' limits", detail: JSON.stringify(event.limits) };
    case 'erasure':
      return { action: 'Erased', subject: `${event.entries.length} entries`, detail: `by ${event.selector}` };
    case 'archive':
      return { action: 'Archived', subject: `entries ${event.after.seq + 1} to ${event.through.seq}` };
    case 'loss_found':
      return { action: 'Found entries lost', detail: event.cause };
    case 'loss_accepted':
      return { action: 'Accepted a loss', detail: event.losses.map(({ cause }) => cause).join(' ') };
  }
}
