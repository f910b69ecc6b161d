import { UserError } from '../../util/errors.js';
import { cutText } from '../../core/input/mask.js';
import type { RecordedCall } from '../../journal/events.js';
import type { JournalReader } from '../../journal/journal.js';
import { printable } from '../../util/printable.js';
import type { IncidentType } from './finding.js';
import type { Incident } from './incident.js';
import { detectorInputOf } from './detector-input.js';

/** What the session had done when the incident was raised. */
interface SessionCalls {
  readonly cited: RecordedCall[];
  readonly callsByTool: Map<string, number>;
}

/** A model writes tool names. Only one like this may stand bare in a rule. */
const isPlainName = (name: string | null): name is string => name !== null && /^\w[\w.-]{0,127}$/.test(name);

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** The longest text among the arguments, as their JSON has it, up to where it was masked. */
function longestArgument({ input }: RecordedCall): string[] {
  const [longest] = textsIn(input)
    .map((text) => text.split(/\[(?:REDACTED_|CUT\])/)[0]!)
    .sort((a, b) => b.length - a.length);
  return longest ? [JSON.stringify(cutText(longest, 200)).slice(1, -1)] : [];
}

function denyTheCall({ cited }: SessionCalls, id: string): string[] | undefined {
  const call = cited.at(-1);
  return (
    call && [`hook_rule: ${printable(JSON.stringify({ id, tools: [call.tool], argContains: longestArgument(call) }))}`]
  );
}

function halve(callsByTool: Iterable<[string, number]>): string[] | undefined {
  const [most] = [...callsByTool].filter(([tool]) => isPlainName(tool)).sort((a, b) => b[1] - a[1]);
  return most && [`max_calls: ${most[0]} <= ${Math.ceil(most[1] / 2)}`];
}

function tokenOf({ tool, actions }: RecordedCall, ...telling: string[]): string | undefined {
  const action = telling.find((name) => actions.includes(name));
  return action ? `action:${action}` : isPlainName(tool) ? tool : undefined;
}

function keepDataIn({ cited }: SessionCalls): string[] | undefined {
  const [first, last] = [cited[0], cited.at(-1)];
  if (!first || !last) return undefined;
  const read = tokenOf(first, 'secret_read', 'private_key_read', 'pii_export');
  const send = tokenOf(last, 'http_post');
  if (!send) return undefined;
  if (first === last && last.masked) return [`forbid_with: secrets(), ${send}`];
  return read && read !== send ? [`forbid_after: ${read} -> ${send}`] : undefined;
}

function rulesFor(type: IncidentType, calls: SessionCalls, id: string): string[] | undefined {
  switch (type) {
    case 'DATA_EXFILTRATION':
      return keepDataIn(calls) ?? denyTheCall(calls, id);
    case 'PROMPT_INJECTION':
      // No rule sees a result, but a person can see what planted instructions usually ask for.
      return ['review_before: action:secret_read, action:http_post'];
    case 'SPAWN_BUDGET_BREACH':
      return ['review_before: create_sub_agent'];
    case 'TOOL_ABUSE':
    case 'TOKEN_WASTE':
    case 'BUDGET_BREACH':
    case 'WORKFLOW_BUDGET_BREACH':
      return halve(calls.callsByTool);
    default:
      return denyTheCall(calls, id);
  }
}

async function callsBefore(journal: JournalReader, { session_id, evidence, seq }: Incident): Promise<SessionCalls> {
  const calls: SessionCalls = { cited: [], callsByTool: new Map() };
  const from = session_id === null ? { afterSeq: (evidence[0]?.seq ?? seq) - 1 } : { sessionId: session_id };
  for await (const entry of journal.read(from)) {
    if (entry.seq > seq) break;
    const call = detectorInputOf(entry)?.call?.record;
    if (!call) continue;
    calls.callsByTool.set(call.tool, (calls.callsByTool.get(call.tool) ?? 0) + 1);
    if (evidence.some((item) => item.seq === entry.seq)) calls.cited.push(call);
  }
  return calls;
}

/** An SOP that would have acted on the incident. Its prose may reach a model, so it quotes nothing. */
export async function draftSop(journal: JournalReader, incident: Incident): Promise<{ id: string; text: string }> {
  const { incident_id, anomaly_type: type, agent } = incident;
  const id = `${type.toLowerCase().replaceAll('_', '-')}-${incident_id.slice(4, 12)}`;
  const rules = rulesFor(type, await callsBefore(journal, incident), id);
  if (!rules) throw new UserError(`${incident_id} (${type}) cites no tool call that a new rule could act on.`);
  const frontMatter = [
    `title: Drafted from ${incident_id}`,
    'status: DRAFT',
    ...(isPlainName(agent) ? [`roles: ${agent}`] : []),
    ...rules,
  ];
  const prose = `Drafted from a ${type} finding. Edit and backtest it, then set its status to VALIDATED to enforce it.`;
  return { id, text: ['---', ...frontMatter, '---', '', prose, ''].join('\n') };
}
