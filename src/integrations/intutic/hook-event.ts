import { citedReason, citingRule } from '../../core/gatekeeper.js';
import { sha256 } from '../../core/input/hash.js';
import type { Judgement } from '../../policy/judgement.js';
import { cutText } from '../../core/input/mask.js';
import { qualifiedName } from '../../policy/call.js';
import { callerFields, MAX_REASON, MAX_TOOL_NAME, shownInput } from './fields.js';
import { stringifyJson } from '../../util/json.js';

export const MAX_BATCH_EVENTS = 500;
export const MAX_BATCH_BYTES = 512 * 1024;

/** As the control plane takes it, less the workspace, which the client adds. */
export interface HookEvent {
  readonly event: 'tool_blocked' | 'tool_held' | 'tool_flagged' | 'tool_would_block';
  readonly eventId: string;
  readonly toolName: string;
  readonly toolInput?: unknown;
  readonly reason: string;
  readonly sessionId?: string;
  readonly harnessType: string;
  readonly gateSource: 'sdk';
  readonly timestamp: string;
  readonly gateDecisionId?: string;
  readonly incidentId?: string;
}

/** The part of a verdict that is reported. A journal's verdict is one. */
export interface ReportedVerdict extends Judgement {
  readonly at: string;
  readonly session_id: string | null;
  readonly server: string | null;
  readonly tool: string;
  /** Already masked. */
  readonly input: unknown;
  readonly harnessType: string;
  readonly settled_by?: string;
}

type Report = Pick<HookEvent, 'event' | 'reason' | 'gateDecisionId' | 'incidentId'>;

/** No rule or approver refused these calls. An incident for one that was cut short by a block would count that block again. */
const NOT_BLOCKS = new Set(['ASK_AGAIN', 'HOLD_ABANDONED', 'USER_DENIED', 'USER_CANCELLED']);

function decisionReports(verdict: ReportedVerdict): Report[] {
  const { decision, gate_decision_id: gateDecisionId, incident_id: incidentId } = verdict;
  if (decision === 'allow' || NOT_BLOCKS.has(verdict.code)) return [];
  if (decision === 'hold') return [{ event: 'tool_held', reason: citedReason(verdict) }];
  // The gate has filed this block, and without its id a report would file it again.
  if (incidentId !== undefined && gateDecisionId === undefined) return [];
  return [{ event: 'tool_blocked', reason: citedReason(verdict), gateDecisionId, incidentId }];
}

function noteReports({ warnings = [], shadow = [], decision, gate_decision_id }: ReportedVerdict): Report[] {
  const reports = shadow
    .filter(({ effect }) => effect !== 'warn')
    .map((match): Report => ({ event: 'tool_would_block', reason: citingRule(match) }));
  // A workspace can have many rules that warn of every call, so warnings share one event.
  const flags = [...warnings, ...shadow.filter(({ effect }) => effect === 'warn')];
  if (flags.length === 0) return reports;
  const gateDecisionId = decision === 'allow' ? gate_decision_id : undefined;
  return [{ event: 'tool_flagged', reason: flags.map(citingRule).join('; '), gateDecisionId }, ...reports];
}

/**
 * What the control plane is told of a verdict: nothing, for a plain allow. `key` is unique to the verdict, and the
 * same key gives the same event ids, so sending them again is harmless.
 */
export function hookEventsOf(verdict: ReportedVerdict, key: string): HookEvent[] {
  // The notes on a held call went out with the hold.
  const reports = [...decisionReports(verdict), ...(verdict.settled_by ? [] : noteReports(verdict))];
  return reports.map((report, index) => ({
    ...report,
    eventId: sha256(`${key}/${index}`).slice(0, 32),
    toolName: cutText(qualifiedName(verdict), MAX_TOOL_NAME) || 'unknown',
    toolInput: shownInput(verdict.input),
    reason: cutText(report.reason, MAX_REASON),
    ...callerFields(verdict.session_id, verdict.harnessType),
    gateSource: 'sdk',
    timestamp: verdict.at,
  }));
}

export const sizeOf = (event: HookEvent): number => Buffer.byteLength(stringifyJson(event));

/** As many of the first events as one request may carry. */
export function firstBatch(events: readonly HookEvent[]): HookEvent[] {
  let bytes = 0;
  const batch = events.slice(0, MAX_BATCH_EVENTS);
  const overflow = batch.findIndex((event) => (bytes += sizeOf(event)) > MAX_BATCH_BYTES);
  return overflow < 0 ? batch : batch.slice(0, Math.max(1, overflow));
}
