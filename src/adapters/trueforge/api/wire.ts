import { z } from 'zod';

// Only the fields that the bridge acts on are required, and the rest are dropped: they vary by TrueForge version.

const stamped = { id: z.string().optional(), created_at: z.string().nullish() };
const threadId = z
  .string()
  .nullish()
  .transform((id) => id ?? 'main');

/** One unreadable call must not hide the others of its message, so only the id is required here. */
const toolCall = z.object({
  id: z.string(),
  function: z.object({ name: z.string().nullish(), arguments: z.unknown().optional() }).nullish(),
  tool_info: z
    .object({ type: z.string().nullish(), name: z.string().nullish(), server_name: z.string().nullish() })
    .nullish(),
});

/** What only findings use is dropped when it cannot be read, so that it never costs a verdict. */
const optional = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
const count = z.number().nonnegative();

const thread = z.object({
  type: z.enum(['thread.created', 'thread.done']),
  ...stamped,
  thread_id: optional(z.string()),
  parent: optional(z.object({ thread_id: threadId })),
});

const request = z.object({
  type: z.enum(['tool.approval_required', 'tool.response_required']),
  ...stamped,
  thread_id: threadId,
  tool_calls: z.array(z.object({ id: z.string(), source_event_id: z.string() })).min(1),
});

const approval = z.object({
  type: z.literal('user.tool_approval'),
  ...stamped,
  thread_id: threadId,
  tool_call_id: z.string(),
  approval: z.object({ status: z.string(), reason: z.string().nullish() }),
});

const reply = z.object({
  type: z.literal('user.tool_response'),
  ...stamped,
  thread_id: threadId,
  tool_call_id: z.string(),
});

/** Items that are read one by one with `parseEvent`, so that an unknown one spoils nothing. */
const items = z.array(z.looseObject({ type: z.string() })).nullish();

const EVENTS = {
  'turn.created': z.object({
    type: z.literal('turn.created'),
    ...stamped,
    turn_id: z.string().nullish(),
    previous_turn_id: z.string().nullish(),
    input: items,
  }),
  'turn.update': z.object({ type: z.literal('turn.update'), ...stamped, state: z.object({ status: z.string() }) }),
  'turn.done': z.object({
    type: z.literal('turn.done'),
    ...stamped,
    state: z.object({ status: z.string(), required_actions: items }),
  }),
  'model.message': z.object({
    type: z.literal('model.message'),
    ...stamped,
    id: z.string(),
    thread_id: threadId,
    tool_calls: z.array(toolCall).nullish(),
    usage: optional(z.object({ input_tokens: count, output_tokens: count })),
  }),
  'thread.created': thread,
  'thread.done': thread,
  'mcp.auth_required': z.object({ type: z.literal('mcp.auth_required'), ...stamped }),
  'tool.approval_required': request,
  'tool.response_required': request,
  'tool.response': z.object({
    type: z.literal('tool.response'),
    ...stamped,
    thread_id: threadId,
    tool_call_id: z.string(),
    content: z.unknown().optional(),
  }),
  'user.tool_approval': approval,
  'user.tool_response': reply,
  'user.tool_approval_policy': z.object({
    type: z.literal('user.tool_approval_policy'),
    ...stamped,
    policies: z.array(z.object({ server_name: z.string(), name: z.string() })),
  }),
};

export type WireEvent = z.output<(typeof EVENTS)[keyof typeof EVENTS]>;
export type EventOf<Type extends WireEvent['type']> = WireEvent & { type: Type };
export type WireToolCall = z.output<typeof toolCall>;
export type WireRequest = z.output<typeof request>;

/** A known event or reply whose shape the bridge cannot read. */
export class ShapeError extends Error {
  constructor(what: string, { issues: [issue] }: z.ZodError) {
    super(`${what} has an unknown shape (${issue?.path.join('.') || 'top level'}: ${issue?.message})`);
  }
}

export function parseShape<Schema extends z.ZodType>(schema: Schema, raw: unknown, what: string): z.output<Schema> {
  const result = schema.safeParse(raw);
  if (!result.success) throw new ShapeError(what, result.error);
  return result.data;
}

/** Gives undefined for deltas and any other type that the bridge has no use for. Throws `ShapeError`. */
export function parseEvent(raw: unknown): WireEvent | undefined {
  const type = (raw as { type?: unknown } | null | undefined)?.type;
  if (typeof type !== 'string' || !Object.hasOwn(EVENTS, type)) return undefined;
  return parseShape(EVENTS[type as keyof typeof EVENTS], raw, `a ${type} event`);
}

export const isRequest = (event: WireEvent): event is WireRequest =>
  event.type === 'tool.approval_required' || event.type === 'tool.response_required';

/** An event with the turn that it belongs to. `event` is read with `parseEvent`. */
export interface TurnEvent {
  readonly turnId: string;
  readonly event: unknown;
}

export type AnswerItem =
  | {
      type: 'user.tool_approval';
      thread_id: string;
      tool_call_id: string;
      approval: { status: 'allow' } | { status: 'deny'; reason: string };
    }
  | { type: 'user.tool_response'; thread_id: string; tool_call_id: string; content: string };
