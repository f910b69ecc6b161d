import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { quorumText } from '../../policy/quorum.js';
import type { RuleItem, Rules as Reply } from '../../service/api/replies.js';
import { get } from '../data/api.js';
import { useResource } from '../data/hooks.js';
import { linkTo, openPanel, type Route, setParams } from '../data/route.js';
import { count, counted } from '../format.js';
import { Search } from '../parts/fields.js';
import { Badge, Bar, None, Time } from '../parts/labels.js';
import { Card, Page } from '../parts/layout.js';
import { Loaded } from '../parts/states.js';
import { type Column, Table } from '../parts/table.js';
import { Text } from '../parts/text.js';
import { RuleSetPanel } from './rule-set.js';

/** The items that share an id. A verdict names only the id, so they share their hits too. */
type Rule = readonly [RuleItem, ...RuleItem[]];

const PAGE_SIZE = 100;
const TONES = { block: 'bad', hold: 'wait', warn: 'info' } as const;

function groupedBy(items: readonly RuleItem[], keyOf: (item: RuleItem) => string): Rule[] {
  const groups = new Map<string, RuleItem[]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return [...groups.values()] as unknown as Rule[];
}

const placeOf = (file: string, line: number | null): string =>
  [file.split(/[\\/]/).at(-1), line].filter(Boolean).join(':');

function sourceOf({ baseline, file, line, pack }: RuleItem): string {
  if (baseline) return 'baseline';
  return file === null ? 'control plane' : placeOf(file, line) + (pack ? `, pack ${pack}` : '');
}

const conditionsOf = ({ roles, when, per, window, quorum, effect }: RuleItem): [string, string | undefined][] => [
  ['Only for', roles?.join(', ')],
  ['Only when', when],
  ['Counted by', per],
  ['Over', window],
  ['Approved by', quorum && effect === 'hold' ? quorumText([quorum]) : undefined],
];

/** What one file says under an id. */
function Part({ of }: { of: Rule }): VNode {
  const [first] = of;
  return (
    <div class="rule-part">
      {of.map(({ text, stand_in }) => (
        <div>
          <Text class="mono" of={text} /> {stand_in && <Badge tone="bad">broken, so it blocks</Badge>}
        </div>
      ))}
      {conditionsOf(first).map(
        ([label, value]) =>
          value && (
            <div>
              <span class="muted">{label}</span> <Text class="mono" of={value} />
            </div>
          ),
      )}
      <div class="muted small" title={first.file ?? undefined}>
        <Text of={sourceOf(first) + (first.shadow ? ', in shadow' : '')} />
      </div>
    </div>
  );
}

const Effects = ({ of }: { of: Rule }): VNode => (
  <>
    {groupedBy(of, ({ effect, shadow }) => `${effect} ${shadow}`).map(([{ effect, shadow }]) =>
      shadow ? <Badge>would {effect}</Badge> : <Badge tone={TONES[effect]}>{effect}</Badge>,
    )}
  </>
);

const columns = (mostHits: number): Column<Rule>[] => [
  { head: 'Effect', width: 8, kind: 'wrap', obvious: true, cell: (rule) => <Effects of={rule} /> },
  {
    head: 'Rule',
    kind: 'wrap',
    cell: (rule) => (
      <>
        <a href={linkTo('verdicts', undefined, { rule: rule[0].id })}>
          <Text of={rule[0].id} />
        </a>
        {groupedBy(rule, ({ file }) => file ?? '').map((part) => (
          <Part of={part} />
        ))}
      </>
    ),
  },
  { head: 'Hits', width: 9, kind: 'number', cell: ([{ hits }]) => <Bar value={count(hits)} share={hits / mostHits} /> },
  { head: 'Last hit', width: 8.5, cell: ([{ last_hit_at }]) => (last_hit_at ? <Time at={last_hit_at} /> : <None />) },
];

const Problems = ({ of }: { of: Reply['problems'] }): VNode => (
  <>
    {of.map(({ file, line, severity, message, last_good }) => (
      <div class={`notice story ${severity === 'error' ? 'bad' : 'wait'}`} role="status">
        <p>
          <b title={file}>
            <Text of={`${severity === 'error' ? 'Error' : 'Warning'} in ${placeOf(file, line)}`} />
          </b>{' '}
          <Text of={message} />
        </p>
        {last_good && <p>The file's last good version is enforced instead, and that is what is shown below.</p>}
      </div>
    ))}
  </>
);

function RuleList({ reply: { data, policy_hash }, q }: { reply: Reply; q: string }): VNode {
  const [shown, setShown] = useState(PAGE_SIZE);
  const all = groupedBy(data, ({ id }) => id);
  const isFound = (item: RuleItem): boolean =>
    [item.id, item.text, sourceOf(item), ...conditionsOf(item).map(([, value]) => value)].some((text) =>
      text?.toLowerCase().includes(q.trim().toLowerCase()),
    );
  const rules = all.filter((rule) => rule.some(isFound)).sort(([a], [b]) => b.hits - a.hits);
  const empty = policy_hash === null ? 'The rules have not loaded yet' : q ? 'No rule matches' : 'There are no rules';
  const tools = (
    <>
      <Search label="Search rules" value={q} onChange={(q) => setParams({ q })} />
      {policy_hash && (
        <button type="button" onClick={() => openPanel(policy_hash)}>
          Show the files
        </button>
      )}
    </>
  );
  return (
    <Card title={`${q ? `${count(rules.length)} of ` : ''}${counted(all.length, 'rule')}`} tools={tools}>
      <div class="top-aligned">
        <Table label="Rules" columns={columns(rules[0]?.[0].hits ?? 0)} rows={rules.slice(0, shown)} empty={empty} />
      </div>
      {rules.length > shown && (
        <div class="more">
          <button type="button" onClick={() => setShown(shown + PAGE_SIZE)}>
            Show more
          </button>
        </div>
      )}
    </Card>
  );
}

export function Rules({ id, params }: Route): VNode {
  const rules = useResource(() => get<Reply>('rules'), [], 5000);
  return (
    <Page title="Rules" about="The rules in force, and how often each has matched.">
      <Loaded of={rules}>
        {(reply) => (
          <>
            <Problems of={reply.problems} />
            <RuleList reply={reply} q={params.q ?? ''} />
          </>
        )}
      </Loaded>
      {id !== undefined && <RuleSetPanel key={id} hash={id} inForce={rules.value?.policy_hash} />}
    </Page>
  );
}
