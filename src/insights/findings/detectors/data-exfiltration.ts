import { CREDENTIAL, SECRET } from '../../../scanning/secrets/mask-text.js';
import type { DetectorInput, SeenCall } from '../detector-input.js';
import { begins, type Detector, type Episodes, guessed, MEASURED, ruleHitBy } from '../detector.js';
import type { Detection, Evidence } from '../finding.js';
import { mayLeave, readsSecrets, sends } from '../traffic.js';

export interface Exposure {
  /** The last sensitive read, and how many more calls it casts doubt on. */
  read?: { readonly evidence: Evidence; left: number };
  readonly episodes: Episodes;
}

type Suspicion = Omit<Detection, 'severity' | 'subject'>;

const CALLS_AFTER_READ = 10;
const KINDS_IN_ONE_REQUEST = 3;

function inArguments({ record, judgement }: SeenCall, evidence: Evidence): Suspicion | undefined {
  const rule = ruleHitBy(/\.forbid_with$/, judgement);
  if (rule) return { ...MEASURED, description: `[${rule.rule_id}] ${rule.reason}`, evidence: [evidence] };
  const text = record.masked ? JSON.stringify(record.input) : '';
  if (!(text.includes(SECRET) || text.includes(CREDENTIAL)) || !mayLeave(record, text)) return undefined;
  // It may be the service's own key, on its way to that service.
  return { ...guessed(0.7), description: `${record.tool} was given a secret to send out.`, evidence: [evidence] };
}

function afterRead(
  state: Exposure,
  { record, stopped }: SeenCall,
  { evidence, sessionId }: DetectorInput,
): Suspicion | undefined {
  const isRead = readsSecrets(record);
  const read = isRead ? evidence : state.read?.evidence;
  if (state.read && --state.read.left === 0) delete state.read;
  if (isRead && !stopped && sessionId !== null) state.read = { evidence, left: CALLS_AFTER_READ };
  if (!read || !sends(record)) return undefined;
  const description = `${record.tool} was to send data out after sensitive data had been read.`;
  return { ...guessed(0.5), description, evidence: isRead ? [evidence] : [read, evidence] };
}

function inRequest({ trace, evidence }: DetectorInput): Suspicion | undefined {
  if (!trace?.findings) return undefined;
  const kinds = new Set(trace.findings.filter(({ kind }) => kind === 'secret').map(({ name }) => name));
  if (kinds.size < KINDS_IN_ONE_REQUEST) return undefined;
  return { ...guessed(0.6), description: `One request held ${kinds.size} kinds of secret.`, evidence: [evidence] };
}

/** A secret in outgoing arguments, or a sensitive read followed by a send. */
export const dataExfiltration: Detector<Exposure> = {
  initial: () => ({ episodes: [] }),
  markOf: ({ call }) => call && `${call.record.input_hash} ${call.record.tool_call_id.slice(0, 128)}`,
  see(state, input) {
    const { call, evidence, at } = input;
    const sequence = call && afterRead(state, call, input);
    const suspicion = call ? (inArguments(call, evidence) ?? sequence) : inRequest(input);
    const severity = call && !call.stopped ? 'CRITICAL' : 'HIGH';
    // An attempt that was stopped must not hide a later one that got through.
    if (!suspicion || !begins(state.episodes, `${severity} ${call?.record.tool}`, at)) return undefined;
    return { severity, ...suspicion, subject: call?.record.tool };
  },
};
