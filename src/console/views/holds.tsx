import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { useNow } from '../data/hooks.js';
import { type Hold, type Waiting, withArrivals } from '../data/inbox.js';
import { linkTo, replaceRoute, type Route, route } from '../data/route.js';
import { useShared } from '../data/shared.js';
import { count, duration } from '../format.js';
import { Caller, CallLine } from '../parts/call.js';
import { Badge } from '../parts/labels.js';
import { Card, Page } from '../parts/layout.js';
import { Empty, Loaded, Loading } from '../parts/states.js';
import { HaltButton } from './halt-form.js';
import { HaltHistory, Halts } from './halts.js';
import { HoldDetails, PastHold } from './hold.js';
import { PastHolds } from './past-holds.js';

function TimeLeft({ until }: { until?: string }): VNode {
  const now = useNow();
  return <Badge tone="wait">{until ? `${duration(Math.max(1000, Date.parse(until) - now))} left` : 'waiting'}</Badge>;
}

interface RowProps {
  readonly hold: Hold;
  readonly isOpen: boolean;
  readonly isShown: boolean;
  /** Only one row is, so that Tab goes from the list to the call. The arrows reach the others. */
  readonly isTabStop: boolean;
}

const Row = ({ hold, isOpen, isShown, isTabStop }: RowProps): VNode => (
  <li class={isOpen ? undefined : 'settled'}>
    <a href={linkTo('holds', hold.hold_id)} aria-current={isShown || undefined} tabIndex={isTabStop ? 0 : -1} data-row>
      <CallLine of={hold} />
      <Caller of={hold} />
      {isOpen ? <TimeLeft until={hold.expires_at} /> : <Badge>settled</Badge>}
    </a>
  </li>
);

/** A settled call keeps its row and stays on show, so the buttons never come to belong to another call by themselves. */
function Inbox({ of: { total, holds, askedFor }, id }: { of: Waiting; id?: string }): VNode {
  const { reload } = useShared().waiting;
  const kept = useRef<readonly Hold[]>([]);
  const [, redraw] = useState({});
  const rows = (kept.current = withArrivals(kept.current, holds));
  const open = new Set(holds.map(({ hold_id }) => hold_id));
  const onShow = useRef<Hold>(undefined);
  const isChosen = (hold?: Hold): boolean => hold?.hold_id === id;
  const shownRow = rows.find(isChosen);
  const shown = (onShow.current = shownRow ?? [...holds, onShow.current].find(isChosen));
  // A link may name a hold that is newer than the last read, or further back than the list goes.
  const isUnknown = id !== undefined && id !== askedFor && !open.has(id) && !shownRow;
  useEffect(() => void (isUnknown && reload()), [id]);

  useEffect(() => {
    if (id === undefined && holds[0]) replaceRoute(linkTo('holds', holds[0].hold_id, route.value.params));
  }, [id, holds]);

  function clearSettled(): void {
    kept.current = rows.filter(({ hold_id }) => open.has(hold_id));
    if (!open.has(id ?? '')) replaceRoute(linkTo('holds'));
    redraw({});
  }

  return (
    <div class="inbox">
      <Card
        title={`${count(total)} waiting`}
        tools={
          <button type="button" disabled={rows.every(({ hold_id }) => open.has(hold_id))} onClick={clearSettled}>
            Clear settled
          </button>
        }
      >
        <ul aria-label="Held calls">
          {rows.map((hold) => (
            <Row
              key={hold.hold_id}
              hold={hold}
              isOpen={open.has(hold.hold_id)}
              isShown={hold === shown}
              isTabStop={hold === (shownRow ?? rows[0])}
            />
          ))}
        </ul>
      </Card>
      {isUnknown ? (
        <Loading />
      ) : shown ? (
        <HoldDetails key={`${id} ${shown.at}`} hold={shown} isOpen={open.has(shown.hold_id)} />
      ) : id === undefined ? (
        <div class="card">
          <Empty title="Nothing waits for you">A call that a rule holds appears here until someone settles it.</Empty>
        </div>
      ) : (
        <PastHold key={id} id={id} />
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
        {(now) => (
          <>
            <Inbox of={now} id={id} />
            <Halts halts={now.halts} />
            <PastHolds />
            <HaltHistory />
          </>
        )}
      </Loaded>
    </Page>
  );
}
