import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import type { ApprovalService } from '../../core/holds/approval-service.js';
import { isUndecided, openHold } from '../../core/holds/controls.js';
import { findHold, type HoldRecord, pageOfHolds, recordOf } from '../../core/holds/hold-record.js';
import type { Verdict } from '../../journal/events.js';
import type { Journal } from '../../journal/journal.js';
import { ApiError } from './api-error.js';
import { HoldsQuery } from './hold-routes.js';
import { type List, parse, text } from './input.js';

export function holdHistoryRoutes(api: FastifyInstance, approvals: ApprovalService, journal: Journal): void {
  api.get('/holds/history', async ({ query }): Promise<List<HoldRecord>> => {
    const { before, limit } = parse(HoldsQuery, query);
    await approvals.catchUp();
    const { controls } = approvals;
    const isPast = ({ hold_id }: Verdict): boolean => {
      const open = openHold(controls, hold_id);
      return !open || !isUndecided(open, Date.now());
    };
    const { holds, next } = await pageOfHolds(journal, { beforeSeq: before, limit }, isPast);
    const data: HoldRecord[] = [];
    for (const held of holds) data.push(await recordOf(journal, controls, held));
    return { data, next };
  });

  api.get('/holds/:id', async ({ params }): Promise<HoldRecord> => {
    const { id } = parse(z.object({ id: text }), params);
    await approvals.catchUp();
    const record = await findHold(journal, approvals.controls, id);
    if (!record) throw new ApiError(404, 'not_found', `The journal has no hold ${id}. It may have been archived.`);
    return record;
  });
}
