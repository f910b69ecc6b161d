import type { Refusal } from '../../core/keys/refusal.js';
import { estimatedTokens } from '../../insights/spend/size.js';
import { NO_SESSION } from '../../journal/events.js';
import type { Api, ConversationItem, WireCall } from './api.js';
import { readCall } from './calls.js';
import type { ProxyContext } from './context.js';
import type { FilterContext, FilterObjection } from './filters/context.js';
import { type Json, textOf } from './json.js';
import type { Tracing } from './tracing.js';

export interface Filtered {
  readonly api: Api;
  readonly request: Json;
  readonly conversation: readonly ConversationItem[];
  readonly bytes: number;
  readonly tracing: Tracing;
}

/** Asks the custom filters about a request, or with `calls` about the model's answer to it. */
export async function askFilters(
  { api, request, conversation, bytes, tracing }: Filtered,
  calls: readonly WireCall[],
  { filters, budgets }: ProxyContext,
): Promise<FilterObjection | undefined> {
  const { harness, payer, findings } = tracing;
  const earlier = conversation.flatMap((said) => (said.kind === 'call' ? said.call : []));
  const namesOf = (wanted: string): string[] => findings.flatMap(({ kind, name }) => (kind === wanted ? name : []));
  const context: FilterContext = {
    stage: calls.length > 0 ? 'response' : 'request',
    session_id: tracing.sessionId ?? NO_SESSION,
    workspace_id: payer.workspace,
    harness,
    model: tracing.model,
    tools: api.tools(request).map((tool) => ({ name: textOf(tool.name) ?? '', description: textOf(tool.description) })),
    tool_calls: calls.map((call) => {
      const { tool, input } = readCall(call, harness);
      return { id: call.id ?? '', name: tool, arguments: input };
    }),
    tool_sequence: [...earlier, ...calls].map((call) => readCall(call, harness).tool),
    estimated_input_tokens: estimatedTokens(bytes),
    budget_remaining_usd: budgets.leftFor(payer),
    dlp_findings: namesOf('secret').map((pattern_name) => ({ pattern_name, action: 'redact' })),
    injection_findings: namesOf('injection'),
  };
  const objection = await filters.judge(context);
  if (objection) tracing.found({ kind: 'filter', name: objection.filter });
  return objection;
}

export const refusalBy = ({ effect, reason }: FilterObjection): Refusal => ({
  status: 403,
  code: effect === 'failed' ? 'GOVERNANCE_UNAVAILABLE' : 'policy_denied',
  message: reason,
});
