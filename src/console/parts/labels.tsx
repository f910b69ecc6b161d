import type { ComponentChildren, VNode } from 'preact';
import { needsUser, NO_SESSION, type Verdict } from '../../journal/events.js';
import type { Decision } from '../../policy/judgement.js';
import { linkTo } from '../data/route.js';
import { timestamp } from '../format.js';
import { Text } from './text.js';

export type Tone = 'good' | 'bad' | 'wait' | 'info' | 'plain';

export const DECISION_TONES: Record<Decision, Tone> = { allow: 'good', deny: 'bad', hold: 'wait' };

export const Badge = ({ tone = 'plain', children }: { tone?: Tone; children: ComponentChildren }): VNode => (
  <span class={`badge ${tone}`}>{children}</span>
);

type Decided = Pick<Verdict, 'decision' | 'needs_confirmation'>;

/** An allowed call that the chat user must still confirm is not shown as released. */
export const verdictLabel = (verdict: Decided): { tone: Tone; text: string } =>
  verdict.decision === 'allow' && needsUser(verdict)
    ? { tone: 'wait', text: 'ask user' }
    : { tone: DECISION_TONES[verdict.decision], text: verdict.decision };

export function DecisionBadge({ of }: { of: Decided }): VNode {
  const { tone, text } = verdictLabel(of);
  return <Badge tone={tone}>{text}</Badge>;
}

export const Time = ({ at }: { at: string }): VNode => (
  <time dateTime={at} title={at}>
    {timestamp(at)}
  </time>
);

export const None = (): VNode => <span class="muted none">–</span>;

export const Name = ({ of }: { of?: string | null }): VNode => (of ? <Text of={of} /> : <None />);

const SHORT_ID = 10;

/** With `seq`, the link leads to that entry's place in the timeline. Ids start with a time, so their ends differ most. */
export const SessionLink = ({ id, seq, short }: { id?: string | null; seq?: number; short?: boolean }): VNode =>
  id ? (
    <a class="mono" href={linkTo('sessions', id, { seq })}>
      <Text
        of={id === NO_SESSION ? '(no session)' : short && id.length > SHORT_ID ? `…${id.slice(1 - SHORT_ID)}` : id}
      />
    </a>
  ) : (
    <None />
  );

/** A number, and beside it a bar that shows it as a share of a whole. */
export const Bar = ({ value, share, tone = 'info' }: { value: string; share: number; tone?: Tone }): VNode => (
  <>
    {value}{' '}
    <span class={`bar ${tone}`} aria-hidden="true">
      <span style={{ width: `${Math.min(1, share || 0) * 100}%` }} />
    </span>
  </>
);

const SEVERITY_TONES: Partial<Record<string, Tone>> = { CRITICAL: 'bad', HIGH: 'bad', MEDIUM: 'wait', LOW: 'info' };

export const SeverityBadge = ({ of }: { of: string }): VNode => (
  <Badge tone={SEVERITY_TONES[of.toUpperCase()]}>{of.toLowerCase()}</Badge>
);
