import type { Trace } from '../../journal/proxy-events.js';
import type { Waste } from './finding.js';

/** Waste that only the history before a trace can show. */
export interface WasteMark {
  readonly reason: 'loop' | 'oversized';
  readonly tokens: number;
}

export interface TraceScore {
  /** From 0 to 1, by the rules that were in force for the request. */
  readonly complianceScore: number;
  readonly tokenUtility: 'USEFUL' | 'WASTED';
  /** Present when it is `WASTED`. */
  readonly waste?: Waste & { readonly reason: WasteMark['reason'] | 'refused' | 'failed' };
}

/** Refusals of a whole request for what it held. A spent budget or a bad key breaks no SOP. */
const BREACHES = new Set(['policy_denied', 'dlp_policy_violation', 'model_not_allowed']);

export const tokensOf = (trace: Trace): number => (trace.rawInputTokens ?? 0) + (trace.outputTokens ?? 0);

/** As budgets count it. Null if the model has no price. */
export const costOf = (trace: Trace): number | null => trace.actualCostUsd ?? trace.estimatedCostUsd ?? null;

/** The share of the model's calls that the rules let through, where each warning costs half a call. */
function complianceOf({ calls: { allowed, refused }, findings = [], code = '' }: Trace): number {
  if (allowed + refused === 0) return BREACHES.has(code) ? 0 : 1;
  const warned = Math.min(allowed, findings.filter(({ kind }) => kind === 'warning').length);
  return (allowed - warned / 2) / (allowed + refused);
}

/** Some of a request's tokens, with their share of its cost. */
export const wasteOf = (tokens: number, all: number, usd: number | null): Waste => ({
  tokens,
  usd: usd === null || tokens === all ? usd : (usd * tokens) / all,
});

export function scoreTrace(trace: Trace, mark?: WasteMark): TraceScore {
  const complianceScore = complianceOf(trace);
  const all = tokensOf(trace);
  const reason = { KILL: 'refused' as const, OBSERVED: 'failed' as const }[trace.enforcementAction as string];
  const wasted = reason ? { reason, tokens: all } : mark;
  if (!wasted) return { complianceScore, tokenUtility: 'USEFUL' };
  const waste = { reason: wasted.reason, ...wasteOf(wasted.tokens, all, costOf(trace)) };
  return { complianceScore, tokenUtility: 'WASTED', waste };
}
