import {
  callKey,
  type Finished,
  type Observed,
  type PairedCall,
  pairedCallOf,
  type Source,
  type Verdict,
} from '../../journal/events.js';
import type { Fold } from '../../journal/fold.js';
import type { CallPlace } from '../call.js';
import type { CallFingerprint } from '../records.js';

/** Where an adapter stands in a call's path: the proxy, then TrueForge's pause or the agent's own check, then the tool. */
export type Stage = 'proxy' | 'pause' | 'agent' | 'mcp';

export const STAGES: Record<Source, Stage> = {
  proxy: 'proxy',
  gateway: 'pause',
  watcher: 'pause',
  replay: 'pause',
  api: 'agent',
  hook: 'agent',
  library: 'agent',
  mcp: 'mcp',
};

/** At least this many of a stage's latest verdicts are remembered. A call that is forgotten is judged on its own. */
const GENERATION: Record<Stage, number> = { proxy: 2500, pause: 1000, agent: 1000, mcp: 1000 };
const MOST_ALIKE = 100;

/** What one adapter needs to know of another's verdict on a call. */
export interface EarlierVerdict
  extends
    Omit<PairedCall, 'at'>,
    CallFingerprint,
    Pick<
      Verdict,
      'at' | 'trace_id' | 'workspace' | 'member' | 'user' | 'agent' | 'approver' | 'approved_by' | 'reason'
    > {
  readonly askedHookGate: boolean;
  /** The rules whose warnings and shadow matches have been recorded. */
  readonly noted: readonly string[];
  /** The id of the later call that has used its approval. */
  usedBy?: string;
  isOver?: true;
}

interface Generation {
  readonly verdicts: Record<string, EarlierVerdict>;
  /** Ids, oldest first: by the arguments' hash, or at the MCP gateway by TrueForge's call. */
  readonly index: Record<string, string[]>;
}

interface StageVerdicts {
  recent: Generation;
  older: Generation;
  added: number;
}

/** The verdicts that another adapter may yet come across. A stage is absent until it has been in use. */
export type RecentVerdicts = Partial<Record<Stage, StageVerdicts>>;

type Place = Omit<CallPlace, 'source' | 'turn_id'>;

/** The proxy releases no call id twice, and later adapters know its call by no more. The prefix keeps a model's id from meaning anything to an object. */
export const idAt = (stage: Stage, call: Place): string =>
  stage === 'proxy' ? `id:${call.tool_call_id}` : `${call.session_id}/${callKey(call)}`;

export const verdictAt = (all: RecentVerdicts, stage: Stage, id: string): EarlierVerdict | undefined =>
  all[stage]?.recent.verdicts[id] ?? all[stage]?.older.verdicts[id];

/** Oldest first. */
export function indexed(all: RecentVerdicts, stage: Stage, key: string): EarlierVerdict[] {
  const ids = [...(all[stage]?.older.index[key] ?? []), ...(all[stage]?.recent.index[key] ?? [])];
  return ids.flatMap((id) => verdictAt(all, stage, id) ?? []);
}

const generation = (): Generation => ({ verdicts: {}, index: {} });

const inUse = (all: RecentVerdicts, stage: Stage): StageVerdicts =>
  (all[stage] ??= { recent: generation(), older: generation(), added: 0 });

/** A model's id may come again in another of the proxy's requests, each of which is a turn. */
export function verdictOf(
  all: RecentVerdicts,
  stage: Stage,
  call: Omit<CallPlace, 'source'>,
): EarlierVerdict | undefined {
  const found = verdictAt(all, stage, idAt(stage, call));
  return stage !== 'proxy' || found?.turn_id === call.turn_id ? found : undefined;
}

function drop(all: RecentVerdicts, stage: Stage, call: Omit<CallPlace, 'source'>): void {
  if (!verdictOf(all, stage, call)) return;
  for (const { verdicts } of [all[stage]!.recent, all[stage]!.older]) delete verdicts[idAt(stage, call)];
}

/** At the MCP gateway, the key of a TrueForge session's holds. */
export const holdsKey = (sessionId: string): string => `holds/${sessionId}`;

