import type { JournalEvent } from '../../../journal/events.js';

const EVENTS = {
  approval: ['hold_decision', 'hold_approval', 'confirmation'],
  override: ['alert', 'observed'],
  halt: ['halt', 'unhalt'],
  key: ['key_created', 'key_revoked', 'signing_key'],
  rule_change: ['rules_changed', 'tool_accepted', 'budget_set', 'price_set', 'limits_set'],
  journal: ['erasure', 'archive', 'loss_found', 'loss_accepted'],
} as const satisfies Record<string, readonly JournalEvent['event'][]>;

export type AuditKind = keyof typeof EVENTS;
export type AuditedEvent = Extract<JournalEvent, { event: (typeof EVENTS)[AuditKind][number] }>;

export const AUDIT_KINDS = Object.keys(EVENTS) as AuditKind[];

export const AUDIT_TITLES: Record<AuditKind, string> = {
  approval: 'Approvals and denials',
  override: 'Overrides',
  halt: 'Halts',
  key: 'Changes of keys',
  rule_change: 'Changes of rules and budgets',
  journal: 'Erasures, archives and losses',
};

export const eventsOf = (kind: AuditKind): readonly AuditedEvent['event'][] => EVENTS[kind];

export const AUDITED = AUDIT_KINDS.flatMap(eventsOf);

const KIND_OF = new Map<string, AuditKind>(AUDIT_KINDS.flatMap((kind) => eventsOf(kind).map((name) => [name, kind])));

/** A call went ahead against the rules, or someone arranged that calls would not be asked about. */
function isOverride(event: JournalEvent): boolean {
  if (event.event === 'alert') return event.type === 'VERDICT_OVERRIDDEN' || event.type === 'APPROVAL_POLICY_SET';
  // One that a client approved has an alert, and one that another adapter allowed was governed there.
  if (event.event !== 'observed' || event.approved || event.paired_with !== undefined) return false;
  return event.judged?.code === 'SOP_RULE' || event.judged?.decision === 'hold';
}

/** Undefined for an event that the audit trail leaves out. */
export function auditKindOf(event: JournalEvent): AuditKind | undefined {
  const kind = KIND_OF.get(event.event);
  return kind === 'override' && !isOverride(event) ? undefined : kind;
}
