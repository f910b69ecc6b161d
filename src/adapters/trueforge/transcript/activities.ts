import type { Tokens } from '../../../journal/activity-events.js';
import type { Activity } from './updates.js';
import type { EventOf, WireEvent } from '../api/wire.js';

export const tokensOf = ({ usage }: EventOf<'model.message'>): Tokens | undefined =>
  usage && { input: usage.input_tokens, output: usage.output_tokens };

/** Picks out what a session does besides calling tools: prompts, plain answers, and sub-agents that come and go. */
export class Activities {
  readonly #subAgents = new Set<string>();

  /** `movedOn` says that with this event the session has left all its open calls behind. */
  of(event: WireEvent, { turnId, at }: Pick<Activity, 'turnId' | 'at'>, movedOn: boolean): Activity[] {
    const found: Activity[] = [];
    const add = (threadId: string, eventId: string, what: Activity['what']): unknown =>
      found.push({ kind: 'activity', turnId, threadId, eventId, at, what });

    if (movedOn && this.#subAgents.size > 0) {
      this.#subAgents.clear();
      add('main', event.id ?? turnId, { event: 'thread', status: 'ended' });
    }
    if (event.type === 'model.message' && !event.tool_calls?.length) {
      const tokens = tokensOf(event);
      if (tokens) add(event.thread_id, event.id, { event: 'usage', tokens });
    } else if (event.type === 'turn.created') {
      const content = event.input?.flatMap((item) => (item.type === 'user.message' && item.content) || []);
      if (content?.length) add('main', event.id ?? turnId, { event: 'prompt', content });
    } else if ((event.type === 'thread.created' || event.type === 'thread.done') && event.thread_id !== undefined) {
      const { thread_id: threadId, parent } = event;
      const status = event.type === 'thread.created' ? 'started' : 'ended';
      this.#subAgents[status === 'started' ? 'add' : 'delete'](threadId);
      const what = { event: 'thread', status, parent_thread_id: parent?.thread_id ?? 'main' } as const;
      add(threadId, event.id ?? `${threadId}/${status}`, what);
    }
    return found;
  }
}
