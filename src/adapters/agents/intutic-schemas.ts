// What Intutic's clients send. Fields vary by version, so those that are not acted on are ignored.
import { z } from 'zod';
import { name } from './schemas.js';

/** The clients send an empty text for what they do not know. */
const label = z
  .union([name, z.literal(''), z.null()])
  .transform((text) => text || undefined)
  .optional();

const batchOf = z.array(z.unknown()).max(500);

export const HookGateBody = z.object({
  toolName: name,
  toolInput: z.unknown().optional(),
  sessionId: label,
  harnessType: label,
});

export const HookGateAnswer = z.object({
  allowed: z.boolean(),
  decisionId: z.string(),
  code: z.string().optional(),
  ruleId: z.string().optional(),
  reason: z.string().optional(),
  holdId: z.string().optional(),
});

export const HookEventsBody = z.object({ events: batchOf });

export const HookEvent = HookGateBody.extend({
  event: z.string(),
  reason: z.string().optional(),
  gateDecisionId: label,
});

export const HoldsBody = z.object({ holds: batchOf });

export const HoldRecord = z.object({ holdId: name, toolNameNormalized: name, targetHash: name, sessionId: label });
