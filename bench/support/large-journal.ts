// A seeded history like a busy team's: interleaved sessions, mostly allowed calls, some refusals, holds and model traces.
import { hash } from 'node:crypto';
import type { JournalEvent, RecordedCall } from '../../src/journal/events.js';
import type { Trace } from '../../src/journal/proxy-events.js';
import { openJournal } from '../../src/journal/store/open.js';
import type { Judgement } from '../../src/policy/judgement.js';

export interface HistoryShape {
  readonly entries: number;
  /** The history is spread evenly over this many days, up to `until`. */
  readonly days?: number;
  readonly until?: number;
}

const LIVE_SESSIONS = 50;
const MEAN_CALLS_PER_SESSION = 20;
const BATCH = 2000;
const POLICY_HASH = hash('sha256', 'policy');
const AGENTS = ['ops', 'coder', 'support', 'billing', 'research'];
const MODELS = [
  { name: 'gpt-4o', api: 'openai-chat', usdPerToken: 2.5e-6 },
  { name: 'claude-sonnet-4-5', api: 'anthropic', usdPerToken: 3e-6 },
  { name: 'gemini-2.5-flash', api: 'gemini', usdPerToken: 3e-7 },
] as const;
const CALLS: readonly ((n: number) => Pick<RecordedCall, 'tool' | 'input'>)[] = [
  (n) => ({ tool: 'shell', input: { command: `grep -rn "order ${n}" src | head -${n % 50}` } }),
  (n) => ({ tool: 'shell', input: { command: `kubectl -n shop logs deploy/api-${n} --since=10m` } }),
  (n) => ({ tool: 'read_file', input: { path: `src/orders/handler-${n}.ts` } }),
  (n) => ({ tool: 'write_file', input: { path: `notes/${n}.md`, content: `Order ${n} was checked. `.repeat(12) } }),
  (n) => ({ tool: 'get_customer', input: { id: `cus_${n}`, expand: ['orders', 'invoices'] } }),
];

/** Lehmer's generator, so that every run makes the same history. */
function seeded(): () => number {
  let state = 20_240_229;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

function judgementOf(roll: number, n: number): Judgement {
  const rule = { rule_id: `rule-${n % 23}`, reason: 'The runbook does not allow this.' };
  if (roll < 0.04) return { decision: 'deny', code: 'SOP_RULE', ...rule, policy_hash: POLICY_HASH };
  if (roll < 0.045) return { decision: 'hold', code: 'HELD', ...rule, policy_hash: POLICY_HASH };
  return { decision: 'allow', code: 'ALLOWED', ...(roll < 0.08 && { warnings: [rule] }), policy_hash: POLICY_HASH };
}

function traceOf({ at, session_id, harnessType }: RecordedCall, session: number, roll: number): Trace {
  const { name, api, usdPerToken } = MODELS[session % MODELS.length]!;
  const [rawInputTokens, outputTokens] = [Math.round(2000 + 4000 * roll + (roll > 0.998 ? 40_000 : 0)), 300];
  const member = `member-${session % 37}`;
  return {
    ...{ event: 'trace', at, session_id, harnessType, traceId: `trace-${session}-${at}`, workspace: 'main', member },
    ...{ key: member, api, requestedModel: name, rawInputTokens, outputTokens, enforcementAction: 'BYPASS' },
    ...{ actualCostUsd: usdPerToken * (rawInputTokens + 4 * outputTokens), status: 200, durationMs: 900, attempts: 1 },
    calls: { allowed: 1, refused: 0 },
  };
}

/** Everything that one call leaves in the journal. */
function* callEvents(n: number, session: number, at: string, random: () => number): Generator<JournalEvent> {
  const turn = { at, session_id: `session-${session}`, turn_id: `turn-${n}` };
  const identity = { ...turn, thread_id: 'main', source_event_id: `message-${n}`, tool_call_id: `call_${n}` };
  const call: RecordedCall = {
    ...identity,
    ...{ agent: AGENTS[session % AGENTS.length]!, server: 'ops', ...CALLS[Math.floor(random() * CALLS.length)]!(n) },
    ...{ input_hash: hash('sha256', String(n)), actions: [], writes: false },
    ...{ proposed_at: at, harnessType: 'trueforge-server', source: 'watcher' as const },
  };
  if (session % 2 === 0) yield traceOf(call, session, random());
  if (random() < 0.1) {
    yield { event: 'observed', ...call, ok: true, finished_at: at };
    return;
  }

  let judgement = judgementOf(random(), n);
  if (judgement.decision === 'hold') {
    const [hold_id, approved, by] = [`hold_${n}`, random() < 0.7, { name: 'on-call', via: 'key' } as const];
    yield { event: 'verdict', ...call, ...judgement, hold_id };
    yield {
      event: 'hold_decision',
      at,
      session_id: call.session_id,
      hold_id,
      input_hash: call.input_hash,
      approved,
      by,
    };
    judgement = { ...judgement, decision: approved ? 'allow' : 'deny' };
    yield { event: 'verdict', ...call, ...judgement, hold_id, settled_by: 'person', approver: by };
  } else yield { event: 'verdict', ...call, ...judgement };
  yield { event: 'intent', ...turn, targets: [turn.turn_id] };
  yield { event: 'delivery', ...turn, targets: [turn.turn_id], outcome: 'accepted', next_turn_id: `turn-${n}-next` };
  if (judgement.decision === 'allow') yield { event: 'finished', ...identity, ran: true, ok: true, finished_at: at };
}

export function* history({ entries, days = 30, until = Date.now() }: HistoryShape): Generator<JournalEvent> {
  const random = seeded();
  const live = Array.from({ length: LIVE_SESSIONS }, (_, index) => index);
  let nextSession = LIVE_SESSIONS;
  for (let n = 0, made = 0; ; n++) {
    const seat = Math.floor(random() * LIVE_SESSIONS);
    if (random() < 1 / MEAN_CALLS_PER_SESSION) live[seat] = nextSession++;
    const at = new Date(until - days * 86_400_000 * (1 - made / entries)).toISOString();
    for (const event of callEvents(n, live[seat]!, at, random)) {
      if (made++ === entries) return;
      yield event;
    }
  }
}

/** Appends the history to the store at `location`, which is made if it is missing. */
export async function writeLargeJournal(location: string, shape: HistoryShape): Promise<void> {
  const store = await openJournal(location, { create: true });
  let batch: JournalEvent[] = [];
  for (const event of history(shape)) {
    if (batch.push(event) < BATCH) continue;
    await store.append(batch);
    batch = [];
  }
  await store.append(batch);
  await store.close();
}
