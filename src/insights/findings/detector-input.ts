import type { Thread, Tokens } from '../../journal/activity-events.js';
import { type Alert, isCounted, NO_SESSION, type Observed, type Verdict } from '../../journal/events.js';
import type { Entry } from '../../journal/journal.js';
import { isConversation, type Trace } from '../../journal/proxy-events.js';
import { isErased } from '../../journal/retention-events.js';
import type { Judgement } from '../../policy/judgement.js';
import type { Evidence } from './finding.js';
import { costOf } from './trace-score.js';

export interface SeenCall {
  readonly record: Verdict | Observed;
  /** What the rules said, before or after the fact. */
  readonly judgement: Judgement | undefined;
  /** The bridge denied it, so it did not run. */
  readonly stopped: boolean;
  /** The proxy's verdict has already been seen, though outside this session. */
  readonly echo: boolean;
}

export interface RequestUsage extends Tokens {
  readonly usd: number | null;
  readonly bySubAgent: boolean;
  /** The proxy's trace has already been seen, though outside this session. */
  readonly echo: boolean;
}

/** What one entry tells the detectors, whether the daemon or the proxy wrote it. */
export interface DetectorInput {
  readonly at: number;
  readonly evidence: Evidence;
  /** Null for requests with no session id. They may be of many conversations, so their order means nothing. */
  readonly sessionId: string | null;
  readonly member?: string;
  readonly agent?: string | null;
  readonly byProxy?: boolean;
  readonly call?: SeenCall;
  /** The thread whose model gave an answer with no call. */
  readonly answeredIn?: string;
  readonly spend?: RequestUsage;
  readonly injection?: { readonly signs: readonly string[]; readonly inResult: boolean; readonly tool?: string };
  readonly thread?: Thread;
  readonly trace?: Trace;
  /** Says which denied or held call ran all the same. */
  readonly overridden?: Pick<Alert, 'message' | 'held' | 'subject'>;
}

/** Only a request that names no session can be one of TrueForge's. */
export const mayBeSeenTwice = ({ byProxy, sessionId }: DetectorInput): boolean => !byProxy || sessionId === null;

const spendOf = (tokens: Tokens | undefined, threadId: string, echo: boolean): RequestUsage | undefined =>
  tokens && { input: tokens.input, output: tokens.output, usd: null, bySubAgent: threadId !== 'main', echo };

const sessionNamed = (id: string = NO_SESSION): string | null => (id === NO_SESSION ? null : id);

function ofCall(record: Verdict | Observed, seq: number): DetectorInput {
  const isVerdict = record.event === 'verdict';
  const echo = isVerdict ? !isCounted(record) : record.paired_with !== undefined;
  const signs = isVerdict ? undefined : record.injection;
  return {
    at: Date.parse(record.at),
    evidence: { seq, tool_call_id: record.tool_call_id.slice(0, 128) },
    sessionId: sessionNamed(record.session_id),
    member: record.member,
    agent: record.agent,
    byProxy: record.source === 'proxy',
    call: {
      record,
      judgement: isVerdict ? record : record.judged,
      stopped: isVerdict && record.decision === 'deny',
      echo,
    },
    spend: spendOf(record.tokens, record.thread_id, echo),
    injection: signs && { signs, inResult: true, tool: record.tool },
  };
}

function ofTrace(trace: Trace): Partial<DetectorInput> {
  const { member, rawInputTokens: input, outputTokens, calls, findings = [] } = trace;
  const usd = costOf(trace);
  const isAnswer = isConversation(trace) && trace.status === 200 && calls.allowed + calls.refused === 0;
  const planted = findings.filter(({ kind }) => kind === 'injection');
  const signs = [...new Set(planted.map(({ name }) => name))];
  return {
    member,
    trace,
    byProxy: true,
    answeredIn: isAnswer ? 'main' : undefined,
    spend: input === null ? undefined : { input, output: outputTokens ?? 0, usd, bySubAgent: false, echo: false },
    injection: signs.length > 0 ? { signs, inResult: planted.some(({ where }) => where === 'tool_result') } : undefined,
  };
}

/** The denials that can overtake an allow. */
const NOT_NEW_CALLS = new Set(['HALTED', 'USER_DENIED', 'USER_CANCELLED', 'CALL_CHANGED']);

/** Undefined for an entry that says nothing new about a session's conduct. */
export function detectorInputOf({ seq, event }: Pick<Entry, 'seq' | 'event'>): DetectorInput | undefined {
  // Erased calls all look alike, and would pass for a loop.
  if (isErased(event)) return undefined;
  const saying = (sessionId: string | undefined, rest: Partial<DetectorInput>): DetectorInput => ({
    at: Date.parse(event.at),
    evidence: { seq },
    sessionId: sessionNamed(sessionId),
    ...('agent' in event && { agent: event.agent }),
    ...('member' in event && { member: event.member }),
    ...rest,
  });
  switch (event.event) {
    case 'verdict':
      // These follow an earlier verdict on the call, or say nothing of the call itself.
      return event.settled_by || NOT_NEW_CALLS.has(event.code) ? undefined : ofCall(event, seq);
    case 'observed':
      return ofCall(event, seq);
    case 'finished': {
      const { injection: signs, suspect_tool: tool, session_id, tool_call_id } = event;
      const evidence = { seq, tool_call_id };
      return signs && saying(session_id, { injection: { signs, inResult: true, tool }, evidence });
    }
    case 'alert':
      return event.type === 'VERDICT_OVERRIDDEN' ? saying(event.session_id, { overridden: event }) : undefined;
    case 'trace':
      return saying(event.session_id, ofTrace(event));
    case 'thread':
      return saying(event.session_id, { thread: event });
    case 'usage':
      return saying(event.session_id, {
        spend: spendOf(event.tokens, event.thread_id, false),
        answeredIn: event.thread_id,
      });
    case 'suspect_prompt':
      return saying(event.session_id, { injection: { signs: event.injection, inResult: false } });
    default:
      return undefined;
  }
}
