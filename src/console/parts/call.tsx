import type { VNode } from 'preact';
import type { Judgement } from '../../policy/judgement.js';
import { needsUser, type RecordedCall, type Verdict } from '../../journal/events.js';
import { toolLabel } from '../../util/printable.js';
import { Badge, DECISION_TONES, Name, SessionLink, Time } from './labels.js';
import { Facts } from './layout.js';
import { Text } from './text.js';
import { ExactNumber, stringifyJson } from '../../util/json.js';

const PREVIEW_LENGTH = 160;

const fieldsOf = (input: unknown): [string, unknown][] =>
  typeof input === 'object' && input !== null && !Array.isArray(input) && !(input instanceof ExactNumber)
    ? Object.entries(input)
    : [];

/** A lone string, such as a shell line, reads better without its JSON. */
function preview(input: unknown): string {
  const [first, second] = fieldsOf(input);
  const text = !second && typeof first?.[1] === 'string' ? first[1] : (stringifyJson(input) ?? '');
  return text.length > PREVIEW_LENGTH ? `${text.slice(0, PREVIEW_LENGTH)}…` : text;
}

export const CallLine = ({ of }: { of: RecordedCall }): VNode => (
  <span class="mono">
    <b>
      <Text of={toolLabel(of).slice(0, PREVIEW_LENGTH)} />
    </b>{' '}
    <Text of={preview(of.input)} />
  </span>
);

/** Strings are shown as the tool will get them, and the colour tells them from JSON. */
export const Value = ({ of }: { of: unknown }): VNode => (
  <pre class={typeof of === 'string' ? undefined : 'json'}>
    <Text multiline of={typeof of === 'string' ? of : (stringifyJson(of, 2) ?? '')} />
  </pre>
);

/** Every argument in full, with nothing folded away or behind a scroll bar. */
export function Arguments({ of: { input, masked } }: { of: RecordedCall }): VNode {
  const fields = fieldsOf(input);
  return (
    <section aria-label="Arguments">
      <div class="arguments">
        {fields.length === 0 && <Value of={input} />}
        {fields.map(([name, value]) => (
          <div>
            <Text class="muted" of={name} />
            <Value of={value} />
          </div>
        ))}
      </div>
      {masked && <p class="muted small">Secrets are masked here. The tool gets them as they are.</p>}
    </section>
  );
}

export function Reasons({ of }: { of: Judgement }): VNode {
  const { decision, code, rule_id, reason, warnings = [], shadow = [] } = of;
  const reasons = [
    ...(reason ? [{ tone: DECISION_TONES[decision], label: rule_id ?? code, reason }] : []),
    ...warnings.map((each) => ({ ...each, tone: 'info' as const, label: `warning: ${each.rule_id}` })),
    ...shadow.map((each) => ({ ...each, tone: 'plain' as const, label: `would ${each.effect}: ${each.rule_id}` })),
  ];
  return (
    <>
      {reasons.map(({ tone, label, reason }) => (
        <p class={`reason ${tone}`}>
          <Text of={reason} /> <Text class="mono muted" of={label} />
        </p>
      ))}
    </>
  );
}

export const CallFacts = ({ of, seq }: { of: Verdict; seq?: number }): VNode => (
  <Facts
    of={{
      Agent: <Name of={of.agent} />,
      Session: <SessionLink id={of.session_id} seq={seq} />,
      User: of.user && <Text of={of.user} />,
      Judged: <Time at={of.at} />,
      Source: <Text of={of.source} />,
      Confirmation: needsUser(of) && 'It runs only if the chat user confirms it.',
      Harness: <Text of={of.harnessType} />,
      Actions: of.actions.length > 0 && of.actions.map((action) => <Badge>{action}</Badge>),
      'Settled by': of.settled_by && <Text of={of.approver?.name ?? of.settled_by} />,
    }}
  />
);
