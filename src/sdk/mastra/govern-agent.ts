import { AsyncLocalStorage } from 'node:async_hooks';
import { isObject } from '../../policy/call.js';
import { requireGate } from '../gate/installed.js';
import { copyWith } from '../gate/wrap-tool.js';
import { denyingFirst, resuming } from './approvals.js';
import { canRun, guarded } from './guard-tool.js';
import { guardsAhead } from './hooks.js';
import {
  type AgentInternals,
  internalsOf,
  RUN_METHODS,
  type RunOptions,
  runsToolsHere,
  type LoopStep,
  whenReady,
} from './internals.js';
import { governNetwork, type Network } from './network.js';
import { type Place, running, toolCallOf } from './tool-call.js';
import type { Execute, GovernOptions, Tool, Tools } from './types.js';

/** One run's tools being assembled, during which the originals are noted by id. */
interface Assembly {
  readonly agent: AgentInternals;
  readonly threadId: string | undefined;
  readonly runId: string | undefined;
  readonly sources: Map<unknown, Tool>;
}

const assemblies = new AsyncLocalStorage<Assembly>();
/** The agent whose run was told to ask a person about every call. */
const alwaysAsked = new AsyncLocalStorage<AgentInternals | undefined>();
const governors = new WeakMap<object, Governor>();

const mapTools = (tools: Tools, change: (tool: Tool & { execute: Execute }, key: string) => Tool): Tools =>
  Object.fromEntries(Object.entries(tools).map(([key, tool]) => [key, canRun(tool) ? change(tool, key) : tool]));

function noteSources({ sources }: Assembly, tools: Tools): Tools {
  for (const tool of Object.values(tools)) if (tool?.id !== undefined) sources.set(tool.id, tool);
  return tools;
}

/** Replaces, on one agent, each method through which a tool can reach a run. */
class Governor {
  /** The `execute` functions that already pass through this agent's gate, each with the run that it was made for. */
  readonly #governed = new WeakMap<Execute, string | undefined>();

  constructor(
    private readonly agent: AgentInternals,
    public options: GovernOptions,
  ) {
    this.#governAssembledTools();
    this.#governAddedTools();
    this.#governOtherAgents();
    governNetwork(agent, {
      assembling: () => this.#assembly() !== undefined,
      tools: (tools) => this.#guard(tools),
      choice: (key, input, network) => this.#judgeChoice(key, input, network),
    });
  }

