import { stringifyJson } from '../../../util/json.js';

/** What a filter is given, as JSON. The keys are Intutic's, but for `stage`. */
export interface FilterContext {
  /** `request`: before the provider is asked. `response`: the model has proposed `tool_calls`, and none has run. */
  readonly stage: 'request' | 'response';
  /** `unknown` when the client sent none. */
  readonly session_id: string;
  readonly workspace_id: string;
  readonly harness: string;
  readonly model: string;
  readonly tools: readonly { readonly name: string; readonly description?: string }[];
  readonly tool_calls: readonly { readonly id: string; readonly name: string; readonly arguments: unknown }[];
  /** The names of the conversation's calls, oldest first, ending with `tool_calls`. */
  readonly tool_sequence: readonly string[];
  readonly estimated_input_tokens: number;
  /** Infinity where no budget applies. */
  readonly budget_remaining_usd: number;
  readonly injection_findings?: readonly string[];
  readonly dlp_findings: readonly {
    readonly pattern_name: string;
    readonly category?: string;
    readonly action?: string;
  }[];
}

/** JSON has no Infinity. */
const NO_BUDGET_USD = 1_000_000_000;

/** With what Intutic derives for filters, whose languages may have no maps to derive it with. */
export function contextJson(context: FilterContext): string {
  const counts = new Map<string, number>();
  for (const name of context.tool_sequence) counts.set(name, (counts.get(name) ?? 0) + 1);
  return stringifyJson({
    ...context,
    budget_remaining_usd: Math.min(context.budget_remaining_usd, NO_BUDGET_USD),
    new_tool_calls: context.tool_calls.map(({ name }) => name),
    tool_call_counts: [...counts],
  });
}

export interface FilterObjection {
  /** `failed` always refuses the request. */
  readonly effect: 'block' | 'reask' | 'failed';
  /** The file's name, without `.wasm`. */
  readonly filter: string;
  readonly reason: string;
}

export interface Filters {
  /** False when there are none, and no context need be built. */
  readonly any: boolean;
  /** Resolves with nothing if every filter allows. It never rejects. */
  judge(context: FilterContext): Promise<FilterObjection | undefined>;
}
