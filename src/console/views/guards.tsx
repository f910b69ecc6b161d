import type { VNode } from 'preact';
import type { ToolsReport, ToolUse } from '../../insights/report/report.js';
import type { Source } from '../../journal/events.js';
import { qualifiedName } from '../../policy/call.js';
import { toolLabel } from '../../util/printable.js';
import { get } from '../data/api.js';
import { useResource } from '../data/hooks.js';
import type { Period } from '../data/period.js';
import { linkTo } from '../data/route.js';
import { count } from '../format.js';
import { Card } from '../parts/layout.js';
import { PeriodNotes } from '../parts/spend.js';
import { Empty, Loaded } from '../parts/states.js';
import { Text } from '../parts/text.js';
import { SOURCE_WORDS } from '../words.js';

/** In the order in which a call meets them. */
const ADAPTERS: readonly Source[] = ['proxy', 'library', 'hook', 'api', 'gateway', 'watcher', 'mcp', 'replay'];

/** The tools whose calls took one way. With no adapters, it is the way of calls that ran unjudged. */
interface Lane {
  readonly adapters: readonly Source[];
  readonly tools: { readonly use: ToolUse; readonly calls: number }[];
}

function lanesOf(uses: readonly ToolUse[]): Lane[] {
  const lanes = new Map<string, Lane>();
  function add(adapters: readonly Source[], use: ToolUse, calls: number): void {
    if (calls === 0) return;
    const lane = lanes.get(adapters.join()) ?? { adapters, tools: [] };
    lanes.set(adapters.join(), lane);
    lane.tools.push({ use, calls });
  }
  for (const use of uses) {
    const adapters = ADAPTERS.filter((source) => use.judged[source]);
    add(adapters, use, Math.max(0, ...Object.values(use.judged)));
    add([], use, use.unjudged);
  }
  for (const { tools } of lanes.values()) tools.sort((a, b) => b.calls - a.calls);
  return [...lanes.values()].sort((a, b) => a.adapters.length - b.adapters.length);
}

function Tool({ use, calls, isJudged }: Lane['tools'][number] & { isJudged: boolean }): VNode {
  const filter = { tool: qualifiedName(use), agent: use.agent ?? undefined, user: use.member ?? undefined };
  return (
    <a class="node tool" href={isJudged ? linkTo('verdicts', undefined, filter) : undefined}>
      <Text class="mono" of={toolLabel(use)} /> <span class="muted">{count(calls)}</span>
    </a>
  );
}

const LaneRow = ({ of: { adapters, tools } }: { of: Lane }): VNode => (
  <li class={adapters.length > 0 ? 'lane good' : 'lane bad'}>
    <div class="adapters">
      {adapters.map((source) => (
        <span class="node adapter">{SOURCE_WORDS[source]}</span>
      ))}
      {adapters.length === 0 && <span class="node adapter">No adapter</span>}
    </div>
    <div class="guarded">
      {tools.map((tool) => (
        <Tool {...tool} isJudged={adapters.length > 0} />
      ))}
    </div>
  </li>
);

const callerOf = ({ agent, member }: ToolUse): string =>
  agent ?? (member === null ? 'Agents with no name' : `Agents of ${member}`);

function Drawing({ tools }: { tools: readonly ToolUse[] }): VNode {
  const hasUnjudged = (uses: ToolUse[]): number => Number(uses.some(({ unjudged }) => unjudged > 0));
  const byCaller = new Map(tools.map((use) => [callerOf(use), [] as ToolUse[]]));
  for (const use of tools) byCaller.get(callerOf(use))!.push(use);
  const callers = [...byCaller].sort(([a, ofA], [b, ofB]) => hasUnjudged(ofB) - hasUnjudged(ofA) || a.localeCompare(b));
  return (
    <ul class="rows guards" aria-label="Agents, adapters and tools">
      {callers.map(([caller, uses]) => (
        <li key={caller}>
          <b class="node">
            <Text of={caller} />
          </b>
          <ul>
            {lanesOf(uses).map((lane) => (
              <LaneRow of={lane} />
            ))}
          </ul>
        </li>
      ))}
    </ul>
  );
}

/** Drawn from the calls that were made, so it shows what did guard a tool, and not what was meant to. */
export function Guards({ period }: { period: Period }): VNode {
  const report = useResource(() => get<ToolsReport>('report/tools', period.span()), [period.key], 5000);
  const legend = <span class="muted">Each agent, the adapters that judged it, and its calls of each tool</span>;
  return (
    <Card title="Who guards what" tools={legend}>
      <Loaded of={report}>
        {(value) => (
          <>
            <PeriodNotes of={value} />
            {!value.complete && (
              <p class="notice wait">There are more tools than are drawn. Choose a shorter period.</p>
            )}
            {value.tools.length > 0 ? <Drawing tools={value.tools} /> : <Empty title="No calls in this period" />}
          </>
        )}
      </Loaded>
    </Card>
  );
}
