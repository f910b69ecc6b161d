import type { VNode } from 'preact';
import type { Report as Reply } from '../../insights/report/report.js';
import { checkpointText } from '../../insights/report/wording.js';
import { download, get } from '../data/api.js';
import { useAction, useResource } from '../data/hooks.js';
import { periodIn } from '../data/period.js';
import type { Route } from '../data/route.js';
import { utcTime } from '../format.js';
import { Card, Facts, Page } from '../parts/layout.js';
import { PeriodPicker } from '../parts/period.js';
import { PeriodNotes } from '../parts/spend.js';
import { Failure, Loaded } from '../parts/states.js';
import { Text } from '../parts/text.js';
import { AuditTrail } from './audit-trail.js';
import { CallSums, SpendSums } from './report-sums.js';

/** The first report after an import sums the whole journal. */
const DEADLINE_MS = 300_000;

function Heading({ of: { since, until, generated_at }, refresh }: { of: Reply; refresh: () => void }): VNode {
  const { busy, error, run } = useAction();
  const name = `report-${since.slice(0, 10)}-to-${until.slice(0, 10)}`;
  const save = (format: string) => () =>
    run(() => download('report/export', { since, until, format }, `${name}.${format}`));
  return (
    <>
      <div class="page-head">
        <Facts
          of={{ From: `${utcTime(since)} UTC`, To: `${utcTime(until)} UTC`, Made: `${utcTime(generated_at)} UTC` }}
        />
        <div class="tools">
          <button type="button" onClick={refresh}>
            Refresh
          </button>
          {['csv', 'json'].map((format) => (
            <button type="button" disabled={busy} onClick={save(format)}>
              Save {format.toUpperCase()}
            </button>
          ))}
          <button type="button" onClick={() => print()}>
            Print
          </button>
        </div>
      </div>
      <Failure error={error} />
    </>
  );
}

const Checkpoint = ({ of }: { of: Reply['checkpoint'] }): VNode => (
  <Card title="Signed checkpoint">
    <div class="stack">
      <p class={`reason ${of?.valid ? 'good' : 'bad'}`}>
        <Text of={checkpointText(of)} />
      </p>
      {of && (
        <Facts
          of={{
            'Hash of the last entry': <Text class="mono" of={of.head} />,
            'Public key': <Text class="mono" of={of.public_key} />,
            Signature: <Text class="mono" of={of.signature} />,
          }}
        />
      )}
    </div>
  </Card>
);

/** A dated document, so it changes only when asked to. */
export function Report({ params }: Route): VNode {
  const period = periodIn(params, '7d');
  const report = useResource(() => get<Reply>('report', period.span(), DEADLINE_MS), [period.key]);
  return (
    <Page
      title="Report"
      about="What was decided and by whom, what went wrong, and what it cost."
      tools={<PeriodPicker of={period} />}
    >
      <Loaded of={report}>
        {(value) => (
          <div class="stack report">
            <Heading of={value} refresh={report.reload} />
            <PeriodNotes of={value} />
            <CallSums of={value} period={period} />
            <AuditTrail of={value} />
            <SpendSums of={value} />
            <Checkpoint of={value.checkpoint} />
          </div>
        )}
      </Loaded>
    </Page>
  );
}
