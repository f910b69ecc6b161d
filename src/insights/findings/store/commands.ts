import { UserError } from '../../../util/errors.js';
import { maskText } from '../../../core/input/mask.js';
import type { IncidentResolved, Tier } from '../../../journal/activity-events.js';
import type { Actor } from '../../../journal/control-events.js';
import type { Journal, JournalReader } from '../../../journal/journal.js';
import { type Incident, resolvedBy } from '../incident.js';
import type { Findings } from './findings.js';
import { markResolved } from './tables.js';

export const MAX_NOTE_LENGTH = 2000;

export class NoSuchIncident extends UserError {}
export class AlreadyResolved extends UserError {}

export async function incidentNamed(findings: Findings, id: string): Promise<Incident> {
  const incident = await findings.incident(id);
  if (!incident) throw new NoSuchIncident(`There is no incident ${id}. See "trueforge-bridge findings list".`);
  return incident;
}

/** The journal has the last word. The table is changed at once too, so that whoever resolved it sees that. */
export async function resolveIncident(
  journal: Journal,
  findings: Findings,
  id: string,
  note: string,
  by: Actor,
): Promise<Incident> {
  const { resolution_status, resolved_by, resolved_at } = await incidentNamed(findings, id);
  if (resolution_status !== 'OPEN') {
    throw new AlreadyResolved(`${id} was already resolved by ${resolved_by ?? 'the bridge'} at ${resolved_at}.`);
  }
  const at = new Date().toISOString();
  const event: IncidentResolved = { event: 'incident_resolved', at, incident_id: id, note: maskText(note), by };
  await journal.append([event]);
  await findings.db
    .transaction()
    .execute((transaction) => markResolved(transaction, resolvedBy(event), { ifOpen: true }));
  return incidentNamed(findings, id);
}

export interface SessionTier {
  readonly session_id: string;
  readonly tier: Tier;
}

/** A label for people. It limits nothing. */
export async function tierOf(journal: JournalReader, session_id: string): Promise<SessionTier> {
  let tier: Tier = 'JUNIOR';
  for await (const { event } of journal.read({ sessionId: session_id, events: ['tier_set'] })) {
    if (event.event === 'tier_set') tier = event.tier;
  }
  return { session_id, tier };
}

export async function setTier(journal: Journal, label: SessionTier, by: Actor): Promise<SessionTier> {
  await journal.append([{ event: 'tier_set', at: new Date().toISOString(), ...label, by }]);
  return label;
}
