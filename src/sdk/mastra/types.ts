// The parts of `@mastra/core` that the adapter uses, so that its types need no Mastra installed.
import type { IntuticGateRefusal } from '../gate/errors.js';
import type { Guard } from '../gate/types.js';

export interface GovernOptions {
  /** By default the installed one. */
  readonly gate?: Guard | undefined;
  /** The session of runs that have no memory thread. By default the client's, or else each run is its own. */
  readonly sessionId?: string | undefined;
  /** A held call suspends its run or workflow, as one of Mastra's own approvals. By default it waits for the gate. */
  readonly suspendOnHold?: boolean | undefined;
  /** Replaces a refused tool's result: by default `{ error: true, message, code }`. A tool's `toModelOutput` runs on it. */
  readonly denialOutput?: ((denial: { toolName: string; refusal: IntuticGateRefusal }) => unknown) | undefined;
}

export interface IntuticHooksOptions extends Omit<GovernOptions, 'suspendOnHold'> {
  /**
   * The agent's tools. A hook is told only a tool's key, so without these rules see no `id` or MCP server, and a tool from `guardTool` may be
   * counted twice.
   */
  readonly tools?: Readonly<Record<string, object>> | undefined;
}

export interface MastraToolHookContext {
  readonly toolName: string;
  readonly input: unknown;
  readonly context?: unknown;
  readonly metadata?: Record<string, unknown> | undefined;
}

export interface MastraToolBeforeHookResult {
  proceed: false;
  output: unknown;
}

export type MastraBeforeToolCall = (call: MastraToolHookContext) => Promise<MastraToolBeforeHookResult | undefined>;

export interface IntuticHooks {
  readonly beforeToolCall: MastraBeforeToolCall;
  /** Tells order rules that the call has finished. */
  readonly afterToolCall: (call: MastraToolHookContext & { output?: unknown; error?: unknown }) => void;
}

type Suspend = (payload: object, options?: object) => unknown;

/** A tool's second argument. Mastra's own tools get the ids under `agent`, and hooks get them bare. */
export interface ExecutionContext {
  readonly runId?: string;
  readonly workflow?: { readonly runId?: string; readonly resumeData?: unknown; readonly suspend?: Suspend };
  readonly suspend?: Suspend;
  readonly toolCallId?: string;
  readonly messages?: object;
  readonly agent?: {
    readonly toolCallId?: string;
    readonly messages?: object;
    readonly threadId?: string;
    readonly suspend?: Suspend;
  };
  readonly abortSignal?: AbortSignal;
  readonly requestContext?: { get?(key: string): unknown };
}

export type Execute = (input: unknown, context?: ExecutionContext) => unknown;

export interface Tool {
  readonly id?: unknown;
  readonly execute?: Execute;
  readonly resumeSchema?: unknown;
  readonly requireApproval?: unknown;
  readonly needsApprovalFn?: (input: unknown, about: object) => unknown;
  readonly mcpMetadata?: { readonly serverName?: string };
  readonly toModelOutput?: (output: unknown) => unknown;
}

export type Tools = Record<string, Tool | undefined>;
