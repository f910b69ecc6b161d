import type { AnswerItem } from '../../adapters/trueforge/api/wire.js';
import type { Pause } from '../../adapters/trueforge/transcript/updates.js';
import type { ToolCall } from '../../core/call.js';
import { GateError } from '../gate/errors.js';
import type { Question, Reply, SignIn } from './types.js';

interface PausedState {
  readonly required_actions?: readonly { type: string; mcp_servers?: { name: string; auth_url: string }[] }[];
}

export const questionsOf = (pause: Pause<ToolCall> | undefined): Question[] =>
  (pause?.waiting ?? [])
    .filter(({ waitsFor }) => waitsFor === 'reply')
    .map(({ call: { threadId, id, tool, input } }) => ({ threadId, toolCallId: id, tool, input }));

export const signInsOf = (state: unknown): SignIn[] =>
  ((state as PausedState).required_actions ?? [])
    .flatMap((action) => (action.type === 'mcp.auth_required' ? (action.mcp_servers ?? []) : []))
    .map(({ name, auth_url }) => ({ server: name, url: auth_url }));

/** The items are built here, and only for questions, so that no reply can stand in for the gate's answer. */
export function replyItems(questions: readonly Question[], replies: readonly Reply[]): AnswerItem[] {
  const items = questions.map(({ threadId, toolCallId }): AnswerItem => {
    const content = replies.find((reply) => reply.threadId === threadId && reply.toolCallId === toolCallId)?.content;
    if (typeof content !== 'string' || content.trim() === '') {
      throw new GateError(`The question ${toolCallId} of thread ${threadId} has no reply. Give one to each question.`);
    }
    return { type: 'user.tool_response', thread_id: threadId, tool_call_id: toolCallId, content };
  });
  if (replies.length === items.length) return items;
  throw new GateError(
    `The turn has ${items.length} question(s) and got ${replies.length} replies. Only the gate answers other calls.`,
  );
}
