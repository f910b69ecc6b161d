import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { AUDIT_KINDS, AUDIT_TITLES, type AuditKind } from '../../insights/report/audit/kinds.js';
import { newestRecords, type ReadAudit } from '../../insights/report/audit/pages.js';
import type { AuditRecord } from '../../insights/report/audit/record.js';
import type { Report } from '../../insights/report/report.js';
import { actorsText } from '../../insights/report/wording.js';
import { get } from '../data/api.js';
import { useResource } from '../data/hooks.js';
import { linkTo } from '../data/route.js';
import { count, utcTime } from '../format.js';
import { callerText } from '../parts/call.js';
import { Name } from '../parts/labels.js';
import { Card } from '../parts/layout.js';
import { Loaded } from '../parts/states.js';
import { type Column, Table } from '../parts/table.js';
import { Text } from '../parts/text.js';

const FIRST_ROWS = 25;
/** More would make the page slow. The files have no limit. */
const MOST_ROWS = 2000;
const LONGEST_DETAIL = 300;

function What({ of }: { of: AuditRecord }): VNode {
  const { action, subject = '', detail = '', reason, outcome, rule_id, hold_id } = of;
  const caller = callerText(of);
  const notes = [
    caller && `Called by ${caller}`,
    rule_id && `Rule: ${rule_id}`,
    reason && `Reason: ${reason}`,
    outcome && `Outcome: ${outcome}`,
  ].filter(Boolean);
  return (
    <>
      <b>{hold_id ? <a href={linkTo('holds', hold_id)}>{action}</a> : action}</b> <Text of={subject} />{' '}
      <Text
        class={caller ? 'mono' : 'muted'}
        of={detail.length > LONGEST_DETAIL ? `${detail.slice(0, LONGEST_DETAIL)}…` : detail}
      />
      {notes.map((note) => (
        <p class="muted small">
          <Text of={note!} />
        </p>
      ))}
    </>
  );
}

const COLUMNS: Column<AuditRecord>[] = [
  { head: 'Time (UTC)', width: 11.75, obvious: true, cell: ({ at }) => <time dateTime={at}>{utcTime(at)}</time> },
  { head: 'What', kind: 'wrap', cell: (record) => <What of={record} /> },
  { head: 'By', width: 14, kind: 'wrap', cell: ({ by }) => <Name of={actorsText(by)} /> },
  { head: 'Entry', width: 5.5, kind: 'number', cell: ({ seq }) => seq },
];

function Records({ kind, report: { since, until, audit_counts } }: { kind: AuditKind; report: Report }): VNode {
  const most = useRef(FIRST_ROWS);
  const [isWidened, setWidened] = useState(false);
  const read: ReadAudit = (request) => get('report/audit', { since, until, ...request });
  const records = useResource(() => newestRecords(read, kind, most.current), []);
  const [all, shown] = [audit_counts[kind], records.value?.length];
  function widen(): void {
    most.current = MOST_ROWS;
    setWidened(true);
    records.reload();
  }
  return (
    <Card title={AUDIT_TITLES[kind]} tools={<span class="muted">{count(all)}</span>}>
      <Loaded of={records}>
        {(rows) => <Table label={AUDIT_TITLES[kind]} columns={COLUMNS} rows={rows} empty="None" />}
      </Loaded>
      {shown !== undefined && shown < all && (
        <div class="more">
          <span class="muted">
            These are the newest {count(shown)} of {count(all)}. The CSV and JSON files have them all.
          </span>
          {!isWidened && (
            <button type="button" onClick={widen}>
              Show {all > MOST_ROWS ? count(MOST_ROWS) : 'all'}
            </button>
          )}
        </div>
      )}
    </Card>
  );
}

export const AuditTrail = ({ of: report }: { of: Report }): VNode => (
  <div class="stack top-aligned">
    <h2 class="section-head">Who did what</h2>
    {AUDIT_KINDS.map((kind) =>
      report.audit_counts[kind] > 0 ? (
        <Records key={kind + report.generated_at} kind={kind} report={report} />
      ) : (
        <Card key={kind} title={AUDIT_TITLES[kind]} tools={<span class="muted">None</span>} />
      ),
    )}
  </div>
);
