import { afterEach, expect, it, jest } from '@jest/globals';
import { decideHold } from '../../src/core/holds/commands.js';
import { ControlPlane } from '../../src/integrations/intutic/client.js';
import { queueIdOf } from '../../src/integrations/intutic/review.js';
import { reviewQueue } from '../../streams/review-queue.js';
import { undiciJsonClient } from '../../src/util/http/undici-client.js';
import { eventually } from '../support/cli.js';
import { ANA, holdFor, openApprovals } from '../support/holds.js';
import { standIn } from '../support/world.js';

const running = [];
afterEach(() => running.splice(0).forEach((job) => job.unsubscribe()));

async function reviewing(settings) {
  const [intutic, { approvals, store }] = await Promise.all([standIn(settings), openApprovals()]);
  const controlPlane = new ControlPlane({
    client: undiciJsonClient(),
    baseUrl: intutic.url,
    apiKey: intutic.apiKey,
    workspaceId: 'ws_1',
  });
  const problems = [];
  const job = reviewQueue({
    approvals,
    controlPlane,
    everyMs: 5,
    onProblem: ({ message }) => problems.push(message),
  });
  running.push(job.subscribe());
  const asked = (route) => intutic.requests.filter((request) => request.route === route).length;
  return { intutic, controlPlane, approvals, store, problems, asked };
}

it('files a hold under its hold key, and takes no status but the two as a decision', async () => {
  const { intutic, approvals, store, asked } = await reviewing();
  const hold = holdFor('a', 60_000, { tool: 'Shell' });
  await store.append([hold]);
  await eventually(() => expect(intutic.queue).toHaveLength(1));
  expect(intutic.queue[0].hold).toMatchObject({
    reason: 'sop.ask',
    toolNameNormalized: 'mcp__ops__shell',
    targetHash: hold.input_hash,
    context: { input: { command: 'a' }, hold_id: hold.hold_id },
  });

  for (const status of [null, 'approved?']) {
    intutic.queue[0].status = status;
    const before = asked('review');
    await eventually(() => expect(asked('review')).toBeGreaterThan(before + 1));
  }
  expect(approvals.controls.holds[hold.hold_id].decision).toBeUndefined();
  intutic.queue[0].status = 'REJECTED';
  await eventually(() => expect(approvals.controls.holds[hold.hold_id].decision).toMatchObject({ approved: false }));
});

it.each(['lost-reply', '502'])('files a hold exactly once after a %s', async (fault) => {
  const { intutic, store, problems, asked } = await reviewing();
  intutic.fail('file-holds', fault, 1);
  await store.append([holdFor('a')]);
  await eventually(() => expect(asked('review')).toBeGreaterThan(3));
  expect([intutic.queue.length, problems.length]).toEqual([1, 1]);
});

it('says once that holds cannot be filed, however often it tries', async () => {
  const { intutic, store, problems, asked } = await reviewing();
  intutic.fail('file-holds', { status: 404 });
  await store.append([holdFor('a')]);
  await eventually(() => expect(asked('file-holds')).toBeGreaterThan(3));
  expect(problems).toHaveLength(1);
});

it('reports a dropped hold, and stops asking about one that was decided here', async () => {
  const { intutic, controlPlane, approvals, store, problems } = await reviewing();
  const hold = holdFor('a', 60_000, { input_hash: 'malformed' });
  await store.append([hold]);
  await eventually(() => expect(problems).toEqual([expect.stringContaining('dropped 1 of 1')]));
  await approvals.run(decideHold, { id: hold.hold_id, approved: true, by: ANA });
  expect(intutic.queue).toEqual([]);

  // Holds take turns, so the first would come up between the questions about a second.
  const review = jest.spyOn(controlPlane, 'review');
  const second = holdFor('b');
  await store.append([second]);
  await eventually(() => expect(review.mock.calls.length).toBeGreaterThan(3));
  expect(new Set(review.mock.calls.flat())).toEqual(new Set([queueIdOf(second)]));
  expect(intutic.queue).toHaveLength(1);
});

it('stays within the rate limit', async () => {
  const { intutic, store } = await reviewing({ rateLimit: { limit: 5 } });
  await store.append([holdFor('a'), holdFor('b')]);
  await eventually(() => expect(intutic.requests).toHaveLength(4));

  // A queue with no limit shows how many rounds there has been time for since.
  const unlimited = await reviewing();
  await unlimited.store.append([holdFor('a')]);
  await eventually(() => expect(unlimited.asked('review')).toBeGreaterThan(10));
  expect(intutic.requests).toHaveLength(4);
});
