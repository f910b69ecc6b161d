import { z } from 'zod';
import { HoldsBody, HookEventsBody, HookGateAnswer, HookGateBody } from '../../../adapters/agents/intutic-schemas.js';
import {
  DecideAnswer,
  DecideBody,
  OutcomeAnswer,
  OutcomeBody,
  PreviewAnswer,
} from '../../../adapters/agents/schemas.js';
import { label, listQuery, resolution } from '../findings-routes.js';
import { HaltBody, HoldsQuery, InboxQuery, Why } from '../hold-routes.js';
import { AcceptBody, ToolsQuery } from '../tool-routes.js';
import { period, traceQuery } from '../input.js';
import { AuditQuery, ExportQuery } from '../report-routes.js';
import { SessionQuery, SessionsQuery } from '../session-routes.js';
import { countQuery, logQuery } from '../verdicts/log-route.js';
import { streamQuery } from '../verdicts/stream-route.js';
import { HookQuery } from '../hook-route.js';

/** One route, with the very schemas that check its requests. */
export interface Operation {
  readonly summary: string;
  /** Which key it takes. By default the token, or a person's key. */
  readonly access?: 'agent' | 'open';
  readonly query?: z.ZodType;
  readonly body?: z.ZodType;
  readonly answer?: z.ZodType;
  /** Of the answer, if that is not JSON. */
  readonly mediaType?: string;
}

const agent = (operation: Operation): Operation => ({ ...operation, access: 'agent' });

const Period = z.strictObject(period);
const page = (item: string): z.ZodType =>
  z.object({
    data: z.array(z.looseObject({}).describe(item)),
    next: z.int().optional().describe('Pass it as before for the following page.'),
  });
const setTier = { summary: "Set a session's tier", body: label };

export const OPERATIONS: Readonly<Record<string, Operation>> = {
  'POST /api/decide': agent({ summary: 'Ask whether a tool call may run', body: DecideBody, answer: DecideAnswer }),
  'POST /api/outcome': agent({ summary: 'Report how an allowed call ended', body: OutcomeBody, answer: OutcomeAnswer }),
  'POST /api/hook': agent({
    summary: "Claude Code's HTTP hook. A failure is answered as a denial",
    query: HookQuery,
    body: z.looseObject({}).describe('The event that Claude Code sends to a hook.'),
  }),
  'POST /api/preview': agent({
    summary: 'Ask what the rules would say, without a verdict',
    body: DecideBody,
    answer: PreviewAnswer,
  }),
  'POST /api/v1/hook-gate': agent({ summary: "Intutic's hook gate", body: HookGateBody, answer: HookGateAnswer }),
  'GET /api/v1/sop/rules': agent({ summary: "The rules that Intutic's clients apply themselves" }),
  'POST /api/v1/hook-events': agent({ summary: "Take the events of Intutic's clients", body: HookEventsBody }),
  'POST /api/v1/decisions': agent({ summary: "Take the holds of Intutic's clients", body: HoldsBody }),
  'GET /api/v1/decisions/approved-bypasses': agent({ summary: "The approvals that this key's calls can use" }),
  'GET /api/v1/decisions/:id': agent({ summary: "The status of one of this key's holds" }),

  'GET /api/me': { summary: 'Who the key belongs to, and what it may do' },
  'GET /api/verdicts': { summary: 'Follow verdicts as they come', query: streamQuery, mediaType: 'text/event-stream' },
  'GET /api/log': { summary: 'Search the journal', query: logQuery, answer: page('A journal event, with its seq.') },
  'GET /api/log/count': { summary: 'Count what a search finds, a stretch at a time', query: countQuery },
  'GET /api/sessions': { summary: 'List and search sessions', query: SessionsQuery, answer: page('A session.') },
  'GET /api/session': { summary: 'Show one session', query: SessionQuery },
  'GET /api/names': { summary: 'List the agents and tools that have been seen' },
  'GET /api/stats': { summary: 'Count decisions over time', query: Period },
  'GET /api/rules': { summary: 'List the rules in force, with their hits' },
  'GET /api/rules/:hash': { summary: 'Show the rule set that a policy_hash stands for' },
  'GET /api/report': { summary: 'Report on a period', query: Period },
  'GET /api/report/audit': {
    summary: 'List who approved what, overrides, halts and changes',
    query: AuditQuery,
    answer: page('A record of the audit trail.'),
  },
  'GET /api/report/export': { summary: 'Download a report with its audit trail, as JSON or CSV', query: ExportQuery },
  'GET /api/report/spend': { summary: "Sum up a period's requests to the model proxy", query: Period },
  'GET /api/report/tools': { summary: "Show which adapters judged each agent's tools", query: Period },
  'GET /api/coverage': { summary: "Show which of TrueForge's tools are governed" },
  'GET /api/holds': { summary: 'List the holds that wait', query: HoldsQuery, answer: page("A hold's verdict.") },
  'GET /api/holds/history': {
    summary: 'List the holds that no longer wait for a person',
    query: HoldsQuery,
    answer: page('A hold, with its approvals, decision and outcome.'),
  },
  'GET /api/holds/:id': { summary: 'Show a hold, who decided on it, and what came of it' },
  'GET /api/inbox': { summary: 'The oldest holds, and the halts', query: InboxQuery },
  'POST /api/holds/:id/approve': { summary: 'Approve a held call', body: Why },
  'POST /api/holds/:id/deny': { summary: 'Deny a held call', body: Why },
  'GET /api/halts': { summary: 'List the halts in force', answer: page('A halt.') },
  'POST /api/halt': { summary: 'Halt a session, an agent or everything', body: HaltBody },
  'POST /api/unhalt': { summary: 'Lift a halt', body: HaltBody },
  'GET /api/tools': { summary: 'List the pinned tools of MCP servers', query: ToolsQuery },
  'POST /api/tools/accept': { summary: "Accept a pinned tool's change", body: AcceptBody },
  'GET /api/traces': { summary: "List the model proxy's requests", query: traceQuery, answer: page('A trace.') },
  'GET /api/spend': { summary: 'Show spend and budgets' },
  'GET /api/v1/incidents': { summary: 'List incidents', query: listQuery },
  'GET /api/v1/incidents/:id': { summary: 'Show an incident' },
  'POST /api/v1/incidents/:id/resolve': { summary: 'Resolve an incident', body: resolution },
  'GET /api/v1/trust-scores': { summary: 'List trust scores' },
  'GET /api/v1/sessions/:id/tier': { summary: "Show a session's tier" },
  'PUT /api/v1/sessions/:id/tier': setTier,
  'POST /api/v1/sessions/:id/tier': setTier,

  'GET /api/openapi.json': { summary: 'This description', access: 'open' },
};
