import { isObject } from '../../policy/call.js';
import { IntuticGateRefusal } from '../gate/errors.js';
import { requireGate } from '../gate/installed.js';
import { callIdOf, coverage, denialOutputOf, type Running, toolCallOf } from './tool-call.js';
import type { ExecutionContext, GovernOptions, IntuticHooks, IntuticHooksOptions } from './types.js';

/** By execution context, the options of the guard that `governAgent` has put between the hooks and the tool. */
export const guardsAhead = new WeakMap<object, GovernOptions>();

/** Leaves the call to that guard, which knows more of it, unless it asks another gate. */
function handOver(context: unknown, { gate, denialOutput, sessionId }: GovernOptions): boolean {
  const ahead = isObject(context) ? guardsAhead.get(context) : undefined;
  if (!ahead || (gate && ahead.gate && gate !== ahead.gate)) return false;
  guardsAhead.set(context as object, {
    ...ahead,
    gate: ahead.gate ?? gate,
    denialOutput: ahead.denialOutput ?? denialOutput,
    sessionId: ahead.sessionId ?? sessionId,
  });
  return true;
}

type Allowed = Pick<Running, 'gate' | 'sessionId' | 'covers'>;

/** A tool gets another context than its hooks. The two share the list of messages, and the call's id. */
const allowed = new WeakMap<object, Map<string | undefined, Allowed>>();

/** The call that the hooks have just let through to this tool, so that `guardTool` need not judge it again. */
export function allowedByHooks(context: ExecutionContext | undefined): Allowed | undefined {
  const messages = context?.agent?.messages ?? context?.messages;
  return messages && allowed.get(messages)?.get(callIdOf(context));
}

/** Returns the function that takes the note back. */
function noteAllowed({ messages, toolCallId }: ExecutionContext, call: Allowed): () => void {
  const calls = (messages && allowed.get(messages)) ?? new Map<string | undefined, Allowed>();
  if (messages) allowed.set(messages, calls.set(toolCallId, call));
  return () => calls.delete(toolCallId);
}

/** Mastra rewrites a key such as `ops_rows.delete` to fit what models accept, and a hook gets the result. */
const shownName = (key: string): string =>
  key
    .replace(/[^\w-]/g, '_')
    .replace(/^(?![a-z_])/i, '_')
    .slice(0, 63);

/** Hooks for `new Agent({ hooks })`. A per-call hook can displace them: `governAgent` closes that and more. */
export function intuticHooks(options: IntuticHooksOptions = {}): IntuticHooks {
  const recorders = new WeakMap<object, (result: unknown) => void>();
  const sources = new Map(Object.entries(options.tools ?? {}).map(([key, tool]) => [shownName(key), tool]));
  return {
    async beforeToolCall({ toolName, input, context, metadata }) {
      if (handOver(context, options)) return undefined;
      const gate = requireGate(options.gate);
      const agent = typeof metadata?.agentName === 'string' ? metadata.agentName : undefined;
      const place = { key: toolName, source: sources.get(toolName), agent };
      const call = toolCallOf(place, input, context as ExecutionContext | undefined, { ...options, gate });
      // With no context, `afterToolCall` cannot tell which call has ended, so none is kept running.
      const about = isObject(context) ? call.context : { ...call.context, outcomeKey: undefined };
      try {
        await gate.guard(call.tool, call.input, about);
      } catch (error) {
        if (!(error instanceof IntuticGateRefusal)) throw error;
        return { proceed: false, output: denialOutputOf(options, toolName, error) };
      }
      if (!isObject(context)) return undefined;
      const forget = noteAllowed(context, { gate, sessionId: about.sessionId, covers: coverage(place, call) });
      recorders.set(context, (result) => {
        forget();
        gate.recordOutcome?.(call.tool, call.input, result, about);
      });
      return undefined;
    },
    afterToolCall({ context, output, error }) {
      if (!isObject(context)) return;
      recorders.get(context)?.(error === undefined ? output : { isError: true });
      recorders.delete(context);
    },
  };
}
