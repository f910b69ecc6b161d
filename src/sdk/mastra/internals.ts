import { isObject } from '../../policy/call.js';
import { GateError } from '../gate/errors.js';
import type { Tools } from './types.js';

export interface LoopStep {
  readonly tools?: Tools;
  readonly messageList?: unknown;
}

export interface RunOptions {
  readonly prepareStep?: ((step: LoopStep) => unknown) | null;
  readonly clientTools?: Tools;
  readonly requireToolApproval?: unknown;
  readonly toolCallId?: string;
  readonly abortSignal?: AbortSignal;
}

interface Memory {
  getThreadById(query: { threadId: string }): unknown;
  listTools?(config?: unknown): Tools | Promise<Tools>;
}

type Run = (first: unknown, options?: RunOptions, ...rest: unknown[]) => unknown;

/** The methods of Mastra's `Agent` that `governAgent` replaces. The first four are private or internal. */
export interface AgentInternals {
  readonly name?: string;
  wrapToolsWithHooks: (tools: Tools, hooks?: object) => Tools;
  convertTools: (request: { threadId?: string; runId?: string; toolsets?: Record<string, Tools> }) => Promise<Tools>;
  __fork: () => object;
  __runProcessInputStep: (request: unknown) => Promise<LoopStep>;
  listTools: (request?: unknown) => Tools | Promise<Tools>;
  listAgents: (request?: unknown) => Record<string, object> | Promise<Record<string, object>>;
  listWorkflows: (request?: unknown) => Promise<Record<string, object>>;
  getDefaultOptions: (request?: unknown) => RunOptions | Promise<RunOptions>;
  getMemory: (request?: unknown) => Promise<Memory | undefined>;
  network: Run;
  resumeNetwork: Run;
  generate: Run;
  stream: Run;
  resumeGenerate: Run;
  resumeStream: Run;
}

export const RUN_METHODS = ['generate', 'stream', 'resumeGenerate', 'resumeStream'] as const;
export const NETWORK_METHODS = ['network', 'resumeNetwork'] as const;
const LISTING_METHODS = ['listTools', 'listAgents', 'listWorkflows', 'getDefaultOptions', 'getMemory'] as const;
const PRIVATE_METHODS = ['wrapToolsWithHooks', 'convertTools', '__fork', '__runProcessInputStep'] as const;
const METHODS = [...PRIVATE_METHODS, ...LISTING_METHODS, ...RUN_METHODS, ...NETWORK_METHODS] as const;

/** Several of Mastra's methods return a value or a promise, and callers rely on which. */
export const whenReady = <T>(value: T | Promise<T>, change: (value: T) => T): T | Promise<T> =>
  typeof (value as Promise<T> | undefined)?.then === 'function'
    ? (value as Promise<T>).then(change)
    : change(value as T);

/** A sub-agent may be any object that can answer, such as a client of a remote agent. Its tools run elsewhere. */
export const runsToolsHere = (agent: object): boolean =>
  [...PRIVATE_METHODS, 'listTools'].some((name) => name in agent);

const cannotGovern = (cause: string): GateError =>
  new GateError(`governAgent cannot keep this agent governed: ${cause}.`);

/** Throws unless the agent is built the way that the replacements assume. */
export function internalsOf(agent: object): AgentInternals {
  const fix = 'Pass an Agent from @mastra/core 1.59 or later. If it is one, pin a version that docs/mastra.md lists';
  const missing = METHODS.filter((name) => !isObject(agent) || typeof agent[name] !== 'function');
  if (missing.length > 0) throw cannotGovern(`it has no ${missing.join(', ')}. ${fix}`);
  if (isObject((agent as { agent?: unknown }).agent)) {
    throw cannotGovern('it is a durable agent, which runs tools outside the agent. Give it tools from guardTool');
  }

  const internals = agent as AgentInternals;
  const execute = (): void => undefined;
  const hooked = internals.wrapToolsWithHooks({ probe: { execute } }, { beforeToolCall: () => ({ proceed: false }) });
  if (typeof hooked?.probe?.execute !== 'function' || hooked.probe.execute === execute) {
    throw cannotGovern(`its wrapToolsWithHooks does not wrap a tool. ${fix}`);
  }
  return internals;
}
