import type { EventOf, WireRequest } from '../api/wire.js';
import { tokensOf } from './activities.js';
import type { StoredCall, WaitingCall } from './updates.js';

export interface OpenCall {
  readonly call: StoredCall;
  request?: Omit<WaitingCall<StoredCall>, 'call'>;
  answered?: true;
  /** Its message hit the token limit, so the turn failed before it could ask for an approval. */
  cutOff?: true;
}

const addressOf = (threadId: string, callId: string): string => `${threadId}/${callId}`;

/** The calls that a model has proposed and that have no outcome yet. */
export class OpenCalls {
  readonly #byMessage = new Map<string, Map<string, OpenCall>>();
  /** Answers and results name only a thread and a call id, and mean the newest call at that address. */
  readonly #byAddress = new Map<string, OpenCall>();
  /** The messages that may have an unanswered request, so that finding one does not mean visiting every open call. */
  readonly #asked = new Set<string>();
  readonly #everDenied = new Set<string>();
  /** How often calls have been dropped with no outcome. */
  clearings = 0;

  /** If a message uses one id twice, TrueForge runs only the last. */
  propose(turnId: string, message: EventOf<'model.message'>, at: number): void {
    const { thread_id: threadId, id: messageId, tool_calls: calls } = message;
    const besideQuestion = calls?.some((wire) => wire.function?.name === 'ask_user_question') || undefined;
    for (const wire of calls ?? []) {
      const tokens = wire === calls?.at(-1) ? tokensOf(message) : undefined;
      this.#add({ turnId, threadId, messageId, id: wire.id, proposedAt: at, wire, tokens, besideQuestion });
      const added = this.#byAddress.get(addressOf(threadId, wire.id));
      if (added && message.finish_reason === 'length') added.cutOff = true;
    }
  }

  request(turnId: string, request: WireRequest, at: number): void {
    const waitsFor = request.type === 'tool.approval_required' ? 'approval' : 'reply';
    for (const { id, source_event_id: messageId } of request.tool_calls) {
      const stored = this.#byMessage.get(messageId)?.get(id)?.call ?? { turnId, messageId, id, proposedAt: at };
      const open = this.#add({ ...stored, threadId: request.thread_id });
      open.request = { waitsFor, requestId: request.id ?? messageId, since: at };
      this.#asked.add(messageId);
    }
  }

  at(threadId: string, callId: string): OpenCall | undefined {
    return this.#byAddress.get(addressOf(threadId, callId));
  }

  has(messageId: string, callId: string): boolean {
    return this.#byMessage.get(messageId)?.has(callId) ?? false;
  }

  deny(open: OpenCall): void {
    this.#everDenied.add(addressOf(open.call.threadId, open.call.id));
    this.close(open);
  }

  /** By an answer that has not been seen, or by reusing the id of a denied call. */
  mayBeDenied({ call, request, answered }: OpenCall): boolean {
    return !answered && (request !== undefined || this.#everDenied.has(addressOf(call.threadId, call.id)));
  }

  close({ call }: OpenCall): void {
    const siblings = this.#byMessage.get(call.messageId);
    siblings?.delete(call.id);
    if (siblings?.size === 0) {
      this.#byMessage.delete(call.messageId);
      this.#asked.delete(call.messageId);
    }
    this.#byAddress.delete(addressOf(call.threadId, call.id));
  }

  /** Takes back every unanswered request, for when a full list of them is about to follow. */
  withdrawRequests(): void {
    for (const messageId of this.#asked) for (const open of this.#unanswered(messageId)) delete open.request;
    this.setAside();
  }

  /** What waits now is left out of `waiting`, unless it is asked for again. */
  setAside(): void {
    this.#asked.clear();
  }

  clear(): void {
    this.#byMessage.clear();
    this.#byAddress.clear();
    this.#asked.clear();
    this.clearings++;
  }

  all(): OpenCall[] {
    return [...this.#byAddress.values()];
  }

  get isEmpty(): boolean {
    return this.#byMessage.size === 0;
  }

  get hasRequests(): boolean {
    for (const open of this.#byAddress.values()) if (open.request) return true;
    return false;
  }

  /** Every unanswered call of each message that has an unanswered request, listed or not. */
  waiting(): WaitingCall<StoredCall>[] {
    return [...this.#asked].flatMap((messageId) => {
      const unanswered = this.#unanswered(messageId);
      const asked = unanswered.find((open) => open.request)?.request;
      if (!asked) return [];
      return unanswered.map(({ call, request }) => ({ call, ...(request ?? { ...asked, waitsFor: 'resume' }) }));
    });
  }

  #unanswered(messageId: string): OpenCall[] {
    return [...(this.#byMessage.get(messageId)?.values() ?? [])].filter((open) => !open.answered);
  }

  #add(call: StoredCall): OpenCall {
    const open = { call };
    const siblings = this.#byMessage.get(call.messageId) ?? new Map<string, OpenCall>();
    this.#byMessage.set(call.messageId, siblings.set(call.id, open));
    this.#byAddress.set(addressOf(call.threadId, call.id), open);
    return open;
  }
}
