import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Rules as Reply } from '../../service/api/replies.js';
import { get } from '../data/api.js';
import { useResource } from '../data/hooks.js';
import { linkTo, type Route, setParams } from '../data/route.js';
import { count, counted } from '../format.js';
import { Search } from '../parts/fields.js';
import { Badge, Bar, None, Time } from '../parts/labels.js';
import { Card, Page } from '../parts/layout.js';
import { Loaded } from '../parts/states.js';
import { type Column, Table } from '../parts/table.js';
import { Text } from '../parts/text.js';

type Rule = Reply['data'][number];

const PAGE_SIZE = 100;
const TONES = { block: 'bad', hold: 'wait', warn: 'info' } as const;

function sourceOf({ baseline, file, line }: Rule): string {
  if (baseline) return 'baseline';
  return file === null ? 'control plane' : [file.split(/[\\/]/).at(-1), line].filter(Boolean).join(':');
}

const columns = (mostHits: number): Column<Rule>[] => [
  {
    head: 'Effect',
    width: 8,
    cell: ({ effect, shadow }) =>
      shadow ? <Badge>would {effect}</Badge> : <Badge tone={TONES[effect]}>{effect}</Badge>,
  },
  {
    head: 'Rule',
    kind: 'wrap',
    cell: ({ id, text }) => (
      <>
        <a href={linkTo('verdicts', undefined, { q: id })}>
          <Text of={id} />
        </a>
        <div class="mono muted">
          <Text of={text} />
        </div>
      </>
    ),
  },
  {
    head: 'Source',
    width: 13,
    cell: (rule) => (
      <span title={rule.file ?? undefined}>
        <Text of={sourceOf(rule)} />
      </span>
    ),
  },
  { head: 'Hits', width: 10, kind: 'number', cell: ({ hits }) => <Bar value={count(hits)} share={hits / mostHits} /> },
  { head: 'Last hit', width: 8, cell: ({ last_hit_at }) => (last_hit_at ? <Time at={last_hit_at} /> : <None />) },
];

function RuleList({ reply: { data, policy_hash }, q }: { reply: Reply; q: string }): VNode {
  const [shown, setShown] = useState(PAGE_SIZE);
  const rules = data
    .filter(({ id, text, file }) => `${id} ${text} ${file}`.toLowerCase().includes(q.toLowerCase()))
    .sort((a, b) => b.hits - a.hits);
  const empty = policy_hash === null ? 'The rules have not loaded yet' : q ? 'No rule matches' : 'There are no rules';
  return (
    <Card
      title={
        <>
          {counted(data.length, 'rule')}{' '}
          <span class="mono muted" title="The policy's hash">
            {policy_hash?.slice(0, 12)}
          </span>
        </>
      }
      tools={<Search label="Search rules" value={q} onChange={(q) => setParams({ q })} />}
    >
      <Table label="Rules" columns={columns(rules[0]?.hits ?? 0)} rows={rules.slice(0, shown)} empty={empty} />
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

export function Rules({ params }: Route): VNode {
  const rules = useResource(() => get<Reply>('rules'), [], 5000);
  return (
    <Page title="Rules" about="The rules in force, and how often each has matched.">
      <Loaded of={rules}>{(reply) => <RuleList reply={reply} q={params.q ?? ''} />}</Loaded>
    </Page>
  );
}
