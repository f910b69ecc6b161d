// Holds as Mastra's own approvals, and Mastra's own approvals of calls that the rules deny.
import { AsyncLocalStorage } from 'node:async_hooks';
import { isObject } from '../../policy/call.js';
import { jsonOf } from '../gate/call.js';
import type { IntuticGateHold } from '../gate/errors.js';
import { copyWith } from '../gate/wrap-tool.js';
import { networks } from './network.js';
import { callIdOf, running } from './tool-call.js';
import type { Execute, ExecutionContext, Tool } from './types.js';

/** The host's approval of one suspended call, for as long as the run that it resumed. */
interface Approval {
  readonly toolCallId: string | undefined;
  /** `delegated` once the call has turned out to be a sub-agent's or a workflow's, whose own call was suspended. */
  state: 'unused' | 'delegated' | 'used';
}

const approvals = new AsyncLocalStorage<Approval | undefined>();

const DELEGATION = /^(?:agent|workflow)-/;

const saysApproved = (resumeData: unknown): unknown => (isObject(resumeData) ? resumeData.approved : undefined);

/** A model can write `resumeData` into a delegation's arguments, so inside a run it counts only as the host's word passed on. */
function isHostsWord(): boolean {
  if (!running.getStore()) return true;
  const approval = approvals.getStore();
  if (approval?.state !== 'delegated') return false;
  approval.state = 'used';
  return true;
}

/** Mastra does not tell a tool that it was approved, so that is noted where the run is resumed. */
export function resuming<T>(resumeData: unknown, toolCallId: string | undefined, resume: () => T): T {
  const isApproved = saysApproved(resumeData) === true && isHostsWord();
  return approvals.run(isApproved ? { toolCallId, state: 'unused' } : undefined, resume);
}

/** What a person has said of this call in Mastra, if anything. An approval is given out once. */
export function takeAnswer(key: string, context: ExecutionContext | undefined): 'approved' | 'declined' | undefined {
  const callId = callIdOf(context);
  if (callId === undefined) {
    const said = saysApproved(context?.workflow?.resumeData);
    return said === false ? 'declined' : said === true && isHostsWord() ? 'approved' : undefined;
  }
  const approval = approvals.getStore();
  if (approval?.state !== 'unused' || (approval.toolCallId ?? callId) !== callId) return undefined;
  approval.state = DELEGATION.test(key) ? 'delegated' : 'used';
  return 'approved';
}

/** The function that suspends the call's run or workflow, where Mastra offers one. */
export function suspenderOf(context: ExecutionContext | undefined): ((hold: IntuticGateHold) => unknown) | undefined {
  const suspend = context?.agent?.suspend ?? context?.workflow?.suspend ?? context?.suspend;
  if (!suspend || networks.getStore()) return undefined;
  const options = callIdOf(context) === undefined ? undefined : { requireToolApproval: true };
  return ({ reason, holdId }) => suspend({ reason, ...(holdId && { holdId }) }, options);
}

/** A tool that is given `resumeData` takes it for an answer to its own question, and skips its input schema. */
export function withoutAnswer(context: ExecutionContext | undefined, tool: Tool): ExecutionContext | undefined {
  if (!context?.workflow || tool.resumeSchema || saysApproved(context.workflow.resumeData) === undefined)
    return context;
  const unanswered = { resumeData: undefined, suspendPayload: undefined };
  return copyWith(context, { ...unanswered, workflow: copyWith(context.workflow, unanswered) });
}

/** The contexts of calls that Mastra would have put to a person, had the rules not been about to deny them. */
export const unapproved = new WeakSet<object>();

/**
 * Keeps Mastra from asking a person about a call that `denies`. Such a call goes on to the gate, and is marked so that
 * it cannot run even if the gate has changed its mind by then.
 */
export function denyingFirst(
  tool: Tool & { execute: Execute },
  isAlwaysAsked: boolean,
  denies: (input: unknown) => Promise<boolean>,
): Tool & { execute: Execute } {
  const { needsApprovalFn: own = isAlwaysAsked || tool.requireApproval ? () => true : undefined } = tool;
  if (!own) return tool;
  const [skipped, leftToMastra] = [new Set<string | undefined>(), new Set<string | undefined>()];
  return copyWith(tool, {
    async needsApprovalFn(input: unknown, about: object): Promise<boolean> {
      const isNeeded = Boolean(await own(input, about));
      const isSkipped = isNeeded && (await denies(input));
      (isSkipped ? skipped : leftToMastra).add(jsonOf(input));
      return isNeeded && !isSkipped;
    },
    execute(input: unknown, context: ExecutionContext = {}): unknown {
      // Mastra adds to some inputs, so one that is not recognised may be a skipped one.
      const json = jsonOf(input);
      if (skipped.delete(json) || (skipped.size > 0 && !leftToMastra.has(json))) unapproved.add(context);
      return tool.execute(input, context);
    },
  });
}
