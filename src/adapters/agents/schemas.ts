import { z } from 'zod';
import {
  AGENT_SOURCES,
  type DecideReply,
  type DecideRequest,
  MAX_WAIT_MS,
  type OutcomeReply,
  type OutcomeRequest,
  type PreviewReply,
} from './protocol.js';

/** No store can look for a NUL. */
export const name = z
  .string()
  .min(1)
  .max(512)
  .regex(/^[^\0]*$/, 'It holds a NUL character');

/** Most languages write a missing value as null. */
const optional = <Schema extends z.ZodType>(schema: Schema, description: string) =>
  schema
    .nullable()
    .transform((value) => value ?? undefined)
    .optional()
    .describe(description);

const time = z.iso.datetime({ offset: true, error: 'Give an ISO time with a zone, such as 2026-11-14T09:00:00Z' });

const origin = {
  session_id: optional(name, 'Order and count rules look at one session. Calls that name none share one.'),
  agent: optional(name, "The agent's name. A key that has one of its own overrides it."),
  user: optional(name, 'The person for whom the agent works. A key made with --member overrides it.'),
  groups: optional(
    z.array(name).max(200),
    "That person's groups. They are ignored if the key was made with --member or --group.",
  ),
  harness: optional(name, "The agent's framework, for allow_harnesses."),
  source: optional(z.enum(AGENT_SOURCES), 'How the call is labelled in the journal. The default is api.'),
};

const server = optional(
  name,
  "The tool's MCP server. Without it, mcp__ops__shell is the tool shell of the server ops.",
);

export const DecideBody = z.strictObject({
  tool: name.describe("The tool's name."),
  input: z
    .unknown()
    .refine((input) => input !== undefined, "Give the tool's arguments, or {} if it has none")
    .describe("The tool's arguments. Anything but an object is denied."),
  server,
  call_id: optional(name, 'Asking again with the same id and arguments gives the standing verdict of the same call.'),
  wait_ms: optional(z.int().min(0).max(MAX_WAIT_MS), 'How long to wait if the call is held. The default is 0.'),
  ...origin,
  alias: optional(name, 'A second name that rules may know the tool by.'),
  project: optional(name, "The full path of the agent's project, from which the folders in scope_paths start."),
  proposed_at: optional(time, 'When the model proposed the call. The default is now.'),
  fault: optional(z.string().min(1).max(2000), 'Why the caller could not read the call. It is then denied.'),
}) satisfies z.ZodType<DecideRequest>;

export const DecideAnswer = z.object({
  decision: z.enum(['allow', 'deny', 'hold']).describe('Run the call only on allow.'),
  code: z.string(),
  call_id: z.string().describe('The id that was given, or else a new one.'),
  rule_id: z.string().optional(),
  reason: z.string().optional(),
  message: z.string().optional().describe('What to tell the model, unless the call is allowed.'),
  hold_id: z.string().optional(),
  expires_at: z.string().optional().describe('When the hold is denied, if nobody has decided on it.'),
  settled_by: z.enum(['person', 'timeout', 'bridge']).optional(),
  incident_id: z.string().optional(),
  warnings: z.array(z.object({ rule_id: z.string(), reason: z.string() })).optional(),
  policy_hash: z.string(),
}) satisfies z.ZodType<DecideReply>;

export const PreviewAnswer = z.object({
  would: z.enum(['allow', 'deny', 'hold']).describe('Limits across sessions and the hook gate are left out.'),
}) satisfies z.ZodType<PreviewReply>;

export const OutcomeBody = z
  .strictObject({
    call_id: optional(name, 'The id in the verdict.'),
    tool: optional(name, 'With input, it names the call in place of call_id, or beside it.'),
    input: z.unknown().optional(),
    server,
    ...origin,
    ran: optional(z.boolean(), 'False if the call will never run, so that it does not count. The default is true.'),
    ok: optional(z.boolean(), 'Whether the call succeeded. By default that is read from result.'),
    result: z.unknown().optional().describe('It is searched for planted instructions, and is never stored.'),
    finished_at: optional(time, 'By the same clock as proposed_at. The default is now.'),
  })
  .refine(
    ({ call_id, tool, input }) => (tool === undefined ? call_id !== undefined : input !== undefined),
    'Name the call by call_id, or by tool and input',
  ) satisfies z.ZodType<OutcomeRequest>;

export const OutcomeAnswer = z.object({
  recorded: z.boolean().describe('False if no allowed call was waiting for this outcome.'),
}) satisfies z.ZodType<OutcomeReply>;
