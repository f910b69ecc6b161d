import { type Controls, isUndecided, openHold } from '../../core/holds/controls.js';
import { SEVERITIES, type Severity } from '../../insights/findings/finding.js';
import type { Findings } from '../../insights/findings/store/findings.js';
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
  readonly name: 'holds' | 'incidents';
  /** What follows a position, oldest first. An item with no notice is only passed over. */
  after(position: Position): AsyncIterable<{ cursor: number; notice?: Notice }>;
}

export const holdFeed = (journal: JournalReader, follower: Pick<Follower, 'seq'>, controls: Controls): Feed => ({
  name: 'holds',
  async *after({ startSeq, cursor }) {
    for await (const { seq, event } of journal.read({ afterSeq: Math.max(startSeq, cursor), decision: 'hold' })) {
      // `controls` does not know of it yet.
      if (seq > follower.seq) return;
      if (event.event !== 'verdict') continue;
      const hold = openHold(controls, event.hold_id);
      yield { cursor: seq, notice: holdNotice(event, hold !== undefined && isUndecided(hold, Date.now())) };
    }
  },
});

export const incidentFeed = (findings: Pick<Findings, 'incidents'>, least: Severity): Feed => ({
  name: 'incidents',
  async *after({ startSeq, cursor }) {
    for await (const incident of findings.incidents({ after: cursor })) {
      const isNews = incident.seq > startSeq && SEVERITIES.indexOf(incident.severity) >= SEVERITIES.indexOf(least);
      yield { cursor: incident.number, notice: isNews ? incidentNotice(incident) : undefined };
    }
  },
});
