import type { Findings, ScoredTrace } from '../findings/store/findings.js';
import { isCounted, type JournalEvent } from '../../journal/events.js';
import type { Entry, EntryFilter, JournalReader } from '../../journal/journal.js';
import { isErased } from '../../journal/retention-events.js';
import { chargeOf } from '../spend/ledger.js';
import { isUnpriced } from '../spend/totals.js';
import { AUDITED, auditKindOf } from './audit/kinds.js';
import { countChangesOf, hitsOf } from './counting.js';

export const HOUR_MS = 3_600_000;
const TRACES_PER_QUERY = 500;
const SUMMED = ['verdict', 'usage', 'trace', ...AUDITED] as const;
/** Models choose the names of tools, so there is no other bound to them. */
export const MOST_TOOLS = 5000;

export type Figures = Partial<Record<string, number>>;
type Name = string | number | null;
type Table = 'hours' | 'rules' | 'members' | 'models' | 'agents' | 'tools' | 'audit';
export type SavedSums = [Table, [Name, Figures][]][];

export function addTo(sum: Figures, figures: Figures): Figures {
  for (const key in figures) if (figures[key]) sum[key] = (sum[key] ?? 0) + figures[key];
  return sum;
}

/** What some entries add up to. The sums of two stretches of the journal add up to the sums of both. */
export class Sums {
  readonly tables: Record<Table, Map<Name, Figures>> = {
    hours: new Map(),
    rules: new Map(),
    members: new Map(),
    models: new Map(),
    agents: new Map(),
    tools: new Map(),
    audit: new Map(),
  };
  /** The earliest and the latest time among the entries. */
  firstAt = Infinity;
  lastAt = -Infinity;

  add(table: Table, name: Name, figures: Figures): void {
    if (table === 'tools' && this.tables.tools.size >= MOST_TOOLS && !this.tables.tools.has(name)) return;
    this.tables[table].set(name, addTo(this.tables[table].get(name) ?? {}, figures));
  }

  addAt(at: string, figures: Figures): void {
    const ms = Date.parse(at);
    this.firstAt = Math.min(this.firstAt, ms);
    this.lastAt = Math.max(this.lastAt, ms);
    this.add('hours', ms - (ms % HOUR_MS), figures);
  }

  addSaved(saved: SavedSums): void {
    for (const [table, rows] of saved) for (const [name, figures] of rows) this.add(table, name, figures);
  }

  toJSON(): SavedSums {
    return Object.entries(this.tables).map(([table, rows]) => [table as Table, [...rows]]);
  }
}

function addCall(sums: Sums, event: JournalEvent): void {
  if (event.event === 'observed' && event.paired_with === undefined) sums.addAt(event.at, { observed: 1 });
  if (event.event !== 'verdict' || !isCounted(event)) return;
  for (const [ruleId, how] of hitsOf(event)) sums.add('rules', ruleId, { [how]: 1 });
}

/** Each adapter's first word on a call, by whose call it was and which tool's. */
function addTool(sums: Sums, event: JournalEvent): void {
  if (event.event !== 'verdict' && event.event !== 'observed') return;
  if (event.event === 'verdict' && (event.settled_by ?? event.allowed_at)) return;
  const { agent, member, server, tool, paired_with, paired_call } = event;
  const name = JSON.stringify([agent, agent === null ? (member ?? null) : null, server, tool]);
  sums.addAt(event.at, {});
  if (event.event === 'verdict') sums.add('tools', name, { [event.source]: 1 });
  else if (paired_with === undefined) sums.add('tools', name, { unjudged: 1 });
  // The proxy knows no agent, so only a later adapter can say whose call it judged.
  if (agent !== null && paired_with !== undefined && (paired_call?.source ?? 'proxy') === 'proxy')
    sums.add('tools', name, { proxy: 1 });
}

function addAudited(sums: Sums, event: JournalEvent): void {
  const kind = auditKindOf(event);
  if (kind) sums.add('audit', kind, { count: 1 });
  if (kind ?? isErased(event)) sums.addAt(event.at, { erased: Number(isErased(event)) });
}

function addTokens(sums: Sums, event: JournalEvent): void {
  // The verdict that settles a hold repeats the hold's tokens.
  if (!('tokens' in event) || !event.tokens || 'settled_by' in event) return;
  const { input: input_tokens, output: output_tokens } = event.tokens;
  sums.addAt(event.at, {});
  sums.add('agents', JSON.stringify([event.agent, event.member ?? null]), { input_tokens, output_tokens });
}

function addTrace(sums: Sums, trace: ScoredTrace): void {
  const money = { cost_usd: chargeOf(trace), wasted_usd: trace.waste?.usd ?? 0 };
  const figures = {
    requests: 1,
    input_tokens: trace.rawInputTokens ?? 0,
    output_tokens: trace.outputTokens ?? 0,
    estimated_usd: trace.estimatedCostUsd ?? 0,
    unmetered_requests: Number(trace.rawInputTokens === null),
    unsent_requests: Number(trace.attempts === 0),
    unpriced_requests: Number(isUnpriced(trace)),
    unpriced_waste: Number(trace.waste?.usd === null),
    wasted_requests: Number(trace.tokenUtility === 'WASTED'),
    wasted_tokens: trace.waste?.tokens ?? 0,
    ...money,
  };
  sums.addAt(trace.at, money);
  sums.add('members', trace.member ?? null, figures);
  // A request that no provider saw may name anything as its model.
  if (trace.attempts !== 0 && trace.api !== 'files') sums.add('models', trace.requestedModel, figures);
}

export interface Sources {
  readonly journal: JournalReader;
  readonly findings: Findings;
}

/** Adds the entries of a stretch of the journal whose time passes `isWanted`. Other work runs between its pages. */
export async function addEntries(
  sums: Sums,
  { journal, findings }: Sources,
  { afterSeq, beforeSeq }: Pick<EntryFilter, 'afterSeq' | 'beforeSeq'>,
  isWanted: (at: string) => boolean = () => true,
): Promise<void> {
  const traces: Entry[] = [];
  const addTraces = async (): Promise<void> =>
    (await findings.scored(traces.splice(0))).forEach((trace) => addTrace(sums, trace));

  for await (const entry of journal.read({ afterSeq, beforeSeq, events: SUMMED })) {
    const { event } = entry;
    if (event.event === 'verdict') {
      for (const { at, decision, by } of countChangesOf(event)) if (isWanted(at)) sums.addAt(at, { [decision]: by });
    }
    if (!isWanted(event.at)) continue;
    for (const add of [addTokens, addTool, addAudited]) add(sums, event);
    if (event.event !== 'trace') addCall(sums, event);
    else if (traces.push(entry) === TRACES_PER_QUERY) await addTraces();
  }
  await addTraces();
}
