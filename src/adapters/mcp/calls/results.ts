import type { Target } from '../../../core/call.js';
import { succeeded } from '../../../policy/footprint.js';
import type { Pausable } from '../../../util/slices.js';
import type { ClientSession } from '../client-session.js';
import { type Message, objectOf, paramsOf } from '../protocol/messages.js';
import type { Masked } from './secrets.js';

const ENDED = new Set<unknown>(['completed', 'failed', 'cancelled']);

export const taskKey = ({ owner }: ClientSession, taskId: unknown): string => JSON.stringify(['task', owner, taskId]);

export const maskFor = (session: ClientSession, message: Message, from: Target): Pausable<Masked> =>
  session.secrets.mask(message, from, session.server.context.decider.toolArguments);

/** Masks a result that comes apart from its call. If it ends a task, it is that call's outcome. */
export function* maskedResult(session: ClientSession, message: Message, request?: Message): Pausable<Message> {
  const { server } = session;
  const body = objectOf(message.json.result ?? message.json.params);
  const isWhole = request?.json.method === 'tasks/result';
  const taskId = request ? paramsOf(request).taskId : body.taskId;
  // Before 2026-07-28, a completed task has its result fetched by another request.
  const hasEnded = isWhole || (ENDED.has(body.status) && (body.status !== 'completed' || 'result' in body));
  const call = hasEnded ? server.unfinished.take(taskKey(session, taskId)) : undefined;
  const result = isWhole ? message.json.result : body.result;
  const ok = result !== undefined && succeeded(result);
  let text = '';
  try {
    const masked = yield* maskFor(session, message, call?.target ?? { server: server.name, tool: '', input: {} });
    text = masked.text;
    return masked.message;
  } finally {
    if (call) call.permit.report({ ran: true, ok, at: Date.now() }, text);
  }
}
