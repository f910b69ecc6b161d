import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { type Controls, undecidedHolds } from '../../core/holds/controls.js';
import type { LiveApprovalService } from '../../core/holds/approval-service.js';
import { parse, seq, text } from './input.js';
import { type Inbox, INBOX_SIZE } from './replies.js';

const InboxQuery = z.strictObject({ after: seq.optional(), id: text.optional() });

/** A hold that is among the oldest stays there until it is settled, so a reader that has had them up to `after` has it. */
export function inboxOf(controls: Controls, now: number, { after = 0, id }: z.output<typeof InboxQuery>): Inbox {
  const holds = undecidedHolds(controls, now).sort((a, b) => a.seq - b.seq);
  return {
    total: holds.length,
    oldest: holds.slice(0, INBOX_SIZE).map(({ seq, verdict }) => (seq > after ? { seq, verdict } : { seq })),
    named: holds.slice(INBOX_SIZE).find(({ verdict }) => verdict.hold_id === id)?.verdict,
    halts: controls.halts.toReversed(),
  };
}

/** Every open console asks this again and again, so its reply stays small however many calls wait. */
export function inboxRoute(api: FastifyInstance, approvals: LiveApprovalService): void {
  api.get('/inbox', async ({ query }): Promise<Inbox> => {
    const asked = parse(InboxQuery, query);
    await approvals.catchUp();
    return inboxOf(approvals.controls, Date.now(), asked);
  });
}
