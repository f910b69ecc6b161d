import { NOTICE } from '../../core/holds/settlements.js';
import { isObject } from '../../policy/call.js';
import { GateError, IntuticGateHold, IntuticGateRefusal } from '../gate/errors.js';
import { requireGate } from '../gate/installed.js';
import { copyWith, runAndRecord } from '../gate/wrap-tool.js';
import { suspenderOf, takeAnswer, unapproved, withoutAnswer } from './approvals.js';
import { allowedByHooks } from './hooks.js';
import { callIdOf, coverage, denialOutputOf, type Place, running, toolCallOf } from './tool-call.js';
import type { Execute, ExecutionContext, GovernOptions, Tool } from './types.js';

const isDenial = (output: unknown): boolean =>
  isObject(output) && output.error === true && String(output.message).startsWith('[Intutic Governance] ');

const declined = (): IntuticGateRefusal => new IntuticGateRefusal('A person declined this call.', 'HOLD_DENIED');

const NEEDS_APPROVAL = `${NOTICE} This call needs a person's approval, which was not asked for. Propose it again.`;

/** A copy of a tool that asks the gate before it runs, unless a guard further out has asked about this very call. */
export function guarded<T extends Tool & { execute: Execute }>(
  tool: T,
  place: Place,
  optionsFor: (context: ExecutionContext | undefined) => GovernOptions,
): T {
  const execute: Execute = async (input, context) => {
    const options = optionsFor(context);
    const outer = running.getStore();
    const hooked = allowedByHooks(context);
    const gate = requireGate(options.gate ?? outer?.gate ?? hooked?.gate);
    const call = toolCallOf(place, input, context, { gate, sessionId: options.sessionId ?? hooked?.sessionId });
    const { sessionId, agent } = call.context;
    const suspend = options.suspendOnHold ? suspenderOf(context) : undefined;
    const run = (): unknown =>
      running.run({ gate, sessionId, agent, covers: coverage(place, call) }, () =>
        tool.execute(input, suspend ? withoutAnswer(context, tool) : context),
      );
    if ([outer, hooked].some((judged) => judged?.gate === gate && judged.covers(execute, call))) return run();

    const answer = takeAnswer(place.key, context);
    const isUnapproved = context !== undefined && unapproved.has(context);
    const hold = suspend ? (answer ?? 'throw') : isUnapproved ? 'throw' : undefined;
    try {
      await gate.guard(call.tool, call.input, hold ? { ...call.context, hold } : call.context);
      if (isUnapproved || (suspend && answer === 'declined' && !tool.resumeSchema)) {
        gate.withdraw?.(call.context);
        throw isUnapproved ? new IntuticGateRefusal(NEEDS_APPROVAL, 'ASK_AGAIN') : declined();
      }
    } catch (caught) {
      const isHeld = caught instanceof IntuticGateHold;
      if (isHeld && suspend && answer !== 'declined') return suspend(caught);
      const error = isHeld && suspend ? declined() : caught;
      // Only a model reads a denial. A workflow would take one for the step's result and carry on.
      const wantsOutput = callIdOf(context) !== undefined || options.denialOutput;
      if (error instanceof IntuticGateRefusal && wantsOutput) return denialOutputOf(options, place.key, error);
      throw error;
    }
    return runAndRecord(run, (result) => gate.recordOutcome?.(call.tool, call.input, result, call.context));
  };

  const { toModelOutput } = tool;
  return copyWith(tool, {
    execute,
    // Mastra's conversion drops this, and a step that wraps the tool again must still find its real name.
    ...(place.source?.mcpMetadata && { mcpMetadata: place.source.mcpMetadata }),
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
  const { gate, denialOutput, sessionId, suspendOnHold } = options;
  if (before && before.gate === gate && !denialOutput && !sessionId && !suspendOnHold) return tool;
  const copy = guarded(tool, { key: tool.id, source: tool }, () => options);
  guardedAlone.set(copy.execute, options);
  return copy;
}
