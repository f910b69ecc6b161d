import { join } from 'node:path';
import { afterEach, expect } from '@jest/globals';
import { controlsFold } from '../../src/core/holds/controls.js';
import { ApprovalService } from '../../src/core/holds/approval-service.js';
import { followFold } from '../../src/journal/fold.js';
import { Follower } from '../../src/journal/follower.js';
import { openJournal } from '../../src/journal/store/open.js';
import { iso } from '../../src/core/records.js';
import { eventually, scratch } from './cli.js';
import { held } from './steps.js';

export const publish = (site = 'docs') => ({ tool: 'publish_site', input: { site } });

export const ANA = { name: 'ana', via: 'key' };
export const BO = { name: 'bo', via: 'store' };

/** A hold that begins now. */
export const holdFor = (id, ms = 60_000, more = {}) =>
  held(id, { at: iso(Date.now()), expires_at: iso(Date.now() + ms), ...more });

/** Waits until the daemon has held this many of a session's calls, and gives their ids. */
export const holdIds = (daemon, session, count = 1) =>
  eventually(() => {
    const holds = daemon.verdicts().filter((each) => each.session_id === session.id && each.decision === 'hold');
    expect(holds).toHaveLength(count);
    return holds.map(({ hold_id }) => hold_id);
  });

/** Waits until the codes of a session's verdicts are these. */
export const logsCodes = (daemon, session, codes) =>
  eventually(() =>
    expect(daemon.verdicts().flatMap(({ session_id, code }) => (session_id === session.id ? code : []))).toEqual(codes),
  );

const stores = [];
afterEach(() => Promise.all(stores.splice(0).map((store) => store.close())));

/** A approvals on a connection of its own. It never polls, so it learns of others' entries only when it has to. */
export async function openApprovals(location = join(scratch(), 'bridge.db')) {
  const store = await openJournal(location, { create: true });
  stores.push(store);
  const follower = new Follower(store, (await store.head())?.seq ?? 0);
  store.commits.subscribe((entries) => follower.offer(entries));
  const approvals = ApprovalService.following(
    store,
    await followFold(store, follower, controlsFold),
    follower,
    store.commits,
  );
  const events = async () => {
    const all = [];
    for await (const { event } of store.read()) all.push(event);
    return all;
  };
  return { approvals, store, location, events };
}
