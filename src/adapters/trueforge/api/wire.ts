import { z } from 'zod';

// Only the fields that the bridge acts on are required, and the rest are dropped: they vary by TrueForge version.

/** What every event has. */
const ofType = <const Type extends string>(...types: Type[]) =>
  z.object({ type: z.literal(types), id: z.string().optional(), created_at: z.string().nullish() });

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

const thread = ofType('thread.created', 'thread.done').extend({
  thread_id: optional(z.string()),
  parent: optional(z.object({ thread_id: threadId })),
});

const request = ofType('tool.approval_required', 'tool.response_required').extend({
  thread_id: threadId,
  tool_calls: z.array(z.object({ id: z.string(), source_event_id: z.string() })).min(1),
});

/** How an answer or a result names its call. */
const address = { thread_id: threadId, tool_call_id: z.string() };

/** Items that are read one by one with `parseEvent`, so that an unknown one spoils nothing. */
const items = z.array(z.looseObject({ type: z.string() })).nullish();

const EVENTS = {
  'turn.created': ofType('turn.created').extend({
    turn_id: z.string().nullish(),
    previous_turn_id: z.string().nullish(),
    input: items,
  }),
  'turn.update': ofType('turn.update').extend({ state: z.object({ status: z.string() }) }),
  'turn.done': ofType('turn.done').extend({ state: z.object({ status: z.string(), required_actions: items }) }),
  'model.message': ofType('model.message').extend({
    id: z.string(),
    thread_id: threadId,
    tool_calls: z.array(toolCall).nullish(),
    finish_reason: optional(z.string()),
    usage: optional(z.object({ input_tokens: count, output_tokens: count })),
  }),
  'thread.created': thread,
  'thread.done': thread,
  'mcp.auth_required': ofType('mcp.auth_required'),
  'tool.approval_required': request,
  'tool.response_required': request,
  'tool.response': ofType('tool.response').extend({ ...address, content: z.unknown().optional() }),
  'user.tool_approval': ofType('user.tool_approval').extend({
    ...address,
    approval: z.object({ status: z.string(), reason: z.string().nullish() }),
  }),
  'user.tool_response': ofType('user.tool_response').extend(address),
  'user.tool_approval_policy': ofType('user.tool_approval_policy').extend({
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