  /** The gate goes inside the caller's hooks, so that none can displace it and it sees the input that they leave. */
  #governAssembledTools(): void {
    const { agent } = this;
    const convertTools = agent.convertTools.bind(agent);
    agent.convertTools = (request) =>
      assemblies.run({ agent, threadId: request.threadId, runId: request.runId, sources: new Map() }, () => {
        for (const tools of Object.values(request.toolsets ?? {})) noteSources(this.#assembly() as Assembly, tools);
        return convertTools(request);
      });

    const wrapToolsWithHooks = agent.wrapToolsWithHooks.bind(agent);
    agent.wrapToolsWithHooks = (tools, hooks) =>
      mapTools(wrapToolsWithHooks(this.#guard(tools), hooks), (hooked, key) => {
        const place = this.#placeOf(hooked, key);
        const tool = denyingFirst(hooked, alwaysAsked.getStore() === agent, (input) => this.#denies(place, input));
        const execute: Execute = (input, context) => {
          if (isObject(context)) guardsAhead.set(context, this.options);
          return tool.execute(input, context);
        };
        this.#governed.set(execute, this.#assembly()?.runId);
        // Mastra then runs a step's calls in turn. It cannot resume one of several that were suspended at once.
        return copyWith(tool, { execute, ...(this.options.suspendOnHold && { hasSuspendSchema: true }) });
      });

    // `network()` runs what this returns, with no assembly.
    const listTools = agent.listTools.bind(agent);
    agent.listTools = (request) => {
      const assembly = this.#assembly();
      return whenReady(listTools(request), (tools) => (assembly ? noteSources(assembly, tools) : this.#guard(tools)));
    };
  }

  /** Mastra runs `prepareStep` after every input processor, and a per-call one displaces the default. */
  #governAddedTools(): void {
    const { agent } = this;
    const getDefaultOptions = agent.getDefaultOptions.bind(agent);
    agent.getDefaultOptions = (request) =>
      whenReady(getDefaultOptions(request), (options) => ({
        ...this.#withLastStep(options),
        // `network()` runs these here, and not in the client.
        ...(options?.clientTools && { clientTools: this.#guard(options.clientTools) }),
      }));

    for (const name of RUN_METHODS) {
      const run = agent[name].bind(agent);
      agent[name] = (first, options, ...rest) => {
        const governed = options?.prepareStep === undefined ? options : this.#withLastStep(options);
        const start = (): ReturnType<typeof run> =>
          alwaysAsked.run(options?.requireToolApproval === true ? agent : undefined, run, first, governed, ...rest);
        return resuming(name.startsWith('resume') ? first : undefined, options?.toolCallId, start);
      };
    }

    // The legacy methods have no `prepareStep`, and run their processors through this.
    const runProcessInputStep = agent.__runProcessInputStep.bind(agent);
    agent.__runProcessInputStep = async (request) => {
      const step = await runProcessInputStep(request);
      return step.tools ? { ...step, tools: this.#guard(step.tools) } : step;
    };
  }

  #governOtherAgents(): void {
    const { agent } = this;
    const listAgents = agent.listAgents.bind(agent);
    agent.listAgents = (request) =>
      whenReady(listAgents(request), (agents) => {
        for (const other of Object.values(agents)) {
          if (!governors.has(other) && runsToolsHere(other)) governAgent(other, this.options);
        }
        return agents;
      });

    // A fork is rebuilt from the agent's configuration, without any of this.
    const fork = agent.__fork.bind(agent);
    agent.__fork = () => governAgent(fork(), this.options);
  }

  /** A network does one thing at a time, so an allowed choice has ended by the next, and needs no outcome. */
  async #judgeChoice(key: string, input: object, { threadId, abortSignal }: Network): Promise<void> {
    const gate = requireGate(this.options.gate ?? running.getStore()?.gate);
    const call = toolCallOf(
      { key, source: undefined, agent: this.agent.name, threadId },
      input,
      { abortSignal },
      { gate },
    );
    await gate.guard(call.tool, call.input, { ...call.context, outcomeKey: undefined });
  }

  #withLastStep(options: RunOptions | undefined): RunOptions {
    const prepareStep = async (step: LoopStep): Promise<unknown> => {
      const own = await options?.prepareStep?.(step);
      const result = Array.isArray(own)
        ? { messages: own }
        : own && own === step.messageList
          ? { messageList: own }
          : own;
      const tools = (result as LoopStep | undefined)?.tools ?? step.tools ?? {};
      const isOpen = (tool: Tool | undefined): boolean => canRun(tool) && !this.#governed.has(tool.execute);
      if (!Object.values(tools).some(isOpen)) return own;
      const [runId] = Object.values(step.tools ?? {}).flatMap(
        (tool) => (canRun(tool) && this.#governed.get(tool.execute)) || [],
      );
      return { ...(result as object), tools: this.#guard(tools, runId) };
    };
    return { ...options, prepareStep };
  }

  #assembly(): Assembly | undefined {
    const assembly = assemblies.getStore();
    return assembly?.agent === this.agent ? assembly : undefined;
  }

  #placeOf(tool: Tool, key: string, runId = this.#assembly()?.runId): Place {
    const assembly = this.#assembly();
    const source = assembly?.sources.get(tool.id) ?? tool;
    return { key, source, agent: this.agent.name, threadId: assembly?.threadId, runId };
  }

  async #denies(place: Place, input: unknown): Promise<boolean> {
    const gate = requireGate(this.options.gate ?? running.getStore()?.gate);
    const call = toolCallOf(place, input, undefined, { gate, sessionId: this.options.sessionId });
    return (await gate.denies?.(call.tool, call.input, call.context)) ?? false;
  }

  #guard(tools: Tools, runId = this.#assembly()?.runId): Tools {
    return mapTools(tools, (tool, key) => {
      if (this.#governed.has(tool.execute)) return tool;
      const place = this.#placeOf(tool, key, runId);
      const copy = guarded(tool, place, (context) => (context && guardsAhead.get(context)) ?? this.options);
      this.#governed.set(copy.execute, runId);
      return copy;
    });
  }
}

/**
 * Puts the gate before every tool that the agent or its sub-agents run. It changes the agent and returns it, and
 * throws if this version of Mastra is not built the way it expects.
 */
export function governAgent<Agent extends object>(agent: Agent, options?: GovernOptions): Agent {
  const governor = governors.get(agent);
  if (!governor) governors.set(agent, new Governor(internalsOf(agent), options ?? {}));
  else if (options) governor.options = options;
  return agent;
}
