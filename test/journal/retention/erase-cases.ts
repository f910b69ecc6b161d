import { expect, it } from '@jest/globals';
import { controlsFold } from '../../../src/core/holds/controls.js';
import { limitsFold } from '../../../src/core/limits/ledger.js';
import { loadSessionLog } from '../../../src/core/sessions/session-log.js';
import { caughtUpFindings } from '../../../src/insights/findings/store/catch-up.js';
import { ledgerFold } from '../../../src/insights/spend/ledger.js';
import { loadFold } from '../../../src/journal/fold.js';
import { rebuildViews, viewThatDiffers } from '../../../src/journal/rebuild.js';
import { newSigningKey, Signer } from '../../../src/journal/signing/signer.js';
import { SAVED_VIEWS } from '../../../src/service/saved-views.js';
import { collect, verdict } from '../store/support.js';
import { by, day, eraseBy, eventsIn, exported } from './support.js';

const SECRET = 'Ada Zébulon';
const HASH = 'ab'.repeat(32);
const call = (id, fields) =>
  verdict({ tool_call_id: id, input: { to: `Dear ${SECRET},` }, input_hash: HASH, ...fields });
const hold = {
  decision: 'hold',
  code: 'HELD',
  hold_id: 'hold_1',
  reason: 'Review.',
  expires_at: '2099-01-01T00:00:00Z',
};
const trace = (fields) => ({
  ...{ event: 'trace', at: day(14), traceId: 'trace_1', workspace: 'main', requestedModel: 'm', api: 'openai-chat' },
  ...{
    rawInputTokens: 1,
    outputTokens: 1,
    actualCostUsd: 3,
    attempts: 1,
    calls: { allowed: 0, refused: 0 },
    ...fields,
  },
});

