import type { VNode } from 'preact';
import type { AuditedAgent, Coverage as Audit, Gap, Severity } from '../../tools/doctor/coverage.js';
import { get } from '../data/api.js';
import { useResource } from '../data/hooks.js';
import { periodIn } from '../data/period.js';
import type { Route } from '../data/route.js';
import { count, counted, sentenceCase } from '../format.js';
import { Badge, SessionLink, Time, type Tone } from '../parts/labels.js';
import { Card, Figures, Page } from '../parts/layout.js';
import { PeriodPicker } from '../parts/period.js';
import { Empty, Loaded } from '../parts/states.js';
import { Text } from '../parts/text.js';
import { Guards } from './guards.js';

const TONES: Record<Severity, Tone> = { blind: 'bad', unchecked: 'wait', note: 'plain' };

const having = (gaps: readonly Gap[], severity: Severity): Gap[] => gaps.filter((gap) => gap.severity === severity);

const subjectOf = ({ server, tool, provider, kind }: Gap): string =>
  [server, tool, provider].filter(Boolean).join('/') || sentenceCase(kind);

const GapList = ({ gaps }: { gaps: readonly Gap[] }): VNode => (
  <ul class="rows">
    {gaps.map((gap) => (
      <li class="gap">
        <Badge tone={TONES[gap.severity]}>{gap.severity}</Badge>
        <b class="mono">
          <Text of={subjectOf(gap)} />
        </b>
        <div>
          <Text of={gap.reason} /> {gap.session_id && <SessionLink id={gap.session_id} />}
          {gap.fix && (
            <p class="muted">
              <Text of={gap.fix} />
            </p>
          )}
        </div>
      </li>
    ))}
  </ul>
);

function Group({ agent, gaps }: { agent?: AuditedAgent; gaps: readonly Gap[] }): VNode {
  const [blind, unchecked, notes] = [having(gaps, 'blind'), having(gaps, 'unchecked'), having(gaps, 'note')];
  const standing =
    blind.length > 0 ? (
      <Badge tone="bad">{counted(blind.length, 'blind spot')}</Badge>
    ) : unchecked.length > 0 ? (
      <Badge tone="wait">not fully checked</Badge>
    ) : (
      agent && <Badge tone="good">covered</Badge>
    );
  return (
    <Card
      title={
        <>
          <Text of={agent?.name ?? 'The whole server'} /> {standing}
        </>
      }
      tools={
        agent && (
          <span class="muted">
            <Text of={agent.model} />
            {agent.proxied && ', through the proxy'}
          </span>
        )
      }
    >
      <GapList gaps={[...blind, ...unchecked]} />
      {notes.length > 0 && (
        <details>
          <summary>{counted(notes.length, 'note')}</summary>
          <GapList gaps={notes} />
        </details>
      )}
    </Card>
  );
}

function Findings({ audit: { agents, gaps } }: { audit: Audit }): VNode {
  const gapsOf = (name?: string): Gap[] => gaps.filter(({ agent }) => agent === name);
  const groups = agents.map((agent) => ({ agent, gaps: gapsOf(agent.name) }));
  const covered = groups.filter(({ gaps }) => gaps.every(({ severity }) => severity === 'note'));
  const [blind, unchecked] = [having(gaps, 'blind').length, having(gaps, 'unchecked').length];
  return (
    <>
      <Figures
        of={[
          { label: 'Agents covered', value: `${count(covered.length)} of ${count(agents.length)}` },
          { label: 'Blind spots', value: count(blind), tone: blind > 0 ? 'bad' : undefined },
          { label: 'Could not be checked', value: count(unchecked), tone: unchecked > 0 ? 'wait' : undefined },
        ]}
      />
      {gapsOf().length > 0 && <Group gaps={gapsOf()} />}
      {[...groups.filter((group) => !covered.includes(group)), ...covered].map((group) => (
        <Group key={group.agent.name} {...group} />
      ))}
    </>
  );
}

function TrueForgeAudit(): VNode {
  const audit = useResource(() => get<Audit>('coverage'), [], 3000);
  const checked = audit.value?.checked_at;
  if (audit.error?.status === 404)
    return (
      <p class="muted">
        This process does not watch TrueForge, so it has not looked for tools that would run there unjudged.{' '}
        <code>trueforge-bridge doctor</code> does that.
      </p>
    );
  return (
    <>
      <div class="page-head section-head">
        <h2>Ways past the bridge in TrueForge</h2>
        {checked && (
          <span class="muted">
            Audited <Time at={checked} />
          </span>
        )}
      </div>
      <Loaded of={audit}>
        {(value) => (checked ? <Findings audit={value} /> : <Empty title="The first audit is under way" />)}
      </Loaded>
    </>
  );
}

export function Coverage({ params }: Route): VNode {
  const period = periodIn(params, '7d');
  return (
    <Page
      title="Coverage"
      about="Which adapters guard which agents and tools, and what could run unjudged."
      tools={<PeriodPicker of={period} />}
    >
      <Guards period={period} />
      <TrueForgeAudit />
    </Page>
  );
}