function keysOf({ session_id, trueforge_call, input_hash, decision }: Verdict): string[] {
  if (!trueforge_call) return [input_hash];
  return [idAt('pause', { session_id, ...trueforge_call }), ...(decision === 'hold' ? [holdsKey(session_id)] : [])];
}

function add(all: RecentVerdicts, stage: Stage, verdict: Verdict, taken: EarlierVerdict | undefined): void {
  const { decision, warnings = [], shadow = [] } = verdict;
  const kept = inUse(all, stage);
  if (++kept.added % GENERATION[stage] === 0) Object.assign(kept, { older: kept.recent, recent: generation() });

  // What rode along with a hold is not in the verdict that settles it.
  const hold = verdict.settled_by && verdictOf(all, stage, { ...verdict, ...verdict.repeat_of });
  if (hold && verdict.repeat_of) hold.isOver = true;
  const { approver, approved_by, reason } =
    decision === 'allow' && !verdict.approver && taken?.approver ? taken : verdict;
  const id = idAt(stage, verdict);
  kept.recent.verdicts[id] = {
    source: verdict.source,
    session_id: verdict.session_id,
    turn_id: verdict.turn_id,
    source_event_id: verdict.source_event_id,
    tool_call_id: verdict.tool_call_id,
    at: verdict.at,
    trace_id: verdict.trace_id,
    workspace: verdict.workspace,
    member: verdict.member,
    user: verdict.user,
    agent: verdict.agent,
    server: verdict.server,
    tool: verdict.tool,
    input_hash: verdict.input_hash,
    keyed_hash: verdict.keyed_hash,
    decision,
    approver,
    approved_by,
    reason,
    askedHookGate: verdict.gate_decision_id !== undefined,
    noted: hold?.noted ?? [...(taken?.noted ?? []), ...[...warnings, ...shadow].map(({ rule_id }) => rule_id)],
  };
  for (const key of keysOf(verdict)) {
    const ids = (kept.recent.index[key] ??= []);
    if (!ids.includes(id) && ids.push(id) > MOST_ALIKE) ids.shift();
  }
}

/** Gives the verdict that an event takes up. One that is known by TrueForge's own call stays, since that can come twice. */
function take(all: RecentVerdicts, event: Verdict | Observed): EarlierVerdict | undefined {
  const call = pairedCallOf(event);
  if (!call) return undefined;
  const stage = STAGES[call.source];
  const earlier = verdictOf(all, stage, call);
  if (stage === 'pause' || stage === 'mcp') return earlier;
  if (earlier?.approver) earlier.usedBy ??= idAt(STAGES[event.source], event);
  else drop(all, stage, call);
  return earlier;
}

function onVerdict(all: RecentVerdicts, verdict: Verdict): void {
  const stage = STAGES[verdict.source];
  const taken = take(all, verdict);
  if (stage === 'mcp' && !verdict.trueforge_call) return;
  // Only TrueForge's call can go on in spite of a denial, and be known for the same one.
  if (verdict.decision !== 'deny' || stage === 'pause' || stage === 'mcp') add(all, stage, verdict, taken);
  else drop(all, stage, verdict);
}

function onFinished(all: RecentVerdicts, finished: Finished): void {
  for (const stage of Object.keys(all) as Stage[]) {
    const verdict = verdictOf(all, stage, finished);
    if (!verdict || verdict.decision === 'deny') continue;
    // The library reports a call as failed once the next begins, though the two may run side by side.
    if (verdict.source === 'library' && finished.ran && !finished.ok) continue;
    // The watcher may come upon a call when the proxy or the MCP gateway has seen it end.
    const isNeeded = stage === 'proxy' || stage === 'mcp' || verdict.usedBy !== undefined;
    if (finished.ran !== false && isNeeded) verdict.isOver = true;
    else drop(all, stage, finished);
  }
}

export const recentVerdictsFold: Fold<RecentVerdicts> = {
  name: 'pairing/1',
  events: ['proxy_started', 'verdict', 'observed', 'finished'],
  initial: () => ({}),
  evolve(all, { event }) {
    if (event.event === 'proxy_started') inUse(all, 'proxy');
    else if (event.event === 'verdict') onVerdict(all, event);
    else if (event.event === 'observed') take(all, event);
    else if (event.event === 'finished') onFinished(all, event);
  },
};