export function eraseCases({ open, storeWith, runSql }) {
  it('erases each call that holds the text, keeps every hash, and leaves nothing to guess from', async () => {
    const loop = Array.from({ length: 8 }, (_, n) =>
      call(`c${n}`, { decision: 'deny', code: 'SOP_RULE', tool: SECRET }),
    );
    const other = verdict({ session_id: 's2', user: 'bo' });
    const store = await open(await storeWith([other, ...loop, call('c9', { user: 'ana', novel: 'A new field.' })]));
    await rebuildViews(store, SAVED_VIEWS);
    const incidents = async () => collect((await caughtUpFindings(store)).incidents());
    const [before, found] = [await collect(store.read()), await incidents()];
    expect(JSON.stringify(found)).toContain(SECRET);
    const salts = (await exported(store)).slice(2, 11).map((line) => JSON.parse(line).salt);

    expect(await eraseBy(store, 'text', 'ada zÉbulon'.normalize('NFD'))).toEqual({
      entries: 9,
      denied_holds: 0,
      left: [],
      wiped: true,
    });
    const after = await collect(store.read({ beforeSeq: 11 }));
    expect(after.map(({ hash }) => hash)).toEqual(before.map(({ hash }) => hash));
    expect(after[0].event).toEqual(other);
    const gone = { input: '[ERASED]', input_hash: '0'.repeat(64), user: '[ERASED]', novel: '[ERASED]', erased: true };
    expect(after[9].event).toEqual({ ...before[9].event, ...gone });
    expect(await eventsIn(store, { events: ['erasure'] })).toMatchObject([
      { by, reason: 'Asked.', selector: 'text', signature: expect.any(String) },
    ]);
    const all = JSON.stringify([await exported(store), await incidents()]);
    expect(['Zébulon', HASH, ...salts].filter((text) => all.includes(text))).toEqual([]);
    expect((await incidents()).map(({ incident_id }) => incident_id)).toEqual(
      found.map(({ incident_id }) => incident_id),
    );
    expect(await store.verify(before[5].hash)).toMatchObject({ ok: true, erased: 9 });
    expect(await viewThatDiffers(store, SAVED_VIEWS)).toBeUndefined();

    const copy = await open();
    await copy.import('backup', [await exported(store)]);
    expect(await copy.verify(before[5].hash)).toMatchObject({ ok: true, erased: 9 });
  });

  it('lets no other change pass for an erasure, nor be covered up by one', async () => {
    const path = await storeWith([
      verdict(),
      call('c1', { reason: 'aaa' }),
      verdict(),
      call('c2', { session_id: 's2' }),
    ]);
    const store = await open(path);
    await eraseBy(store, 'session', 's1');
    const sound = await exported(store);
    const swap = (from, to, seq) =>
      runSql(path, `update entries set body = replace(body, '${from}', '${to}') where seq = ${seq}`);

    await swap('c1', 'c7', 2);
    expect((await store.verify()).problem).toMatchObject({ kind: 'altered', seq: 2 });
    await swap('c7', 'c1', 2);
    await swap('Asked', 'Other', (await store.head()).seq);
    expect((await store.verify()).problem).toMatchObject({ kind: 'altered' });
    await swap('Other', 'Asked', (await store.head()).seq);
    await swap('c2', 'c8', 4);
    await eraseBy(store, 'session', 's2');
    expect((await store.verify()).problem).toMatchObject({ kind: 'altered', seq: 4 });

    const forged = sound.with(4, sound[4].replace('"decision"', '"erased":true,"decision"'));
    await expect((await open()).import('backup', [forged])).rejects.toThrow('entry 4 was altered');
    await expect(eraseBy(store, 'session', 's1', { signer: undefined })).rejects.toThrow('Set BRIDGE_SIGNING_KEY');
  });

  it('denies an open hold, even an approved one, and frees no room under a limit or a budget', async () => {
    const charges = [{ limit: 'refunds', per: 'abc', amount: '900' }];
    const proxied = { source: 'proxy', trace_id: 'trace_1', workspace: 'main', member: 'ana', user: 'ana' };
    const account = { scope: 'member', workspace: 'main', member: 'ana' };
    const store = await open(
      await storeWith([
        { event: 'budget_set', at: day(1), by, account, period: 'monthly', limit_usd: 5 },
        { event: 'halt', at: day(1), by, session_id: 's1', reason: 'Ana is away.' },
        call('c1', { ...proxied, charges }),
        trace({ member: 'ana', session_id: 's1' }),
        call('c2', { ...proxied, ...hold }),
        {
          event: 'hold_decision',
          at: day(14),
          by,
          session_id: 's1',
          hold_id: 'hold_1',
          input_hash: HASH,
          approved: true,
        },
      ]),
    );
    const counts = async () => [
      (await loadFold(store, limitsFold)).state.limits,
      (await loadFold(store, ledgerFold)).state,
      (await loadSessionLog(store, { ...proxied, sessionId: 's1' })).state.history.running[0],
    ];
    const before = await counts();

    expect(await eraseBy(store, 'user', 'ana')).toMatchObject({
      denied_holds: 1,
      left: [expect.stringContaining('a budget')],
    });
    expect(await counts()).toEqual(before);
    const { holds, closed, halts } = (await loadFold(store, controlsFold)).state;
    expect([holds, closed, halts]).toMatchObject([
      {},
      [{ decision: 'deny' }],
      [{ session_id: 's1', reason: '[ERASED]' }],
    ]);
    expect(JSON.stringify(await eventsIn(store, { events: ['verdict', 'hold_decision'] }))).not.toMatch(
      /"ana"|Zébulon|abab/,
    );
  });

  it("erases a user's name where it is whole, and no call of another who uses the same session id", async () => {
    const approver = { name: 'Ann', via: 'key' };
    const theirs = verdict({ source: 'proxy', member: 'anna', input: { to: 'ann' } });
    const store = await open(
      await storeWith([
        { event: 'key_created', at: day(1), by, name: 'Ann', role: 'approve', key_hash: HASH },
        { event: 'key_revoked', at: day(1), by, name: 'Ann' },
        verdict({ source: 'proxy', member: 'ann' }),
        theirs,
        verdict({ session_id: 's2', approver, reason: 'Approved by Ann.' }),
      ]),
    );
    await eraseBy(store, 'user', 'ann', { by: approver });
    // A second erasure takes the first one's record with it, under a new key.
    await eraseBy(store, 'text', 'Asked', { reason: 'Again.', signer: new Signer(newSigningKey()) });
    const [created, revoked, own, other, approved, ...rest] = await eventsIn(store);
    expect([created.name, approved.reason]).toEqual([revoked.name, `Approved by ${approved.approver.name}.`]);
    expect([other, approved.input]).toEqual([theirs, { command: 'ls' }]);
    expect(JSON.stringify([created, revoked, own, approved, rest])).not.toMatch(/\bann\b|asked/i);
    expect(await store.verify()).toMatchObject({ ok: true });
  });

  it('verifies when it is cut short, and is finished by running it again', async () => {
    const store = await open(await storeWith(Array.from({ length: 250 }, (_, n) => call(`c${n}`))));
    await rebuildViews(store, SAVED_VIEWS);
    const onProgress = (part) => {
      if (part === 'Erasing') throw new Error('Killed');
    };
    await expect(eraseBy(store, 'text', SECRET, { onProgress })).rejects.toThrow('Killed');
    expect([await store.verify(), await viewThatDiffers(store, SAVED_VIEWS)]).toMatchObject([
      { ok: true, erased: 100 },
      undefined,
    ]);
    expect(await eraseBy(store, 'text', SECRET)).toMatchObject({ entries: 150 });
    expect(await store.verify()).toMatchObject({ ok: true, erased: 250 });
  });
}
