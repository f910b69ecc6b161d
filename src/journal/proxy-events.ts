import type { Stamp } from './control-events.js';

export type EnforcementAction = 'BYPASS' | 'ENHANCE' | 'HIJACK' | 'REASK' | 'KILL' | 'OBSERVED';

/** Something noticed in a request, by name only: the text that it was found in is not kept. */
export interface Advisory {
  readonly kind: 'secret' | 'injection' | 'warning' | 'shadow' | 'filter';
  readonly name: string;
  readonly where?: 'prompt' | 'tool_result' | 'tool_call';
  /** The call whose result it was found in. */
  readonly tool_call_id?: string;
}

/** The budget that a request did not fit, as it stood then. */
export interface Shortfall {
  /** Whose budget it is, in words. */
  readonly account: string;
  readonly period: Period;
  readonly limit_usd: number;
  readonly left_usd: number;
  /** What the request might have cost. */
  readonly asked_usd: number;
}

/** Whose spend a request is. */
export interface Payer {
  readonly workspace: string;
  readonly member?: string;
  /** The virtual key's name. */
  readonly key?: string;
  readonly groups?: readonly string[];
}

/** What a request used, in all its attempts. A count or cost that nobody knows is null. */
export interface Metered {
  /** Includes the cached tokens. */
  readonly rawInputTokens: number | null;
  readonly cacheReadInputTokens?: number;
  readonly cacheCreationInputTokens?: number;
  readonly outputTokens: number | null;
  /** Part of `outputTokens`. */
  readonly reasoningTokens?: number;
  readonly actualCostUsd: number | null;
  /** What budgets count in place of the actual cost, when the usage or the price is not known exactly. */
  readonly estimatedCostUsd?: number;
}

/** The APIs in which a model holds a conversation and makes calls. */
const CONVERSATION_APIS = ['openai-chat', 'openai-responses', 'anthropic', 'gemini'] as const;

type OtherApi = 'embeddings' | 'images' | 'speech' | 'transcription' | 'video' | 'decisions' | 'files';

export const isConversation = ({ api }: Pick<Trace, 'api'>): boolean => CONVERSATION_APIS.some((name) => name === api);

/** One request to the model proxy. Its keys follow Intutic's trace. */
export interface Trace extends Payer, Metered {
  readonly event: 'trace';
  readonly at: string;
  readonly traceId: string;
  /** From `x-session-id`, or a coding agent's own header. */
  readonly session_id?: string;
  /** From `x-loop-run-id`. */
  readonly run_id?: string;
  /** The client's W3C trace context. */
  readonly traceparent?: string;
  readonly harnessType: string;
  readonly api: (typeof CONVERSATION_APIS)[number] | OtherApi;
  readonly requestedModel: string;
  readonly actualModelRouted?: string;
  readonly enforcementAction: EnforcementAction;
  /** Why it was refused or failed. */
  readonly code?: string;
  readonly shortfall?: Shortfall;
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

export type Period = 'daily' | 'monthly';

/** What a budget covers: a workspace, one member of it, or one key. */
export type Account =
  | { readonly scope: 'workspace'; readonly workspace: string }
  | { readonly scope: 'member'; readonly workspace: string; readonly member: string }
  | { readonly scope: 'key'; readonly key: string };

export interface BudgetSet extends Stamp {
  readonly event: 'budget_set';
  readonly account: Account;
  readonly period: Period;
  /** Null takes the budget away. */
  readonly limit_usd: number | null;
}

/** Asks for room in the payer's budgets until the request's trace. Its place in the journal decides if it gets it. */
export interface Reservation extends Payer {
  readonly event: 'reservation';
  readonly at: string;
  readonly trace_id: string;
  readonly attempt: number;
  readonly usd: number;
}

/** US dollars for a million tokens. Cached tokens cost as much as other input, unless they have a price. */
export interface Price {
  readonly input: number;
  readonly output: number;
  readonly cache_read?: number;
  readonly cache_write?: number;
  /** US dollars for each request, on top of its tokens. */
  readonly request?: number;
}

export interface PriceSet extends Stamp {
  readonly event: 'price_set';
  readonly model: string;
  /** Null goes back to the price library. */
  readonly price: Price | null;
}

/** A virtual key has had a provider store, or delete, a file or the like. Only its member may then reach it. */
export interface ProviderFile extends Payer {
  readonly event: 'provider_file';
  readonly at: string;
  readonly upstream: string;
  readonly id: string;
  readonly deleted?: true;
}

export type ProxyEvent = Trace | ProviderFile | FilterRefused | BudgetSet | Reservation | PriceSet;
