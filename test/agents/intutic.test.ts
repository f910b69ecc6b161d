import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { inputHash } from '../../src/core/input/hash.js';
import { RULES } from '../support/daemon.js';
import { intuticClient } from './intutic-client.js';
import { makeKey, startBridge } from './support.js';

const sop = (rules) => `---\n${rules}\n---\n`;
const rules = {
  ...RULES,
  'interns.md': sop('title: BLOCK:^pay$:No.\nroles: intern'),
  'trial.md': sop('title: BLOCK:^ls$:No.\nmode: shadow'),
  'order.md': sop('requires_before: backup -> prune'),
};

describe("the routes of Intutic's clients", () => {
  let bridge;
  beforeAll(async () => void (bridge = await startBridge({ rules, outlivesTest: true })));
  afterAll(() => bridge.stop('SIGKILL'));

  const clientOf = (session, key = bridge.agentKey) => intuticClient({ url: bridge.url(), key }, session);

  it('serves only the rules that a client would apply just as the bridge does', async () => {
    expect((await clientOf('').request('sop/rules?workspaceId=ws_theirs&active=true')).rules).toEqual([
      { id: 'no-rm', action: 'block', toolPattern: '^shell$', argPattern: 'rm\\s+-rf', reason: expect.any(String) },
      { id: 'no-wipe', action: 'block', toolPattern: '^wipe_disk$', reason: 'Disks are wiped by people.' },
      { id: 'review-publish', action: 'require_approval', toolPattern: '^publish_site$', reason: expect.any(String) },
    ]);
  });

  it("records a block once, whether it was the client's or the hook gate's", async () => {
    const client = clientOf('blocks');
    await client.emit('tool_blocked', 'wipe_disk', {}, { reason: '[sop:no-wipe] Disks are wiped by people.' });
    const { allowed, reason, decisionId } = await client.hookGate('prune', {});
    for (const more of [{ gateDecisionId: decisionId }, {}])
      await client.emit('tool_blocked', 'prune', {}, { reason, ...more });
    expect([allowed, await bridge.codesIn('blocks')]).toEqual([false, ['SOP_RULE', 'SOP_RULE']]);
  });

  it('takes an allowed call for run once the client says so', async () => {
    const client = clientOf('order');
    await client.hookGate('backup', {});
    expect((await client.hookGate('prune', {})).allowed).toBe(false);
    await client.emit('tool_allowed', 'backup', {});
    expect((await client.hookGate('prune', {})).allowed).toBe(true);
  });

  it("shows a client's hold with its arguments, and lets the approved call pass once", async () => {
    const [client, stranger] = [
      clientOf('holds'),
      clientOf('holds', await makeKey(bridge.store, 'b', '--member', 'b')),
    ];
    const input = { site: 'docs', password: 'plum-482913' };
    const key = { toolNameNormalized: 'publish_site', targetHash: inputHash(input) };
    const record = { v: 1, holdId: 'hold_m5x2k1_9f3a7c21', reason: 'sop.review-publish', sessionId: 'holds', ...key };
    const status = async (by = client) => (await by.request(`decisions/${record.holdId}`)).status;
    const bypasses = async (by = client) => (await by.request('decisions/approved-bypasses')).bypasses;

    expect(await client.request('decisions', { holds: [record, {}] })).toMatchObject({ accepted: 1, dropped: 1 });
    await client.emit('tool_held', 'publish_site', input);
    const hold = await bridge.holdIn('holds');
    expect(hold).toMatchObject({ tool_call_id: record.holdId, input: { site: 'docs' } });
    expect([await status(), await bypasses()]).toEqual(['PENDING_REVIEW', []]);

    await bridge.settle(hold, 'approve');
    expect(await bypasses()).toMatchObject([{ workspaceId: 'ws_theirs', sopRuleId: record.reason, ...key }]);
    expect([await status(stranger), await bypasses(stranger)]).toEqual([undefined, []]);
    expect((await client.hookGate('publish_site', input)).allowed).toBe(true);
    expect([await status(), await bypasses()]).toEqual(['APPROVED', []]);
    expect(await client.hookGate('publish_site', input)).toMatchObject({ allowed: false, code: 'HELD' });
  });

  it('refuses a malformed request in the way that even a client that fails open obeys', async () => {
    expect(await clientOf('').request('hook-gate', { toolInput: {} })).toMatchObject({
      httpStatus: 400,
      allowed: false,
      code: 'INVALID_REQUEST',
      reason: expect.stringContaining('toolName'),
    });
    expect((await clientOf('').request('hook-events', { events: [{}] })).summary).toEqual({ total: 1, rejected: 1 });
    expect((await clientOf('', 'vk_wrong').hookGate('ls', {})).httpStatus).toBe(401);
  });
});
