import { NO_SESSION, type RecordedCall, type Ruling, type Verdict } from '../journal/events.js';
import type { Fold } from '../journal/fold.js';
import type { Judgement } from '../policy/judgement.js';
import type { Target } from './call.js';
import { plainHashOf } from './input/hash.js';
import type { CallFingerprint } from './records.js';

/** At least this many of the proxy's latest allows are remembered. A call that is forgotten is judged on its own. */
const GENERATION = 2500;
const REMEMBERED_MS = 24 * 60 * 60 * 1000;

/** What the daemon needs to know of the proxy's verdict on a call. */
export interface ProxyVerdict extends CallFingerprint, Pick<Verdict, 'at' | 'approver' | 'reason'> {
  readonly trace_id: string;
  readonly session_id: string;
  /** False while it is held. */
  readonly allowed: boolean;
  readonly askedHookGate: boolean;
  /** The rules whose warnings and shadow matches the proxy has recorded. */
  readonly noted: readonly string[];
}

/** The calls that a model proxy has allowed and that the daemon has not come across yet. */
export interface Proxied {
  /** Whether a proxy has ever shared this journal. */
  inUse: boolean;
  recent: Record<string, ProxyVerdict>;
  older: Record<string, ProxyVerdict>;
  added: number;
}

/** The prefix keeps a model's id from meaning anything to an object. */
const pairingKey = ({ tool_call_id }: Pick<RecordedCall, 'tool_call_id'>): string => `id:${tool_call_id}`;

const verdictAt = ({ recent, older }: Proxied, key: string): ProxyVerdict | undefined => recent[key] ?? older[key];

function drop(proxied: Proxied, key: string, traceId: string): void {
  if (verdictAt(proxied, key)?.trace_id !== traceId) return;
  delete proxied.recent[key];
  delete proxied.older[key];
}

function add(proxied: Proxied, verdict: Verdict, trace_id: string): void {
  const {
    at,
    session_id,
    server,
    tool,
    input_hash,
    keyed_hash,
    approver,
    reason,
    warnings = [],
    shadow = [],
  } = verdict;
  if (++proxied.added % GENERATION === 0) Object.assign(proxied, { older: proxied.recent, recent: {} });
  // What rode along with a hold is not in the verdict that settles it.
  const hold = verdict.settled_by && verdictAt(proxied, pairingKey(verdict.repeat_of ?? verdict));
  proxied.recent[pairingKey(verdict)] = {
    ...{ trace_id, at, session_id, server, tool, input_hash, keyed_hash, approver, reason },
    allowed: verdict.decision === 'allow',
    askedHookGate: verdict.gate_decision_id !== undefined,
    noted: hold?.noted ?? [...warnings, ...shadow].map(({ rule_id }) => rule_id),
  };
}

export const proxiedFold: Fold<Proxied> = {
  name: 'proxied/2',
  events: ['proxy_started', 'verdict', 'observed', 'finished'],
  initial: () => ({ inUse: false, recent: {}, older: {}, added: 0 }),
  evolve(proxied, { event }) {
    if (event.event === 'proxy_started') proxied.inUse = true;
    else if (event.event === 'verdict' && event.source === 'proxy') {
      proxied.inUse = true;
      if (event.decision === 'deny') drop(proxied, pairingKey(event), event.trace_id!);
      else add(proxied, event, event.trace_id!);
    } else if (event.event === 'finished') {
      // The proxy kept an allowed call back after all. Its turn is its trace.
      if (proxied.inUse && event.ran === false) drop(proxied, pairingKey(event), event.turn_id);
    } else if ('paired_with' in event && event.paired_with !== undefined) {
      drop(proxied, pairingKey(event), event.paired_with);
    }
  },
};

const squashed = (name: string): string => name.replace(/[^a-z0-9]/gi, '_');

/** The wire shows no server, and may show an alias: `shell1` for `shell`, or `rows_delete` for `rows.delete`. */
function isSameTool(earlier: ProxyVerdict, { server, tool }: RecordedCall): boolean {
  if (earlier.server !== null) return earlier.server === server && earlier.tool === tool;
  return squashed(earlier.tool).startsWith(squashed(tool)) && /^\d*$/.test(earlier.tool.slice(tool.length));
}

/** TrueForge names no session to the proxy, so a verdict that names another was on some other client's call. */
const matches = (earlier: ProxyVerdict, call: RecordedCall, hashKey?: Buffer): boolean =>
  (earlier.session_id === NO_SESSION || earlier.session_id === call.session_id) &&
  plainHashOf(earlier, hashKey) === plainHashOf(call, hashKey) &&
  isSameTool(earlier, call);

/** Those whose pairing has not reached the journal yet, which is what takes them out of the fold. */
const taken = new WeakSet<ProxyVerdict>();

export const mayPair = (proxied: Proxied, id: string): boolean =>
  verdictAt(proxied, pairingKey({ tool_call_id: id })) !== undefined;

/** The proxy's verdict on this very call, if there is one that has not been taken. */
export function findProxyVerdict(proxied: Proxied, call: RecordedCall, hashKey?: Buffer): ProxyVerdict | undefined {
  const earlier = verdictAt(proxied, pairingKey(call));
  if (!earlier?.allowed || taken.has(earlier) || !matches(earlier, call, hashKey)) return undefined;
  return Date.parse(call.at) - Date.parse(earlier.at) <= REMEMBERED_MS ? earlier : undefined;
}

/** Finds the proxy's verdict on this call, and gives it out once. */
export function takeProxyVerdict(proxied: Proxied, call: RecordedCall, hashKey?: Buffer): ProxyVerdict | undefined {
  const earlier = findProxyVerdict(proxied, call, hashKey);
  if (earlier) taken.add(earlier);
  return earlier;
}

/** The hook gate sees the server's name in the tool's, so it has something to add unless the proxy knew that too. */
export const coversHookGate = (earlier: ProxyVerdict | undefined, { server, tool }: Target): boolean =>
  earlier !== undefined && earlier.askedHookGate && earlier.server === server && earlier.tool === tool;

/** The daemon's judgement of a call that the proxy has allowed. A person's approval there lifts a hold here. */
export function paired(
  { warnings, shadow, ...judgement }: Judgement,
  { trace_id, approver, reason, noted }: ProxyVerdict,
): Ruling {
  const isNew = ({ rule_id }: { rule_id: string }): boolean => !noted.includes(rule_id);
  const [newWarnings, newShadow] = [warnings?.filter(isNew), shadow?.filter(isNew)];
  return {
    ...judgement,
    ...(approver && judgement.decision === 'hold' && { decision: 'allow', code: 'HOLD_APPROVED', approver, reason }),
    ...(newWarnings?.length && { warnings: newWarnings }),
    ...(newShadow?.length && { shadow: newShadow }),
    paired_with: trace_id,
  };
}
