import type { VNode } from 'preact';
import { SEVERITIES } from '../../insights/findings/finding.js';
import type { Incident, IncidentList } from '../../insights/findings/incident.js';
import { get } from '../data/api.js';
import { useResource } from '../data/hooks.js';
import { periodIn } from '../data/period.js';
import { closePanel, openPanel, type Route, setParams } from '../data/route.js';
import { counted, sentenceCase } from '../format.js';
import { Choice, Select } from '../parts/fields.js';
import { Badge, Name, SessionLink, SeverityBadge, Time } from '../parts/labels.js';
import { Card, Page } from '../parts/layout.js';
import { PeriodPicker } from '../parts/period.js';
import { Loaded } from '../parts/states.js';
import { type Column, Table } from '../parts/table.js';
import { Text } from '../parts/text.js';
import { INCIDENT_WORDS } from '../words.js';
import { IncidentDetails, RESOLUTION_WORDS } from './incident.js';

const PAGE_SIZE = 50;
const STATUSES = [
  ['OPEN', 'Open'],
  ['RESOLVED', 'Resolved'],
  ['all', 'All'],
] as const;

const TYPES = [['', 'Any type'] as const, ...Object.entries(INCIDENT_WORDS)];
const LEVELS = [['', 'Any severity'] as const, ...SEVERITIES.map((name) => [name, sentenceCase(name)] as const)];

const COLUMNS: Column<Incident>[] = [
  { head: 'Raised', width: 7.5, obvious: true, cell: ({ created_at }) => <Time at={created_at} /> },
  { head: 'Severity', width: 5.5, obvious: true, cell: ({ severity }) => <SeverityBadge of={severity} /> },
  {
    head: 'Finding',
    kind: 'wrap',
    cell: ({ anomaly_type, description, resolution_status }) => (
      <>
        <b>{INCIDENT_WORDS[anomaly_type]}</b>{' '}
        {resolution_status !== 'OPEN' && <Badge tone="good">{RESOLUTION_WORDS[resolution_status]}</Badge>}
        <p class="muted">
          <Text of={description} />
        </p>
      </>
    ),
  },
  { head: 'Member', width: 9, cell: ({ member }) => <Name of={member} /> },
  { head: 'Agent', width: 7, cell: ({ agent }) => <Name of={agent} /> },
  {
    head: 'Session',
    width: 7,
    optional: true,
    cell: ({ session_id, seq }) => <SessionLink short id={session_id} seq={seq} />,
  },
];

export function Incidents({ id, params }: Route): VNode {
  const { type = '', severity = '', status = 'OPEN' } = params;
  const page = Number(params.page) || 1;
  const period = periodIn(params, 'all');
  const open = status === 'all' ? undefined : String(status === 'OPEN');
  const query = { type, severity, open, page, limit: PAGE_SIZE };
  const load = (): Promise<IncidentList> => get('v1/incidents', { ...query, ...period.span() });
  const incidents = useResource(load, [...Object.values(query), period.key], 5000);
  const total = incidents.value?.meta.total;
  const filterBy = (name: string) => (value: string) => setParams({ [name]: value, page: undefined });

  const tools = (
    <>
      <Select label="Type" value={type} options={TYPES} onChange={filterBy('type')} />
      <Select label="Severity" value={severity} options={LEVELS} onChange={filterBy('severity')} />
      <Choice label="Status" value={status} options={STATUSES} onChange={filterBy('status')} />
    </>
  );
  return (
    <Page
      title="Incidents"
      about="What the detectors found in the journal. A finding blocks nothing by itself."
      tools={<PeriodPicker of={period} />}
    >
      <Card title={total === undefined ? 'Incidents' : counted(total, 'incident')} tools={tools}>
        <Loaded of={incidents}>
          {({ data }) => (
            <Table
              label="Incidents"
              columns={COLUMNS}
              rows={data}
              keyOf={({ incident_id }) => incident_id}
              onOpen={({ incident_id }) => openPanel(incident_id)}
              empty="No incident matches"
            />
          )}
        </Loaded>
        {(page > 1 || (total ?? 0) > PAGE_SIZE) && (
          <div class="more">
            <button type="button" disabled={page === 1} onClick={() => setParams({ page: page - 1 })}>
              Newer
            </button>
            <button
              type="button"
              disabled={page * PAGE_SIZE >= (total ?? 0)}
              onClick={() => setParams({ page: page + 1 })}
            >
              Older
            </button>
          </div>
        )}
      </Card>
      {id !== undefined && <IncidentDetails key={id} id={id} onResolved={incidents.reload} onClose={closePanel} />}
    </Page>
  );
}
