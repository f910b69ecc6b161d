import { z } from 'zod';
import type { Verdict } from '../../../journal/events.js';
import { qualifiedName } from '../../../policy/call.js';
import { text } from '../input.js';

export const callFilter = {
  session: text.optional(),
  /** The plain or the qualified name. */
  tool: text.optional(),
  decision: z.enum(['allow', 'deny', 'hold']).optional(),
  agent: text.optional(),
};

export type VerdictFilter = z.output<z.ZodObject<typeof callFilter>>;

export const matches = ({ session, tool, decision, agent }: VerdictFilter, verdict: Verdict): boolean =>
  (session === undefined || session === verdict.session_id) &&
  (tool === undefined || tool === verdict.tool || tool === qualifiedName(verdict)) &&
  (decision === undefined || decision === verdict.decision) &&
  (agent === undefined || agent === verdict.agent);

/** Equal for filters that are. */
export const filterKey = ({ session, tool, decision, agent }: VerdictFilter): string =>
  JSON.stringify([session, tool, decision, agent]);
