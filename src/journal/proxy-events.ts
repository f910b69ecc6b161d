export type EnforcementAction = 'BYPASS' | 'ENHANCE' | 'HIJACK' | 'REASK' | 'KILL' | 'OBSERVED';

/** Something noticed in a request, by name only: the text that it was found in is not kept. */
export interface Advisory {
  readonly kind: 'secret' | 'injection' | 'warning' | 'shadow' | 'filter';
  readonly name: string;
  readonly where?: 'prompt' | 'tool_result' | 'tool_call';
}

/** One request to the model proxy. Its keys follow Intutic's trace. A count or cost that nobody knows is null. */
export interface Trace {
  readonly event: 'trace';
  readonly at: string;
  readonly traceId: string;
  /** From `x-session-id`. */
  readonly session_id?: string;
  /** From `x-loop-run-id`. */
  readonly run_id?: string;
  readonly harnessType: string;
  readonly workspace: string;
  readonly member?: string;
  /** The virtual key's name. */
  readonly key?: string;
  readonly api: 'openai-chat' | 'openai-responses' | 'anthropic' | 'gemini';
  readonly requestedModel: string;
  readonly actualModelRouted?: string;
  /** Includes the cached tokens. */
  readonly rawInputTokens: number | null;
  readonly cacheReadInputTokens?: number;
  readonly cacheCreationInputTokens?: number;
  readonly outputTokens: number | null;
  /** Part of `outputTokens`. */
  readonly reasoningTokens?: number;
  readonly actualCostUsd: number | null;
  readonly enforcementAction: EnforcementAction;
  /** Why it was refused or failed. */
  readonly code?: string;
  readonly status: number;
  readonly durationMs: number;
  /** How many times the provider was asked. */
  readonly attempts: number;
  /** The model's calls in all attempts, each of which also has a verdict with this `trace_id`. */
  readonly calls: { readonly allowed: number; readonly refused: number };
  readonly findings?: readonly Advisory[];
}

/** A custom filter that would not load. */
export interface FilterRefused {
  readonly event: 'filter_refused';
  readonly at: string;
  readonly file: string;
  readonly message: string;
}

export type ProxyEvent = Trace | FilterRefused;
