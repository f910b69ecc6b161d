import type { VNode } from 'preact';
import { actorName } from '../../journal/control-events.js';
import { approversOf } from '../../core/holds/approvers.js';
import { needsUser, type RecordedCall, type Verdict } from '../../journal/events.js';
import type { Judgement } from '../../policy/judgement.js';
import { argumentsLine, fieldsOf } from '../../util/call-line.js';
import { stringifyJson } from '../../util/json.js';
import { toolLabel } from '../../util/printable.js';
import { linkTo } from '../data/route.js';
import { codeWords, SOURCE_WORDS } from '../words.js';
import { DECISION_TONES, Name, SessionLink, Time } from './labels.js';
import { Facts } from './layout.js';
import type { Column } from './table.js';
import { Text } from './text.js';

const PREVIEW_LENGTH = 160;

function preview(input: unknown): string {
  const text = argumentsLine(input);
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
    ...(reason ? [{ tone: DECISION_TONES[decision], label: rule_id ?? codeWords(code), reason }] : []),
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

type Whose = Partial<Pick<RecordedCall, 'agent' | 'user' | 'member' | 'source'>>;

/** A call with no user is its key's member's. */
const userOf = ({ user, member }: Whose): string | undefined => user ?? member;

export const callerText = (of: Whose): string =>
  [userOf(of), of.agent, of.source && SOURCE_WORDS[of.source]].filter(Boolean).join(' · ');

/** The user, the agent and the source, on one line. */
export const Caller = ({ of }: { of: Whose }): VNode => <Text class="muted" of={callerText(of)} />;

export const CALLER_COLUMNS: Column<Whose>[] = [
  { head: 'User', width: 9, cell: (call) => <Name of={userOf(call)} /> },
  { head: 'Agent', width: 6.5, cell: ({ agent }) => <Name of={agent} /> },
  { head: 'Source', width: 10.25, cell: ({ source }) => <Name of={source && SOURCE_WORDS[source]} /> },
];

function settlersOf(verdict: Verdict): string | undefined {
  const people = approversOf(verdict).map(actorName);
  if (people.length > 0) return people.join(', ');
  return verdict.settled_by && { person: 'A person', timeout: 'The timeout', bridge: 'The bridge' }[verdict.settled_by];
}

export const CallFacts = ({ of, seq }: { of: Verdict; seq?: number }): VNode => (
  <Facts
    of={{
      User: of.user && <Text of={of.user} />,
      Groups: of.groups?.length && <Text of={of.groups.join(', ')} />,
      Member: of.member && of.member !== of.user && <Text of={of.member} />,
      Workspace: of.workspace && of.workspace !== 'default' && <Text of={of.workspace} />,
      Agent: of.agent && <Text of={of.agent} />,
      Source: SOURCE_WORDS[of.source],
      Harness: of.harnessType !== 'generic' && <Text of={of.harnessType} />,
      Session: <SessionLink id={of.session_id} seq={seq} />,
      Judged: <Time at={of.at} />,
      Confirmation: needsUser(of) && 'It runs only if the chat user confirms it.',
      Actions: of.actions.length > 0 && of.actions.map((action) => <code class="badge plain">{action}</code>),
      'Settled by': of.settled_by && <Name of={settlersOf(of)} />,
      'Model request': of.trace_id && <a href={linkTo('traces', of.trace_id)}>Open its trace</a>,
      'Rule set': of.policy_hash && (
        <a class="mono" href={linkTo('rules', of.policy_hash)}>
          <Text of={of.policy_hash.slice(0, 12)} />
        </a>
      ),
    }}
  />
);
