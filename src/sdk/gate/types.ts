import type { Verdict } from '../../journal/events.js';
import type { ToolInput } from '../../policy/call.js';

export type { ToolInput };

type Ids = 'session_id' | 'turn_id' | 'thread_id' | 'tool_call_id';

/** The daemon's verdict, whose `input` is a masked copy. An id that the caller did not give is null. */
export type GateVerdict = Omit<Verdict, Ids | 'source_event_id'> & Readonly<Record<Ids, string | null>>;

export interface GateProblem {
  readonly source: 'local rules' | 'control plane' | 'bridge' | 'callback';
  readonly message: string;
  /** No call can be judged until it is mended. */
  readonly fatal?: boolean;
}

export interface GateConfig {
  /** With both, that bridge decides. By default `BRIDGE_URL` and `BRIDGE_AGENT_KEY`. */
  readonly bridgeUrl?: string | undefined;
  readonly bridgeKey?: string | undefined;
  /** Rule files as text, by name. No folder is looked for then, but one that is named is read too. */
  readonly rules?: string | Readonly<Record<string, string>> | undefined;
  /** By default `INTUTIC_WORKSPACE_ID`. A client's own comes first. */
  readonly workspaceId?: string | undefined;
  /** By default `INTUTIC_SOPS_DIR`, or else the nearest `.intutic/sops`. */
  readonly sopsDir?: string | undefined;
  /** Where the search for rules starts. By default the working directory. */
  readonly repoRoot?: string | undefined;
  /** When false, every call is allowed unjudged. */
  readonly enforce?: boolean | undefined;
  /** Whether the control plane is asked about each call that the rules do not deny. By default it is. */
  readonly useHookGate?: boolean | undefined;
  /** Whether the control plane's rules apply. Local ones always do. */
  readonly useSopRules?: boolean | undefined;
  /** How long a call waits for the first rules, and a failing hook gate is retried: 10 s. A bridge gets 15 s. */
  readonly gateDeadlineMs?: number | undefined;
  /** By default an hour. */
  readonly holdTimeoutMs?: number | undefined;
  /** Intutic's image allowlist is not supported, so setting this is an error. */
  readonly allowlistPath?: string | undefined;
  /** No call waits for it, and a throw changes no verdict. `flush` and `close` wait up to 30 s for it. */
  readonly onVerdict?: ((verdict: GateVerdict) => unknown) | undefined;
  /** Asks a person about a held call. Only `true` approves. `signal` aborts when the answer is no longer wanted. */
  readonly onHold?: ((hold: GateVerdict, options: { signal: AbortSignal }) => boolean | Promise<boolean>) | undefined;
  /** Hears of a broken rule, an outage or a lost event. The gate prints nothing itself. */
  readonly onProblem?: ((problem: GateProblem) => unknown) | undefined;
}

/** What a caller knows of a call, beyond its tool and input. */
export interface CallContext {
  /** Order and count rules look at one session's calls. */
  readonly sessionId?: string | undefined;
  /** The agent's name, for `roles`. */
  readonly agent?: string | undefined;
  /** The person whom the agent works for, and that person's groups, for conditions and limits. */
  readonly user?: string | undefined;
  readonly groups?: readonly string[] | undefined;
  /** The tool's MCP server. */
  readonly server?: string | undefined;
  /** A second name that rules may know the tool by. */
  readonly alias?: string | undefined;
  readonly harness?: string | undefined;
  readonly turnId?: string | undefined;
  readonly threadId?: string | undefined;
  readonly toolCallId?: string | undefined;
  /** Keeps the call running until `recordOutcome` or `withdraw` gets this key, which is unique in the session. */
  readonly outcomeKey?: string | undefined;
  /** When the model proposed the call, and when it ended, in epoch milliseconds. By default, now. */
  readonly proposedAt?: number | undefined;
  readonly finishedAt?: number | undefined;
  /** Why the call could not be read. Such a call is refused. */
  readonly fault?: string | undefined;
  /**
   * For a host that asks people itself. A call that is held then never waits: it is thrown as held, unless this gives
   * the person's answer. A connected gate takes answers only from the bridge's approvers.
   */
  readonly hold?: 'throw' | 'approved' | 'declined' | undefined;
  /** Ends the wait for a person. */
  readonly signal?: AbortSignal | undefined;
}

/** What an adapter needs of a `Gate`, so that a test can give it a stand-in. */
export interface Guard {
  guard(tool: string, input: unknown, context?: CallContext): Promise<void>;
  recordOutcome?(tool: string, input: unknown, result: unknown, context?: CallContext): void;
  denies?(tool: string, input: unknown, context?: CallContext): Promise<boolean>;
  withdraw?(context: CallContext): void;
}
