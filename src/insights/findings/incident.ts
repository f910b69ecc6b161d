import type { IncidentResolved } from '../../journal/activity-events.js';
import type { Finding, IncidentType } from './finding.js';

/** The bridge never sets `INVESTIGATING`, but Intutic's clients may ask for it. */
export const STATUSES = ['OPEN', 'INVESTIGATING', 'RESOLVED', 'AUTO_RESOLVED'] as const;
export type Status = (typeof STATUSES)[number];

export interface Resolution {
  readonly resolution_status: Status;
  readonly resolved_by: string | null;
  readonly resolved_at: string | null;
  readonly resolution_note: string | null;
}

export interface Resolved extends Resolution {
  readonly event: 'resolved';
  readonly id: string;
}

export const resolvedBy = ({ incident_id, at, note, by }: IncidentResolved): Resolved => ({
  event: 'resolved',
  id: incident_id,
  resolution_status: 'RESOLVED',
  resolved_by: by.name,
  resolved_at: at,
  resolution_note: note,
});

/** A finding and what became of it, under the keys of Intutic's incident. */
export interface Incident extends Omit<Finding, 'event' | 'finding_id' | 'type' | 'at' | 'workspace'>, Resolution {
  readonly incident_id: string;
  /** Counts from 1 in the order they were raised, and is the same after a rebuild. Use it as a cursor. */
  readonly number: number;
  readonly anomaly_type: IncidentType;
  readonly created_at: string;
  readonly workspace_id: string | null;
  /** Always empty, as the bridge escalates nothing. */
  readonly escalation_chain: readonly never[];
  /** From 0 to 100: severity weighed by confidence. */
  readonly review_priority: number;
}

export interface IncidentList {
  readonly data: readonly Incident[];
  readonly meta: { readonly total: number; readonly page: number; readonly limit: number };
  readonly listProperty: 'data';
}

const PRIORITY = { LOW: 25, MEDIUM: 50, HIGH: 75, CRITICAL: 100 };

export function incidentOf(finding: Finding, number: number, resolution: Resolution): Incident {
  const { event, finding_id, type, at, workspace, ...shared } = finding;
  return {
    incident_id: finding_id,
    number,
    anomaly_type: type,
    created_at: at,
    workspace_id: workspace,
    ...shared,
    ...resolution,
    escalation_chain: [],
    review_priority: Math.round(PRIORITY[finding.severity] * finding.confidence),
  };
}

export function findingIn(incident: Incident): Finding {
  const { incident_id: finding_id, anomaly_type: type, created_at: at, workspace_id: workspace } = incident;
  const { seq, session_id, trace_id, member, agent } = incident;
  const { severity, confidence, basis, description, evidence, subject, waste } = incident;
  return {
    ...{ event: 'finding', finding_id, type, at, seq, session_id, trace_id, workspace, member, agent },
    ...{ severity, confidence, basis, description, evidence, subject, waste },
  };
}
