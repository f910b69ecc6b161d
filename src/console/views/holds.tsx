import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { useNow } from '../data/hooks.js';
import { type Hold, withArrivals } from '../data/inbox.js';
import { linkTo, replaceRoute, type Route } from '../data/route.js';
import { useShared } from '../data/shared.js';
import { count, duration } from '../format.js';
import { CallLine } from '../parts/call.js';
import { Badge, Name } from '../parts/labels.js';
import { Card, Page } from '../parts/layout.js';
import { Empty, Loaded } from '../parts/states.js';
import { HaltButton, Halts } from './halts.js';
import { HoldDetails } from './hold.js';

function TimeLeft({ until }: { until?: string }): VNode {
  const now = useNow();
  return <Badge tone="wait">{until ? `${duration(Math.max(1000, Date.parse(until) - now))} left` : 'waiting'}</Badge>;
}

const Row = ({ hold, isOpen, isShown }: { hold: Hold; isOpen: boolean; isShown: boolean }): VNode => (
  <li class={isOpen ? undefined : 'settled'}>
    <a href={linkTo('holds', hold.hold_id)} aria-current={isShown || undefined} data-row>
      <CallLine of={hold} />
      <span class="muted">
        <Name of={hold.agent} />
      </span>
      {isOpen ? <TimeLeft until={hold.expires_at} /> : <Badge>settled</Badge>}
    </a>
  </li>
);

/** A settled call keeps its row and stays on show, so the buttons never come to belong to another call by themselves. */
function Inbox({ holds, id }: { holds: readonly Hold[]; id?: string }): VNode {
  const kept = useRef<readonly Hold[]>([]);
  const [, redraw] = useState({});
  const rows = (kept.current = withArrivals(kept.current, holds));
  const open = new Set(holds.map(({ hold_id }) => hold_id));
  const shown = [...rows, ...holds].find(({ hold_id }) => hold_id === id);

  useEffect(() => {
    if (id === undefined && holds[0]) replaceRoute(linkTo('holds', holds[0].hold_id));
  }, [id, holds]);

  function clearSettled(): void {
    kept.current = rows.filter(({ hold_id }) => open.has(hold_id));
    if (!open.has(id ?? '')) replaceRoute(linkTo('holds'));
    redraw({});
  }

  return (
    <div class="inbox">
      <Card
        title={`${count(holds.length)} waiting`}
        tools={
          <button type="button" disabled={rows.every(({ hold_id }) => open.has(hold_id))} onClick={clearSettled}>
            Clear settled
          </button>
        }
      >
        <ul aria-label="Held calls">
          {rows.map((hold) => (
            <Row key={hold.hold_id} hold={hold} isOpen={open.has(hold.hold_id)} isShown={hold === shown} />
          ))}
        </ul>
      </Card>
      {shown ? (
        <HoldDetails key={id} hold={shown} isOpen={open.has(shown.hold_id)} />
      ) : (
        <div class="card">
          {id === undefined ? (
            <Empty title="Nothing waits for you">A call that a rule holds appears here until someone settles it.</Empty>
          ) : (
            <Empty title="This call is not waiting">
              <a href={linkTo('verdicts', undefined, { q: id })}>See what became of it</a>
            </Empty>
          )}
        </div>
      )}
    </div>
  );
}

export function Holds({ id }: Route): VNode {
  const { waiting } = useShared();
  return (
    <Page
      title="Holds"
      about="Calls that wait for a person. An approval covers one call, with these arguments."
      tools={<HaltButton />}
    >
      <Loaded of={waiting}>
        {({ holds, halts }) => (
          <>
            <Inbox holds={holds} id={id} />
            <Halts halts={halts} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
