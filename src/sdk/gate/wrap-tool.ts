import { newKey } from './call.js';
import { GateError } from './errors.js';
import { requireGate } from './installed.js';
import type { CallContext, Guard } from './types.js';

type Execute = (...args: never[]) => unknown;
type Tool = Execute | { readonly execute: Execute; readonly name?: string };

export interface WrapToolOptions extends Pick<CallContext, 'sessionId' | 'agent' | 'user' | 'groups'> {
  /** By default the tool's own. */
  readonly name?: string | undefined;
  readonly gate?: Guard | undefined;
}

/** Each wrapper, with the gate that it was given. */
const wrapped = new WeakMap<Execute, Guard | undefined>();

/** Runs an allowed call, and reports how it ended. */
export async function runAndRecord(run: () => unknown, record: (result: unknown) => void): Promise<unknown> {
  let result: unknown;
  try {
    result = await run();
  } catch (error) {
    record({ isError: true });
    throw error;
  }
  record(result);
  return result;
}

/** Keeps the prototype and every property, since frameworks mark their tools with hidden ones. */
export function copyWith<T extends object>(tool: T, changes: object): T {
  const properties = { ...Object.getOwnPropertyDescriptors(tool), ...Object.getOwnPropertyDescriptors(changes) };
  return Object.create(Object.getPrototypeOf(tool) as object | null, properties) as T;
}

/** A copy of a function, or of an object with `execute`, that asks the gate first. Its first argument is the input. */
export function wrapTool<T extends Tool>(tool: T, { name, gate: given, ...about }: WrapToolOptions = {}): T {
  const original: Execute = typeof tool === 'object' ? tool?.execute : tool;
  if (typeof original !== 'function') throw new GateError('wrapTool takes a function, or an object with execute().');
  if (wrapped.has(original) && (!given || given === wrapped.get(original))) return tool;
  const toolName = name ?? tool.name;
  if (!toolName) throw new GateError('wrapTool cannot tell what rules call this tool. Pass { name }.');

  async function execute(...args: unknown[]): Promise<unknown> {
    const gate = requireGate(given);
    const [input = {}] = args;
    const context = { ...about, outcomeKey: newKey() };
    await gate.guard(toolName as string, input, context);
    return runAndRecord(
      () => Reflect.apply(original, tool, args),
      (result) => gate.recordOutcome?.(toolName as string, input, result, context),
    );
  }
  wrapped.set(Object.defineProperty(execute, 'name', { value: toolName }), given);
  return typeof tool === 'function' ? (execute as unknown as T) : copyWith(tool, { execute });
}

/** Wraps a list of tools under their own names, or a record of them under its keys. */
export function wrapTools<T extends readonly Tool[] | Readonly<Record<string, Tool>>>(tools: T, gate?: Guard): T {
  if (Array.isArray(tools)) return tools.map((tool: Tool) => wrapTool(tool, { gate })) as unknown as T;
  return Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, wrapTool(tool, { name, gate })])) as T;
}
