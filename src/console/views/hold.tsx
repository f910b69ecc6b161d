import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Decided } from '../../core/holds/outcome.js';
import type { Verdict } from '../../journal/events.js';
import type { List } from '../../service/api/input.js';
import { toolLabel } from '../../util/printable.js';
import { get, post } from '../data/api.js';
import { useAction, useResource } from '../data/hooks.js';
import type { Hold } from '../data/inbox.js';
import { useShared } from '../data/shared.js';
import { Arguments, CallFacts, Reasons } from '../parts/call.js';
import { Input } from '../parts/fields.js';
import { DecisionBadge, Time, verdictLabel } from '../parts/labels.js';
import { Card } from '../parts/layout.js';
import { Failure } from '../parts/states.js';
import { Text } from '../parts/text.js';

const ALREADY_SETTLED = 409;

async function endingOf({ hold_id, session_id, at }: Hold): Promise<Verdict | undefined> {
  const { data } = await get<List<Verdict>>('log', { session: session_id, q: hold_id, since: at });
  return data.find((verdict) => verdict.hold_id === hold_id && verdict.decision !== 'hold');
}

/** It takes the place of the buttons, and with `isReply` their focus too. */
function Ending({ hold, isReply, usableUntil }: { hold: Hold; isReply: boolean; usableUntil?: string }): VNode {
  const found = useRef<Verdict>(undefined);
  const { value: ending } = useResource(async () => (found.current ??= await endingOf(hold)), [], 1000);
  const notice = useRef<HTMLDivElement>(null);
  useEffect(() => void (isReply && notice.current?.focus()), [isReply]);
  return (
    <div ref={notice} class={`notice ${ending ? verdictLabel(ending).tone : 'plain'}`} role="status" tabIndex={-1}>
      {ending ? (
        <span>
          <DecisionBadge of={ending} /> <Text of={ending.reason ?? ending.code} />
        </span>
      ) : usableUntil ? (
        <span>
          Approved. The call runs once if the agent makes it again before <Time at={usableUntil} />, and the rules still
          allow it.
        </span>
      ) : hold.repeatable ? (
        'This call no longer waits for a person. If it was approved, it runs when the agent makes it again.'
      ) : (
        'This call no longer waits for a person. Its verdict follows.'
      )}
    </div>
  );
}

/** One held call in full. Give it the hold's id as its key, so that nothing typed for one call is sent for another. */
export function HoldDetails({ hold, isOpen }: { hold: Hold; isOpen: boolean }): VNode {
  const { me, waiting } = useShared();
  const [reason, setReason] = useState('');
  const [decided, setDecided] = useState<Decided>();
  const isDecided = decided !== undefined;
  const { busy, error, run } = useAction();
  const wasLate = error?.status === ALREADY_SETTLED;

  const decide = (word: 'approve' | 'deny') => (): void =>
    run(async () => {
      const path = `holds/${encodeURIComponent(hold.hold_id)}/${word}`;
      setDecided(await post<Decided>(path, { reason: reason.trim() || undefined }).finally(waiting.reload));
    });

  const decision = me.mayApprove ? (
    <div class="decide">
      <Input label="Reason, for the record (optional)" value={reason} onChange={setReason} />
      <button type="button" class="bad" disabled={busy} onClick={decide('deny')}>
        Deny
      </button>
      <button type="button" class="good" disabled={busy} onClick={decide('approve')}>
        Approve
      </button>
    </div>
  ) : (
    <p class="notice plain">Your key is read-only, so it cannot settle this call.</p>
  );
  return (
    <Card
      title={<Text class="mono" of={toolLabel(hold)} />}
      tools={
        isOpen &&
        hold.expires_at && (
          <span class="muted">
            Denied at <Time at={hold.expires_at} /> if nobody answers
          </span>
        )
      }
    >
      <div class="stack">
        <Reasons of={hold} />
        <Arguments of={hold} />
        <CallFacts of={hold} />
        {isOpen && !isDecided && !wasLate ? (
          decision
        ) : (
          <Ending hold={hold} isReply={isDecided || wasLate} usableUntil={decided?.usable_until} />
        )}
        <Failure error={wasLate ? new Error(`Your answer was not used. ${error.message}`) : error} />
      </div>
    </Card>
  );
}
