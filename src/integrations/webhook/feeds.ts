import { type Controls, isUndecided, openHold } from '../../core/holds/controls.js';
import { SEVERITIES, type Severity } from '../../insights/findings/finding.js';
import type { Findings } from '../../insights/findings/store/findings.js';
import type { Incident } from '../../insights/findings/incident.js';
import type { Verdict } from '../../journal/events.js';
import type { Follower } from '../../journal/follower.js';
import type { JournalReader } from '../../journal/journal.js';
import { holdNotice, incidentNotice, type Notice } from './notice.js';

/** How far a feed has been announced. */
export interface Position {
  /** Where the journal ended when the webhook was first set. What came before is not news. */
  readonly startSeq: number;
  readonly cursor: number;
}

export interface Feed {
  readonly name: string;
  /** What follows a position, oldest first. An item with no notice is only passed over. */
  after(position: Position): AsyncIterable<{ cursor: number; notice?: Notice }>;
}

export interface HoldSource {
  readonly journal: JournalReader;
  readonly follower: Pick<Follower, 'seq'>;
  readonly controls: Controls;
  readonly consoleUrl: () => string | undefined;
}

/** A group is named in a variable's name, where `on-call` can only be `ON_CALL`. */
const inVariable = (group: string): string =>
  group
    .toUpperCase()
    .replace(/[^A-Z\d]+/g, '_')
    .replace(/^_|_$/g, '');

const isFor = (group: string, { quorums = [] }: Verdict): boolean =>
  quorums.some(({ approvers }) => approvers.some((each) => inVariable(each) === inVariable(group)));

/** Every hold, or those that name a group among their approvers. */
export const holdFeed = ({ journal, follower, controls, consoleUrl }: HoldSource, group?: string): Feed => ({
  name: group === undefined ? 'holds' : `holds-for-${inVariable(group).toLowerCase()}`,
  async *after({ startSeq, cursor }) {
    for await (const { seq, event } of journal.read({ afterSeq: Math.max(startSeq, cursor), decision: 'hold' })) {
      // `controls` does not know of it yet.
      if (seq > follower.seq) return;
      if (event.event !== 'verdict') continue;
      const hold = openHold(controls, event.hold_id);
      const isOpen = hold !== undefined && isUndecided(hold, Date.now());
      const isWanted = group === undefined || isFor(group, event);
      yield { cursor: seq, notice: isWanted ? holdNotice(event, isOpen, consoleUrl()) : undefined };
    }
  },
});

export interface IncidentFilter {
  readonly leastSeverity: Severity;
  /** Whether to send those too that only say that a rule has denied a call. */
  readonly withDenials: boolean;
}

const OF_ONE_RULE: readonly Incident['anomaly_type'][] = [
  'UNAUTHORIZED_TOOL',
  'SCOPE_VIOLATION',
  'WORKFLOW_GOAL_DRIFT',
];

async function isRoutineDenial(
  { anomaly_type, seq }: Incident,
  journal: Pick<JournalReader, 'read'>,
): Promise<boolean> {
  if (!OF_ONE_RULE.includes(anomaly_type)) return false;
  for await (const { event } of journal.read({ afterSeq: seq - 1, beforeSeq: seq + 1 }))
    return event.event === 'verdict' && event.decision === 'deny';
  return false;
}

export const incidentFeed = (
  findings: Pick<Findings, 'incidents'>,
  journal: Pick<JournalReader, 'read'>,
  { leastSeverity, withDenials }: IncidentFilter,
): Feed => ({
  name: 'incidents',
  async *after({ startSeq, cursor }) {
    for await (const incident of findings.incidents({ after: cursor })) {
      const isNews =
        incident.seq > startSeq && SEVERITIES.indexOf(incident.severity) >= SEVERITIES.indexOf(leastSeverity);
      const isWanted = isNews && (withDenials || !(await isRoutineDenial(incident, journal)));
      yield { cursor: incident.number, notice: isWanted ? incidentNotice(incident) : undefined };
    }
  },
});
