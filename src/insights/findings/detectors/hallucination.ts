import type { Thread } from '../../../journal/activity-events.js';
import { type Detector, MEASURED, remember } from '../detector.js';
import type { Evidence } from '../finding.js';

export interface SubAgent {
  readonly id: string;
  readonly parent: string | undefined;
  orphaned?: { readonly at: string; readonly evidence: Evidence };
}

const MOST_SUB_AGENTS = 64;

function follow(living: SubAgent[], thread: Thread, evidence: Evidence): void {
  const { thread_id: id, parent_thread_id: parent, status, happened_at: at } = thread;
  if (status === 'started') {
    const orphaned = living.find((other) => other.id === parent)?.orphaned;
    return remember(living, { id, parent, orphaned }, MOST_SUB_AGENTS);
  }
  // Parents come before their children, so one pass finds every descendant.
  const gone = new Set<string | undefined>([id]);
  for (const subAgent of living) {
    if (!gone.has(subAgent.parent)) continue;
    gone.add(subAgent.id);
    subAgent.orphaned ??= { at, evidence };
  }
  const index = living.findIndex((other) => other.id === id);
  if (index >= 0) living.splice(index, 1);
}

/** A sub-agent that still proposes calls after its parent has ended. */
export const hallucination: Detector<SubAgent[]> = {
  initial: () => [],
  see(living, { thread, call, evidence }) {
    if (thread) follow(living, thread, evidence);
    if (!call) return undefined;
    const { thread_id, proposed_at, tool } = call.record;
    const index = living.findIndex(({ id }) => id === thread_id);
    const orphaned = living[index]?.orphaned;
    // A call may be journalled after an ending that it came before.
    if (!orphaned || proposed_at <= orphaned.at) return undefined;
    living.splice(index, 1);
    return {
      severity: 'HIGH',
      ...MEASURED,
      subject: tool,
      description: `Sub-agent ${thread_id} called ${tool} after its parent had ended.`,
      evidence: [orphaned.evidence, evidence],
    };
  },
};
