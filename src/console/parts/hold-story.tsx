import type { VNode } from 'preact';
import { stillNeeded } from '../../core/holds/approvers.js';
import type { HoldRecord } from '../../core/holds/hold-record.js';
import { actorName, type HoldApproval, type HoldDecision } from '../../journal/control-events.js';
import type { Verdict } from '../../journal/events.js';
import { quorumText } from '../../policy/quorum.js';
import { toolLabel } from '../../util/printable.js';
import { linkTo } from '../data/route.js';
import { Badge, DecisionBadge, Time, verdictLabel } from './labels.js';
import { Text } from './text.js';

type Word = HoldApproval | HoldDecision;

export const whoSaid = ({ by }: Pick<Word, 'by'>): string => actorName(by);

function said({ approved, by, approved_by = [by], reason }: HoldDecision): string {
  const people = new Intl.ListFormat('en').format(approved_by.map(actorName));
  return `${approved ? 'Approved' : 'Denied'} by ${people}${reason ? `: ${reason}` : '.'}`;
}

const neededFor = (hold: Verdict, approvals: readonly Word[]): string =>
  quorumText(
    stillNeeded(
      hold.quorums,
      approvals.map(({ by }) => by),
      hold,
    ),
  );

/** Who has had their say on a hold that names its approvers, and while it is open, who is still needed. */
export function Approvals({
  hold,
  words,
  isOpen,
}: {
  hold: Verdict;
  words: readonly Word[];
  isOpen: boolean;
}): VNode | null {
  if (!hold.quorums || (words.length === 0 && !isOpen)) return null;
  return (
    <ul class="approvals" aria-label="Approvals">
      {words.map((word) => (
        <li>
          <Badge tone={word.approved ? 'good' : 'bad'}>{word.approved ? 'approved' : 'denied'}</Badge>
          <span>
            <b>
              <Text of={whoSaid(word)} />
            </b>{' '}
            <Time at={word.at} /> {word.reason && <Text of={word.reason} />}
          </span>
        </li>
      ))}
      {isOpen && (
        <li>
          <Badge tone="wait">still needed</Badge> <Text of={neededFor(hold, words)} />
        </li>
      )}
    </ul>
  );
}

const NEXT = {
  approvers: 'It needs more approvals.',
  daemon: 'The bridge carries that out once it runs and nothing else in that step waits for a person.',
  gateway: "The gateway carries that out once it can, which may take the chat's owner opening it again.",
  nothing: 'The call has not run, and nothing has taken this decision up.',
};

function NextStep({ of: { waits_for = 'nothing', waits_for_holds = [], usable_until } }: { of: HoldRecord }): VNode {
  if (waits_for === 'repeat')
    return (
      <>
        The call runs once if the agent makes it again before <Time at={usable_until!} />, and the rules still allow it.
      </>
    );
  if (waits_for !== 'step') return <>{NEXT[waits_for]}</>;
  return (
    <>
      It has not run yet. It waits for a decision on the rest of its step:{' '}
      {waits_for_holds.map((other) => (
        <>
          <a href={linkTo('holds', other.hold_id)}>
            <Text of={toolLabel(other)} />
          </a>{' '}
        </>
      ))}
    </>
  );
}

/** Who decided what, and what came of it or what it still waits for. */
export function HoldStory({ of }: { of: HoldRecord }): VNode {
  const { verdict, approvals, decision, outcome } = of;
  const isOpen = !decision && !outcome;
  return (
    <>
      <Approvals hold={verdict} words={[...approvals, ...(decision ? [decision] : [])]} isOpen={isOpen} />
      <div class={`notice story ${outcome ? verdictLabel(outcome).tone : 'wait'}`}>
        {decision && outcome?.settled_by !== 'person' && (
          <p>
            <Text of={said(decision)} /> <Time at={decision.at} />
          </p>
        )}
        <p>
          {outcome ? (
            <>
              <DecisionBadge of={outcome} />{' '}
              <Text
                of={
                  decision && outcome.settled_by === 'person' && !verdict.quorums
                    ? said(decision)
                    : (outcome.reason ?? '')
                }
              />{' '}
              <Time at={outcome.at} />
            </>
          ) : decision ? (
            <NextStep of={of} />
          ) : (
            'This call still waits for a person.'
          )}
        </p>
      </div>
    </>
  );
}
