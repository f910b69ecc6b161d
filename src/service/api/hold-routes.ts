import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import type { ApprovalService } from '../../core/holds/approval-service.js';
import { changeHalt, decideHold, Declined } from '../../core/holds/commands.js';
import { type Controls, listedHold, type ListedHold, undecidedHolds } from '../../core/holds/controls.js';
import type { HaltReply } from '../../core/holds/halt-targets.js';
import { type Decided, withOutcome } from '../../core/holds/outcome.js';
import { type Halt, MAX_REASON_LENGTH } from '../../journal/control-events.js';
import { ApiError } from './api-error.js';
import { type List, pageOf, paging, parse, seq, text } from './input.js';
import { type Inbox, INBOX_SIZE } from './replies.js';

const STATUSES = { not_found: 404, already_settled: 409, forbidden: 403 };

export const HoldsQuery = z.strictObject(paging);
export const InboxQuery = z.strictObject({ after: seq.optional(), id: text.optional() });
/** Were `?agent=` ignored, a request for one agent's halt would start or lift the halt on everything. */
const NoQuery = z.strictObject({}, 'This route takes no query. Send its fields in a JSON body');
const HoldParams = z.object({ id: text });
export const Why = z.strictObject({ reason: z.string().max(MAX_REASON_LENGTH).optional() });
export const HaltBody = Why.extend({ session_id: text.optional(), agent: text.optional() }).refine(
  ({ session_id, agent }) => session_id === undefined || agent === undefined,
  'Give session_id or agent, not both',
);

function refuse(error: unknown): never {
  throw error instanceof Declined ? new ApiError(STATUSES[error.type], error.type, error.message) : error;
}

/** A hold that is among the oldest stays there until it is settled, so a reader that has had them up to `after` has it. */
function inboxOf(controls: Controls, now: number, { after = 0, id }: z.output<typeof InboxQuery>): Inbox {
  const holds = undecidedHolds(controls, now).sort((a, b) => a.seq - b.seq);
  return {
    total: holds.length,
    oldest: holds
      .slice(0, INBOX_SIZE)
      .map(({ seq, verdict, approvals }) => ({ seq, ...(seq > after && { verdict }), approvals })),
    named: holds
      .slice(INBOX_SIZE)
      .filter(({ verdict }) => verdict.hold_id === id)
      .map(listedHold)[0],
    halts: controls.halts.toReversed(),
  };
}

export function holdRoutes(
  api: FastifyInstance,
  approvals: ApprovalService,
  check: (halt: Halt) => Promise<HaltReply>,
): void {
  api.get('/holds', async ({ query }): Promise<List<ListedHold>> => {
    const at = parse(HoldsQuery, query);
    await approvals.catchUp();
    const { data, next } = pageOf(undecidedHolds(approvals.controls, Date.now()), ({ seq }) => seq, at);
    return { data: data.map(listedHold), next };
  });

  // Every open console asks this again and again, so its reply stays small however many calls wait.
  api.get('/inbox', async ({ query }): Promise<Inbox> => {
    const asked = parse(InboxQuery, query);
    await approvals.catchUp();
    return inboxOf(approvals.controls, Date.now(), asked);
  });

  for (const word of ['approve', 'deny']) {
    api.post(`/holds/:id/${word}`, async ({ params, query, body, caller }): Promise<Decided> => {
      parse(NoQuery, query);
      const command = { ...parse(HoldParams, params), ...parse(Why, body), approved: word === 'approve' };
      const decision = await approvals.run(decideHold, { ...command, by: caller.actor }).catch(refuse);
      return withOutcome(decision, () => approvals.controls);
    });
  }

  api.get('/halts', async (): Promise<List<Halt>> => {
    await approvals.catchUp();
    return { data: approvals.controls.halts.toReversed() };
  });

  for (const event of ['halt', 'unhalt'] as const) {
    api.post(`/${event}`, ({ query, body, caller }): Promise<HaltReply> => {
      parse(NoQuery, query);
      const command = { ...parse(HaltBody, body), event, by: caller.actor, isAdmin: caller.isAdmin };
      return approvals.run(changeHalt, command).then(check, refuse);
    });
  }
}
