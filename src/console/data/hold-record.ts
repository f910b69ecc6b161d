import { useRef } from 'preact/hooks';
import type { HoldRecord } from '../../core/holds/hold-record.js';
import { get } from './api.js';
import { type Resource, useResource } from './hooks.js';

/** Follows a hold until it has ended. */
export function useHoldRecord(id: string): Resource<HoldRecord> {
  const last = useRef<HoldRecord>(undefined);
  const load = async (): Promise<HoldRecord> =>
    last.current?.outcome ? last.current : (last.current = await get<HoldRecord>(`holds/${encodeURIComponent(id)}`));
  return useResource(load, [], 1000);
}
