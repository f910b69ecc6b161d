import type { Batch, Caller, ToolCall } from '../../../core/call.js';
import type { Source } from '../../../journal/events.js';
import type { SessionSummary } from '../api/client.js';
import { contractOf } from '../contracts/index.js';
import type { Pause, WaitingCall } from '../transcript/updates.js';

/** Any answer to its siblings, even a denial, would run a call that no request lists. */
const CANNOT_BE_HELD =
  "It needs a person's approval, but TrueForge does not offer this tool for approval. Add it to require_approval_for_tools.";

export const callerOf = (
  source: Source,
  { id, agent, member }: Pick<SessionSummary, 'id' | 'agent' | 'member'>,
): Caller => ({
  source,
  sessionId: id,
  agent,
  member,
  user: member,
  harness: 'trueforge-server',
});

/** A pause as the governor takes it. A question is for a person, and gets no verdict. */
export function batchOf(pause: Pause<ToolCall>, isAnswered?: (waiting: WaitingCall<ToolCall>) => boolean): Batch {
  const calls = pause.waiting.flatMap((waiting) =>
    waiting.waitsFor === 'reply'
      ? []
      : {
          ...waiting.call,
          cannotWait: waiting.waitsFor === 'resume' ? CANNOT_BE_HELD : undefined,
          answered: isAnswered?.(waiting),
        },
  );
  return {
    calls,
    release: contractOf(pause).release,
    waitsForPerson: pause.needsPerson || calls.length < pause.waiting.length,
  };
}
