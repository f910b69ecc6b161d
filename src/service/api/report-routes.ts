import { Readable } from 'node:stream';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { PeriodArchived, scopeOf } from '../../insights/report/archived.js';
import { AUDIT_KINDS } from '../../insights/report/audit/kinds.js';
import { auditPages } from '../../insights/report/audit/pages.js';
import { auditPage } from '../../insights/report/audit/trail.js';
import { reportCsv, reportJson } from '../../insights/report/export.js';
import { makeReport, type ReportSources, spendReport, toolsReport } from '../../insights/report/make-report.js';
import { DEFAULT_PERIOD_MS } from '../../insights/report/report.js';
import { ApiError } from './api-error.js';
import { paging, parse, period, periodIn, periodOf } from './input.js';

export const AuditQuery = z.strictObject({ ...paging, ...period, kind: z.enum(AUDIT_KINDS).optional() });
export const ExportQuery = z.strictObject({ ...period, format: z.enum(['json', 'csv']).default('json') });

const FORMATS = {
  json: { write: reportJson, type: 'application/json; charset=utf-8' },
  csv: { write: reportCsv, type: 'text/csv; charset=utf-8' },
};

const unlessArchived = <Reply>(work: Promise<Reply>): Promise<Reply> =>
  work.catch((error: unknown) => {
    throw error instanceof PeriodArchived ? new ApiError(410, 'archived', error.message) : error;
  });

export function reportRoutes(api: FastifyInstance, sources: ReportSources): void {
  const { store } = sources;
  const sums = { '/report': makeReport, '/report/spend': spendReport, '/report/tools': toolsReport };
  for (const [path, make] of Object.entries(sums)) {
    api.get(path, ({ query }) => unlessArchived<object>(make(sources, periodIn(query, DEFAULT_PERIOD_MS))));
  }

  api.get('/report/audit', async ({ query }) => {
    const { since, until, ...request } = parse(AuditQuery, query);
    const asked = periodOf({ since, until }, DEFAULT_PERIOD_MS);
    await unlessArchived(scopeOf(store, asked));
    return auditPage(store, asked, request);
  });

  api.get('/report/export', async ({ query }, reply) => {
    const { format, ...given } = parse(ExportQuery, query);
    const asked = periodOf(given, DEFAULT_PERIOD_MS);
    const report = await unlessArchived(makeReport(sources, asked));
    const { write, type } = FORMATS[format];
    const audit = auditPages((request) => auditPage(store, asked, request));
    return reply.type(type).send(Readable.from(write(report, audit), { objectMode: false }));
  });
}
