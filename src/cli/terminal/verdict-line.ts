import colors from 'picocolors';
import { cutText } from '../../core/input/mask.js';
import { dollars } from '../../insights/spend/dollars.js';
import {
  type Finished,
  type JournalEvent,
  needsUser,
  type RecordedCall,
  sessionOf,
  type Verdict,
} from '../../journal/events.js';
import { printable, toolLabel } from '../../util/printable.js';
import { quorumText } from '../../policy/quorum.js';
import { stringifyJson } from '../../util/json.js';

const INPUT_WIDTH = 200;
const DECISION_COLORS = { allow: colors.green, deny: colors.red, hold: colors.yellow };

function callText(call: RecordedCall): string {
  const text = stringifyJson(call.input) ?? '';
  const cut = text.length - INPUT_WIDTH;
  const shown = cut > 0 ? `${cutText(text, INPUT_WIDTH)}… (${cut} more characters)` : text;
  return `${toolLabel(call)} ${shown}`;
}

type Parts = (string | false | undefined)[];

const line = (event: JournalEvent, label: string, parts: Parts): string =>
  `${colors.dim(printable(event.at))}  ${label}  ${printable([sessionOf(event), ...parts].filter(Boolean).join('  '))}`;

/** One line for people: when, what was decided, in which session, about which call, and why. */
export function verdictLine(verdict: Verdict): string {
  const { decision, code, rule_id, reason, settled_by, approver, hold_id, warnings = [], shadow = [] } = verdict;
  const color = DECISION_COLORS[needsUser(verdict) ? 'hold' : decision];
  return line(verdict, color(decision.toUpperCase().padEnd(5)), [
    callText(verdict),
    reason !== undefined && `[${rule_id ?? code}] ${reason}`,
    settled_by ? `(hold settled by ${approver?.name ?? settled_by})` : hold_id && `(${hold_id})`,
    needsUser(verdict) && '(runs only if the chat user confirms it)',
    ...warnings.map((warning) => `warning: [${warning.rule_id}] ${warning.reason}`),
    ...shadow.map((rule) => `shadow ${rule.effect}: [${rule.rule_id}] ${rule.reason}`),
  ]);
}

function endingOf({ ran, ok }: Finished): string {
  if (ran === null) return 'never reported';
  return ran ? (ok ? 'ran' : 'failed') : 'did not run';
}

function partsOf(event: Exclude<JournalEvent, Verdict>): Parts {
  switch (event.event) {
    case 'observed': {
      const { ok, judged } = event;
      const refusal =
        judged && judged.decision !== 'allow' && `ran against [${judged.rule_id ?? judged.code}] ${judged.reason}`;
      return [callText(event), !ok && 'failed', refusal];
    }
    case 'finished':
      return [event.tool_call_id, endingOf(event)];
    case 'intent':
      return [`answering ${event.targets.join(', ')}`];
    case 'delivery':
      return [`answer to ${event.targets.join(', ')} ${event.outcome}`, event.detail];
    case 'alert':
      return [`[${event.type}] ${event.message}`];
    case 'hold_decision':
      return [`${event.hold_id} ${event.approved ? 'approved' : 'denied'}`, event.reason];
    case 'hold_approval':
      return [`${event.hold_id} approved, and still needs ${quorumText(event.still_needed)}`, event.reason];
    case 'halt':
    case 'unhalt':
      return [
        event.agent === undefined ? event.session_id === undefined && 'everything' : `agent ${event.agent}`,
        event.reason,
      ];
    case 'key_created':
      return [`${event.name} (${event.role})`, event.member && `for ${event.member}`];
    case 'key_revoked':
      return [event.name];
    case 'trace':
      return [
        `${event.requestedModel} ${event.enforcementAction} ${event.status}`,
        event.code && `[${event.code}]`,
        `${event.rawInputTokens ?? '?'} tokens in, ${event.outputTokens ?? '?'} out`,
        event.actualCostUsd !== null && dollars(event.actualCostUsd),
        event.member && `for ${event.member}`,
      ];
    case 'reservation':
      return [`${dollars(event.usd)} for ${event.trace_id}`];
    case 'budget_set': {
      const { account, period, limit_usd } = event;
      return [Object.values(account).join(' '), `${period} ${limit_usd === null ? 'removed' : dollars(limit_usd)}`];
    }
    case 'price_set':
      return [event.model, event.price ? stringifyJson(event.price) : 'back to the list price'];
    case 'provider_file':
      return [
        `${event.id} ${event.deleted ? 'deleted' : 'stored'} at ${event.upstream}`,
        event.member && `for ${event.member}`,
      ];
    case 'tool_pinned':
    case 'tool_changed':
      return [`${event.server}/${event.tool}`];
    case 'tool_accepted':
      return [`${event.server}/${event.tool}`, `by ${event.by.name}`];
    case 'filter_refused':
      return [`${event.file}: ${event.message}`];
    case 'thread':
      return [`${event.thread_id} ${event.status}`, event.parent_thread_id && `under ${event.parent_thread_id}`];
    case 'usage':
      return [`${event.tokens.input} tokens in, ${event.tokens.output} out`];
    case 'suspect_prompt':
      return [event.injection.join(', ')];
    case 'rule_set':
      return [event.policy_hash, event.files.map(({ name }) => name).join(', ')];
    case 'rules_changed':
      return [event.policy_hash, `for ${event.role}`];
    case 'outage':
      return [`${event.dependency} ${event.over ? 'is back' : 'cannot be reached'}`, event.message];
    case 'incident_resolved':
      return [event.incident_id, event.note];
    case 'tier_set':
      return [event.tier];
    case 'limits_set':
      return Object.entries(event.limits).map(([name, value]) => `${name}=${value}`);
    case 'claim':
      return [`by ${event.owner}`];
    case 'release':
    case 'client_turn':
    case 'paused':
      return [event.turn_id];
    case 'confirmation':
      return [`${event.tool_call_id} confirmed`, event.user && `by ${event.user}`];
    case 'spec_write':
      return [`the MCP servers of ${event.target}`];
    case 'servers_changed':
      return [`under ${event.calls.join(', ')}`];
    case 'proxy_started':
    case 'clock':
      return [];
    case 'erasure':
      return [`${event.entries.length} entries, by ${event.selector}:`, event.reason];
    case 'archive':
      return [`entries ${event.after.seq + 1} to ${event.through.seq}`];
    default:
      // An event that a later version wrote.
      return [stringifyJson(event)];
  }
}

/** Any journal event, in the same layout. */
export function eventLine(event: JournalEvent): string {
  if (event.event === 'verdict') return verdictLine(event);
  return line(event, event.event, [...partsOf(event), 'by' in event && `(by ${event.by.name}, via ${event.by.via})`]);
}
