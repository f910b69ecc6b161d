// Journal events with no more fields than findings need. `journal` gives them times and numbers.
import { derive } from '../../src/insights/findings/derive.js';
import { emptyMemory } from '../../src/insights/findings/memory.js';
import { inputHash } from '../../src/core/input/hash.js';

export const START = Date.parse('2026-03-02T09:00:00Z');
export const HOUR = 3_600_000;
export const iso = (ms) => new Date(START + ms).toISOString();
export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

let made = 0;
const place = () => ({
  session_id: 's1',
  turn_id: 't1',
  thread_id: 'main',
  source_event_id: `m${++made}`,
  agent: 'ops',
});
const ALLOWED = { decision: 'allow', code: 'ALLOWED', policy_hash: 'h' };
const by = { name: 'operator', via: 'token' };

function call(command, more) {
  const input = more.input ?? { command };
  const shell = { server: 'ops', tool: 'shell', actions: [], writes: false, harnessType: 'trueforge-server' };
  return { ...place(), tool_call_id: `call_${made}`, ...shell, input, input_hash: inputHash(input), ...more };
}

export const refusal = (rule_id) => ({ ...ALLOWED, decision: 'deny', code: 'SOP_RULE', rule_id, reason: 'No.' });
export const allowed = (command, more = {}) => ({ event: 'verdict', ...ALLOWED, ...call(command, more) });
export const denied = (command, rule = 'no', more = {}) => allowed(command, { ...refusal(rule), ...more });
export const warned = (command, rule_id) => allowed(command, { warnings: [{ rule_id, reason: 'Mind.' }] });
export const observed = (command, more = {}) => ({
  event: 'observed',
  ok: true,
  judged: ALLOWED,
  ...call(command, more),
});
export const finished = (more) => ({ event: 'finished', ...place(), tool_call_id: 'call_0', ran: true, ...more });
export const usage = (input, more) => ({ event: 'usage', ...place(), tokens: { input, output: 0 }, ...more });
export const prompt = (...injection) => ({ event: 'suspect_prompt', ...place(), injection });
export const started = (thread_id, parent_thread_id = 'main') => ({
  event: 'thread',
  ...place(),
  thread_id,
  parent_thread_id,
  status: 'started',
});
export const ended = (thread_id) => ({ event: 'thread', ...place(), thread_id, status: 'ended' });
export const limits = (values) => ({ event: 'limits_set', limits: values, by });
export const outage = (dependency, over = false) => ({ event: 'outage', dependency, over });
export const filterRefused = (file) => ({ event: 'filter_refused', file, message: 'It exports no evaluate.' });
export const resolved = (incident_id) => ({ event: 'incident_resolved', incident_id, note: 'Seen.', by });
export const clock = () => ({ event: 'clock' });
/** Makes an event come this long after the one before. */
export const after = (ms, event) => ({ ...event, wait: ms });

export const trace = (more) => ({
  ...{ event: 'trace', traceId: `trace-${++made}`, session_id: 's1', workspace: 'main', harnessType: 'mastra' },
  api: 'openai-chat',
  ...{ rawInputTokens: 1000, outputTokens: 0, actualCostUsd: 0.01, enforcementAction: 'BYPASS', status: 200 },
  calls: { allowed: 0, refused: 0 },
  ...more,
});

export function journal(...events) {
  let now = 0;
  return events.flat(2).map(({ wait = 1000, ...event }, index) => {
    const at = iso((now += wait));
    const happened = { thread: { happened_at: at }, verdict: { proposed_at: at }, observed: { proposed_at: at } };
    return { seq: index + 1, event: { at, ...happened[event.event], ...event } };
  });
}

export function given(...events) {
  const memory = emptyMemory({ saved: false });
  const derived = journal(...events).flatMap((entry) => derive(memory, entry));
  return { memory, derived, findings: derived.filter(({ event }) => event === 'finding') };
}
