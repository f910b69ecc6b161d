import { AsyncLocalStorage } from 'node:async_hooks';
import { randomUUID } from 'node:crypto';
import { jsonOf, newKey, RUN_PREFIX } from '../gate/call.js';
import type { IntuticGateRefusal } from '../gate/errors.js';
import type { Gate } from '../gate/gate.js';
import type { CallContext, Guard } from '../gate/types.js';
import { networks } from './network.js';
import type { Execute, ExecutionContext, GovernOptions, Tool } from './types.js';

/** A call, as the gate is told of it. */
export interface MastraCall {
  readonly tool: string;
  readonly input: unknown;
  readonly context: CallContext;
}

/** Where a tool is used. */
export interface Place {
  /** The name that the model knows it by. */
  readonly key: string;
  /** The tool as its author made it. Mastra's converted copy has lost its MCP server. */
  readonly source: Tool | undefined;
  readonly agent?: string | undefined;
  readonly threadId?: string | undefined;
  readonly runId?: string | undefined;
}

/** An allowed call, while its tool runs. */
export interface Running {
  readonly gate: Guard;
  readonly sessionId: string | undefined;
  readonly agent: string | undefined;
  /** Asked by a guard further in: is this the call that was already judged? True at most once. */
  covers(execute: Execute, call: MastraCall): boolean;
}

export const running = new AsyncLocalStorage<Running>();

/** A guard further in has the same call if it is the tool being run, or has the same names, call id and input. */
export function coverage({ source }: Place, call: MastraCall): Running['covers'] {
  const json = jsonOf(call.input);
  const { server, toolCallId } = call.context;
  const isSame = ({ tool, input, context }: MastraCall): boolean =>
    tool === call.tool &&
    (context.server ?? server) === server &&
    context.toolCallId === toolCallId &&
    jsonOf(input) === json;
  let used = false;
  return (execute, inner) => !used && (used = execute === source?.execute || isSame(inner));
}

/** An MCP tool's id is its server's name, an underscore and its own. */
function namesOf({ key, source }: Place): { tool: string; server?: string; alias?: string } {
  const id = typeof source?.id === 'string' ? source.id : key;
  const server = source?.mcpMetadata?.serverName;
  if (!server || !id.startsWith(`${server}_`)) return { tool: key, alias: id === key ? undefined : id };
  const tool = id.slice(server.length + 1);
  return { tool, server, alias: tool === key ? undefined : key };
}

function threadOf(context: ExecutionContext | undefined): string | undefined {
  const memory = context?.requestContext?.get?.('MastraMemory') as { thread?: { id?: string } } | undefined;
  return context?.agent?.threadId ?? memory?.thread?.id ?? networks.getStore()?.threadId;
}

export const callIdOf = (context: ExecutionContext | undefined): string | undefined =>
  context?.toolCallId ?? context?.agent?.toolCallId;

/** Hooks are not told their run's id. They go by its request context, which Mastra makes anew unless it is given one. */
const runsByRequest = new WeakMap<object, string>();

function runOf({ runId }: Place, context: ExecutionContext | undefined): string | undefined {
  const request = context?.requestContext;
  const known = runId ?? (request && runsByRequest.get(request)) ?? context?.runId ?? context?.workflow?.runId;
  if (known || !request || callIdOf(context) === undefined) return known;
  return runsByRequest.set(request, randomUUID()).get(request);
}

/** Runs that name no session may be different users', so each has its own. The prefix keeps it apart from any thread. */
function sessionOfRun(place: Place, context: ExecutionContext | undefined, gate: Guard): string | undefined {
  const runId = (gate as Partial<Gate>).client?.sessionId ? undefined : runOf(place, context);
  return runId && RUN_PREFIX + runId;
}

export function toolCallOf(
  place: Place,
  input: unknown,
  context: ExecutionContext | undefined,
  { gate, sessionId }: GovernOptions & { gate: Guard },
): MastraCall {
  const { tool, server, alias } = namesOf(place);
  const threadId = place.threadId ?? threadOf(context);
  const outer = running.getStore();
  return {
    tool,
    input: input === undefined ? {} : input,
    context: {
      server,
      alias,
      harness: 'mastra',
      agent: place.agent ?? outer?.agent,
      // Each delegation gets a new thread, which would otherwise start every count again.
      sessionId: outer ? outer.sessionId : threadId || sessionId || sessionOfRun(place, context, gate),
      threadId,
      toolCallId: callIdOf(context),
      outcomeKey: newKey(),
      signal: context?.abortSignal,
    },
  };
}

export function denialOutputOf(
  { denialOutput }: GovernOptions,
  toolName: string,
  refusal: IntuticGateRefusal,
): unknown {
  const { message, code, incidentId } = refusal;
  // With no output at all, Mastra 1.59 ends the run and tells the model nothing.
  return denialOutput?.({ toolName, refusal }) ?? { error: true, message, code, ...(incidentId && { incidentId }) };
}
