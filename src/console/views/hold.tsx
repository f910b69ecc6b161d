import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { whyNotCounted } from '../../core/holds/approvers.js';
import type { Decided } from '../../core/holds/outcome.js';
import type { Verdict } from '../../journal/events.js';
import { toolLabel } from '../../util/printable.js';
import { post } from '../data/api.js';
import { useHoldRecord } from '../data/hold-record.js';
import { useAction } from '../data/hooks.js';
import type { Hold } from '../data/inbox.js';
import { useNote } from '../data/note.js';
import { actorOf, useShared } from '../data/shared.js';
import { Arguments, CallFacts, Reasons } from '../parts/call.js';
import { Input } from '../parts/fields.js';
import { Approvals, HoldStory } from '../parts/hold-story.js';
import { Time } from '../parts/labels.js';
import { Card } from '../parts/layout.js';
import { Empty, Failure, Loaded } from '../parts/states.js';
import { Text } from '../parts/text.js';

const ALREADY_SETTLED = 409;
const NOT_FOUND = 404;

function HeldCall({ of, isOpen, children }: { of: Verdict; isOpen?: boolean; children: ComponentChildren }): VNode {
  const deadline = isOpen && of.expires_at && (
    <span class="muted">
      Denied at <Time at={of.expires_at} /> if nobody answers
    </span>
  );
  return (
    <Card title={<Text class="mono" of={toolLabel(of)} />} tools={deadline}>
      <div class="stack">
        <Reasons of={of} />
        <Arguments of={of} />
        <CallFacts of={of} />
        {children}
      </div>
    </Card>
  );
}

/** It takes the place of the buttons, and with `isReply` their focus too. */
export function Ending({ id, isReply }: { id: string; isReply?: boolean }): VNode {
  const record = useHoldRecord(id);
  const notice = useRef<HTMLDivElement>(null);
  useEffect(() => void (isReply && notice.current?.focus()), [isReply]);
  return (
    <div ref={notice} class="stack ending" role="status" tabIndex={-1}>
      <Loaded of={record}>{(value) => <HoldStory of={value} />}</Loaded>
    </div>
  );
}

/** One held call in full. Give it the hold's id as its key, so that nothing typed for one call is sent for another. */
export function HoldDetails({ hold, isOpen }: { hold: Hold; isOpen: boolean }): VNode {
  const { me, waiting } = useShared();
  const reason = useNote(hold.hold_id);
  const [decided, setDecided] = useState<Decided>();
  const { busy, error, run } = useAction();
  const wasLate = error?.status === ALREADY_SETTLED;
  const isReply = decided?.decision.event === 'hold_decision' || wasLate;

  const { quorums, approvals = [] } = hold;
  const soFar = approvals.map(({ by }) => by);
  const objection = quorums && whyNotCounted(quorums, soFar, actorOf(me), hold);

  const decide = (word: 'approve' | 'deny') => (): void =>
    run(async () => {
      const path = `holds/${encodeURIComponent(hold.hold_id)}/${word}`;
      setDecided(await reason.send((text) => post<Decided>(path, { reason: text }).finally(waiting.reload)));
    });

  const buttons = (
    <div class="decide">
      {objection && (
        <p id="objection" class="notice plain" role="status">
          <Text of={objection} />
        </p>
      )}
      <Input label="Reason, for the record (optional)" {...reason} />
      <button type="button" class="bad" disabled={busy} onClick={decide('deny')}>
        Deny
      </button>
      <button
        type="button"
        class="good"
        disabled={busy || objection !== undefined}
        aria-describedby={objection && 'objection'}
        onClick={decide('approve')}
      >
        Approve
      </button>
    </div>
  );
  return (
    <HeldCall of={hold} isOpen={isOpen}>
      {isOpen && !isReply ? (
        <>
          <Approvals hold={hold} words={approvals} isOpen />
          {me.mayApprove ? (
            buttons
          ) : (
            <p class="notice plain">Your access is read-only, so you cannot settle this call.</p>
          )}
        </>
      ) : (
        <Ending id={hold.hold_id} isReply={isReply} />
      )}
      <Failure error={wasLate ? new Error(`Your answer was not used. ${error.message}`) : error} />
    </HeldCall>
  );
}

/** A hold that was over before the page came to it. */
export function PastHold({ id }: { id: string }): VNode {
  const record = useHoldRecord(id);
  if (record.value)
    return (
      <HeldCall of={record.value.verdict}>
        <div class="stack" role="status">
          <HoldStory of={record.value} />
        </div>
      </HeldCall>
    );
  return (
    <div class="card">
      {record.error?.status === NOT_FOUND ? (
        <Empty title="There is no such hold">Check the link. An old hold may have been archived.</Empty>
      ) : (
        <Loaded of={record}>{() => null}</Loaded>
      )}
    </div>
  );
}
