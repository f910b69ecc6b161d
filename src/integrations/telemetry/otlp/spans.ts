import { hash } from 'node:crypto';
import { type Attributes, type SpanContext, SpanKind, TraceFlags } from '@opentelemetry/api';
import { parseTraceParent } from '@opentelemetry/core';
import { NO_SESSION, type Verdict } from '../../../journal/events.js';
import type { Entry } from '../../../journal/journal.js';
import type { Trace } from '../../../journal/proxy-events.js';
import { stringifyJson } from '../../../util/json.js';

/** What a journal entry says of a span. Its ids come from the entry, so one that is sent twice is the same span. */
export interface SpanData {
  readonly name: string;
  readonly kind: SpanKind;
  readonly traceId: string;
  readonly spanId: string;
  readonly parent: SpanContext | undefined;
  readonly start: Date;
  readonly end: Date;
  /** The code of a refusal or a failure. */
  readonly error: string | undefined;
  readonly attributes: Attributes;
}

const idOf = (name: string, digits: 16 | 32): string => hash('sha256', name).slice(0, digits);

function callerIn(traceparent: string | undefined): SpanContext | undefined {
  const context = traceparent && parseTraceParent(traceparent);
  return context ? { ...context, isRemote: true } : undefined;
}

/** The span of a request to the model proxy, which is the parent of the calls in its answer. */
function requestContext(requestId: string, traceparent: string | undefined): SpanContext {
  const { traceId = idOf(requestId, 32), traceFlags = TraceFlags.SAMPLED } = callerIn(traceparent) ?? {};
  // As a remote parent it takes the same sampling decision as its own span did.
  return { traceId, spanId: idOf(`request ${requestId}`, 16), traceFlags, isRemote: true };
}

const CHAT = { operation: 'chat', provider: 'openai' };
const OPERATIONS: Partial<Record<Trace['api'], { operation: string; provider?: string }>> = {
  'openai-chat': CHAT,
  'openai-responses': CHAT,
  anthropic: { operation: 'chat', provider: 'anthropic' },
  gemini: { operation: 'generate_content', provider: 'gcp.gemini' },
};

function requestSpan(trace: Trace): SpanData {
  const { operation = trace.api, provider } = OPERATIONS[trace.api] ?? {};
  const { traceId, spanId } = requestContext(trace.traceId, trace.traceparent);
  return {
    name: `${operation} ${trace.requestedModel}`.trim(),
    kind: SpanKind.CLIENT,
    ...{ traceId, spanId, parent: callerIn(trace.traceparent) },
    start: new Date(Date.parse(trace.at) - trace.durationMs),
    end: new Date(trace.at),
    error: trace.code,
    attributes: {
      'gen_ai.operation.name': operation,
      'gen_ai.provider.name': provider,
      'gen_ai.conversation.id': trace.session_id,
      'gen_ai.request.model': trace.requestedModel,
      'gen_ai.response.model': trace.actualModelRouted,
      'gen_ai.usage.input_tokens': trace.rawInputTokens ?? undefined,
      'gen_ai.usage.output_tokens': trace.outputTokens ?? undefined,
      'gen_ai.usage.cache_read.input_tokens': trace.cacheReadInputTokens,
      'gen_ai.usage.cache_creation.input_tokens': trace.cacheCreationInputTokens,
      'gen_ai.usage.reasoning.output_tokens': trace.reasoningTokens,
      'user.name': trace.member,
      'bridge.trace_id': trace.traceId,
      'bridge.action': trace.enforcementAction,
      'bridge.attempts': trace.attempts,
      'bridge.cost_usd': trace.actualCostUsd ?? undefined,
    },
  };
}

function verdictSpan(verdict: Verdict, spanId: string, withArguments: boolean): SpanData {
  const { trace_id, traceparent, session_id, turn_id, decision } = verdict;
  const caller = callerIn(traceparent);
  const request = trace_id === undefined ? undefined : requestContext(trace_id, traceparent);
  const end = new Date(verdict.at);
  return {
    name: `execute_tool ${verdict.tool}`,
    kind: SpanKind.INTERNAL,
    traceId: (request ?? caller)?.traceId ?? idOf(`${session_id}/${turn_id}`, 32),
    spanId,
    parent: request ?? caller,
    // The time of a proposal may be by another machine's clock.
    start: new Date(Math.min(Date.parse(verdict.proposed_at), end.getTime())),
    end,
    error: decision === 'deny' ? verdict.code : undefined,
    attributes: {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': verdict.tool,
      'gen_ai.tool.call.id': verdict.tool_call_id,
      'gen_ai.tool.call.arguments': withArguments ? stringifyJson(verdict.input) : undefined,
      'gen_ai.agent.name': verdict.agent ?? undefined,
      'gen_ai.conversation.id': session_id === NO_SESSION ? undefined : session_id,
      'user.name': verdict.user,
      'bridge.source': verdict.source,
      'bridge.server': verdict.server ?? undefined,
      'bridge.decision': decision,
      'bridge.code': verdict.code,
      'bridge.rule_id': verdict.rule_id,
      'bridge.reason': verdict.reason,
      'bridge.hold_id': verdict.hold_id,
      'bridge.approver': verdict.approver?.name,
      'bridge.policy_hash': verdict.policy_hash,
    },
  };
}

/** The kinds of event that have a span. */
export const SPAN_EVENTS = ['verdict', 'trace'] as const;

/** It follows OpenTelemetry's conventions for generative AI. */
export function spanOf({ event, hash }: Entry, withArguments: boolean): SpanData | undefined {
  if (event.event === 'verdict') return verdictSpan(event, hash.slice(0, 16), withArguments);
  return event.event === 'trace' ? requestSpan(event) : undefined;
}
