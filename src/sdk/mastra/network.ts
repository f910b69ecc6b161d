import { AsyncLocalStorage } from 'node:async_hooks';
import { type AgentInternals, NETWORK_METHODS, whenReady } from './internals.js';
import type { Tools } from './types.js';

/** One run of `network()`. */
export interface Network {
  readonly agent: AgentInternals;
  readonly abortSignal: AbortSignal | undefined;
  threadId?: string;
}

interface Guards {
  /** True while the agent assembles an ordinary run, whose tools are guarded anyway. */
  assembling(): boolean;
  tools(tools: Tools): Tools;
  /** Rejects with the refusal. */
  choice(key: string, input: object, network: Network): Promise<void>;
}

interface SubAgent {
  stream(messages: { content?: unknown }[], options: unknown): unknown;
}

interface WorkflowOutput {
  readonly fullStream: AsyncIterable<unknown>;
  readonly result: unknown;
  readonly usage: unknown;
}

interface Workflow {
  createRun(options?: unknown): Promise<{ stream(start: { inputData?: unknown }): WorkflowOutput }>;
}

export const networks = new AsyncLocalStorage<Network>();

/** Other agents may share the original, so it is not changed. Methods run on it, since it has private fields. */
const viewOf = <T extends object>(original: T, changes: Partial<T>): T =>
  new Proxy(original, {
    get(_, name) {
      const value: unknown = Reflect.get(Object.hasOwn(changes, name) ? changes : original, name);
      return typeof value === 'function' && name !== 'constructor' ? (value.bind(original) as unknown) : value;
    },
  });

const viewsOf = <T extends object>(all: Record<string, object>, changes: (each: T, key: string) => Partial<T>) =>
  Object.fromEntries(Object.entries(all).map(([key, each]) => [key, viewOf(each as T, changes(each as T, key))]));

/** Mastra wants a workflow's output at once, so the wait for the gate goes at the head of its stream. */
function startedAfter(judge: () => Promise<void>, start: () => WorkflowOutput): WorkflowOutput {
  let output: WorkflowOutput | undefined;
  return {
    fullStream: (async function* () {
      await judge();
      yield* (output = start()).fullStream;
    })(),
    get result() {
      return output?.result;
    },
    get usage() {
      return output?.usage;
    },
  };
}

/** `network()` runs a memory's tools, agents and workflows itself, where an ordinary run would make tools of them. */
export function governNetwork(agent: AgentInternals, guards: Guards): void {
  for (const name of NETWORK_METHODS) {
    const run = agent[name].bind(agent);
    agent[name] = (first, options) => networks.run({ agent, abortSignal: options?.abortSignal }, run, first, options);
  }
  function routing(): Network | undefined {
    const network = networks.getStore();
    return network?.agent === agent && !guards.assembling() ? network : undefined;
  }

  const getMemory = agent.getMemory.bind(agent);
  agent.getMemory = async (request) => {
    const [memory, network] = [await getMemory(request), routing()];
    if (!memory || !network) return memory;
    return viewOf(memory, {
      listTools: (config) => whenReady(memory.listTools?.(config) ?? {}, (tools) => guards.tools(tools)),
      // Mastra takes the thread from several places, or makes one. A network starts by looking it up.
      getThreadById(query) {
        network.threadId ??= query.threadId;
        return memory.getThreadById(query);
      },
    });
  };

  const listAgents = agent.listAgents.bind(agent);
  agent.listAgents = (request) =>
    whenReady(listAgents(request), (agents) => {
      const network = routing();
      if (!network) return agents;
      return viewsOf<SubAgent>(agents, (other, key) => ({
        async stream(messages, options) {
          await guards.choice(`agent-${key}`, { prompt: messages.at(-1)?.content }, network);
          return other.stream(messages, options);
        },
      }));
    });

  const listWorkflows = agent.listWorkflows.bind(agent);
  agent.listWorkflows = async (request) => {
    const [workflows, network] = [await listWorkflows(request), routing()];
    if (!network) return workflows;
    return viewsOf<Workflow>(workflows, (workflow, key) => ({
      async createRun(options) {
        const run = await workflow.createRun(options);
        return viewOf(run, {
          stream: (start) =>
            startedAfter(
              () => guards.choice(`workflow-${key}`, { inputData: start.inputData }, network),
              () => run.stream(start),
            ),
        });
      },
    }));
  };
}
