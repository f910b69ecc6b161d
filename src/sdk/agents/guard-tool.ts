import { isObject } from '../../policy/call.js';
import { jsonOf } from '../core/call.js';
import { GateError, IntuticGateRefusal } from '../core/errors.js';
import { requireGate } from '../core/installed.js';
import { copyWith, runAndRecord } from '../core/wrap-tool.js';
import { callIdOf, denialOf, type Place, running, type Running, toolCallOf } from './tool-call.js';
import type { Execute, ExecutionContext, GovernOptions, Tool } from './types.js';

/** A guard further in has the same call if it is the tool being run, or has the same name and input. */
function coverage({ key, source }: Place, input: unknown): Running['covers'] {
  const json = jsonOf(input);
  let used = false;
  return (execute, innerKey, innerInput) =>
    !used && (used = execute === source?.execute || (innerKey === key && jsonOf(innerInput) === json));
}

const isDenial = (output: unknown): boolean =>
  isObject(output) && output.error === true && String(output.message).startsWith('[Intutic Governance] ');

/** A copy of a tool that asks the gate before it runs, unless a guard further out has asked about this very call. */
export function guarded<T extends Tool & { execute: Execute }>(
  tool: T,
  place: Place,
  optionsFor: (context: ExecutionContext | undefined) => GovernOptions,
): T {
  const execute: Execute = async (input, context) => {
    const options = optionsFor(context);
    const outer = running.getStore();
    const gate = requireGate(options.gate ?? outer?.gate);
    const call = toolCallOf(place, input, context);
    const { sessionId, agent } = call.context;
    const run = (): unknown =>
      running.run({ gate, sessionId, agent, covers: coverage(place, input) }, () => tool.execute(input, context));
    if (outer?.gate === gate && outer.covers(execute, place.key, input)) return run();

    try {
      await gate.guard(call.tool, call.input, call.context);
    } catch (error) {
      // Only a model reads a denial. A workflow would take one for the step's result and carry on.
      const wantsOutput = callIdOf(context) !== undefined || options.denialOutput;
      if (error instanceof IntuticGateRefusal && wantsOutput) return denialOf(options, place.key, error);
      throw error;
    }
    return runAndRecord(run, (result) => gate.recordOutcome?.(call.tool, call.input, result, call.context));
  };

  const { toModelOutput } = tool;
  return copyWith(tool, {
    execute,
    // The tool's own formatter expects its own output, and would lose the reason.
    ...(toModelOutput && {
      toModelOutput: (value: unknown) => (isDenial(value) ? { type: 'json', value } : toModelOutput.call(tool, value)),
    }),
  });
}

export const canRun = (tool: Tool | undefined): tool is Tool & { execute: Execute } =>
  typeof tool?.execute === 'function';

const guardedAlone = new WeakMap<Execute, GovernOptions>();

/** A copy of a tool that asks the gate wherever it runs. As a workflow step, a refusal fails the step. */
export function guardTool<T extends { readonly id: string }>(tool: T, options: GovernOptions = {}): T {
  if (!canRun(tool) || typeof tool.id !== 'string') {
    throw new GateError('guardTool takes a tool that has an id and an execute function.');
  }
  const before = guardedAlone.get(tool.execute);
  if (before && before.gate === options.gate && !options.denialOutput) return tool;
  const copy = guarded(tool, { key: tool.id, source: tool }, () => options);
  guardedAlone.set(copy.execute, options);
  return copy;
}
