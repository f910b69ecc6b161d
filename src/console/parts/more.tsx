import type { VNode } from 'preact';
import type { Paging } from '../data/paging.js';
import { Failure } from './states.js';

export function More<Item>({ of: { list, paused, loading, loadOlder, resume } }: { of: Paging<Item> }): VNode | null {
  if (!list.next && !paused) return null;
  return (
    <div class="more">
      {paused && (
        <span class="muted" role="status">
          Updates are paused.
        </span>
      )}
      {list.next && (
        <button type="button" disabled={loading.busy} onClick={loadOlder}>
          {loading.busy ? 'Loading…' : 'Show older'}
        </button>
      )}
      {paused && (
        <button type="button" onClick={resume}>
          Back to the newest
        </button>
      )}
      <Failure error={loading.error} />
    </div>
  );
}
