import type { AuditKind } from './kinds.js';
import type { AuditRecord } from './record.js';

const PAGE_SIZE = 250;

export interface AuditRequest {
  readonly kind?: AuditKind;
  readonly before?: number;
  readonly limit: number;
}

/** Newest first. It may be short, or empty, and still have a `next`. */
export interface AuditPage {
  readonly data: readonly AuditRecord[];
  readonly next?: number;
}

export type ReadAudit = (request: AuditRequest) => Promise<AuditPage>;

export async function* auditPages(
  read: ReadAudit,
  request: AuditRequest = { limit: PAGE_SIZE },
): AsyncGenerator<readonly AuditRecord[]> {
  let before: number | undefined;
  do {
    const page = await read({ ...request, before });
    yield page.data;
    before = page.next;
  } while (before !== undefined);
}

export async function newestRecords(read: ReadAudit, kind: AuditKind, most: number): Promise<AuditRecord[]> {
  const newest: AuditRecord[] = [];
  for await (const records of auditPages(read, { kind, limit: Math.min(most, PAGE_SIZE) })) {
    if (newest.push(...records) >= most) break;
  }
  return newest.slice(0, most);
}
