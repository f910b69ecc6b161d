import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { journalPublicKey } from '../../src/journal/signing/public-keys.js';
import { openJournal } from '../../src/journal/store/open.js';
import { RULES, startOffice } from '../console/office.js';
import * as h from '../findings/history.js';
import { storeWith } from '../journal/store/support.js';
import { cli, eventually } from '../support/cli.js';

const reportOn = async (events, ...flags) => {
  const env = { BRIDGE_STORE: await storeWith(h.journal(events).map(({ event }) => event)) };
  return (await cli(['report', '--until', h.iso(h.HOUR), ...flags], { env })).stdout;
};

it('tells an auditor who approved what, of halts, keys and rules, under a checkpoint', async () => {
  const office = await startOffice();
  const [ana, bo] = [await office.keyOf('ana', 'finance'), await office.keyOf('bo', 'finance')];
  const { hold_id } = await office.decide('refund', { amount: 6000 }, { user: 'cy', source: 'mcp' });
  await office.api(`/holds/${hold_id}/approve`, { key: ana, json: {} });
  await office.api(`/holds/${hold_id}/approve`, { key: bo, json: { reason: '=HYPERLINK("x")' } });
  await eventually(async () => expect((await office.api('/holds')).body.data).toEqual([]));
  await office.api('/halt', { key: ana, json: { reason: 'Drill' } });
  await office.api('/unhalt', { key: ana, json: {} });
  await office.cli('keys', 'revoke', 'bo');
  writeFileSync(join(office.sops, 'publish.md'), RULES['publish.md'].replace('publish_site', 'publish_page'));
  const changes = async () => (await office.api('/report/audit?kind=rule_change')).body.data;
  await eventually(async () => expect((await changes())[0].detail).toContain('changed publish.md'));

  const period = ['--until', new Date().toISOString()];
  const { audit, audit_counts, checkpoint } = JSON.parse((await office.cli('report', '--json', ...period)).stdout);
  const of = (kind) => audit.filter((record) => record.kind === kind);
  const call = { subject: 'refund', detail: '{"amount":6000}', user: 'cy', source: 'mcp', hold_id };
  expect(of('approval')).toMatchObject([
    { action: 'Approved', by: [{ name: 'ana' }, { name: 'bo' }], ...call },
    { action: 'Approved in part', by: [{ name: 'ana' }], ...call },
  ]);
  expect(of('halt')).toMatchObject([
    { action: 'Lifted the halt on', subject: 'everything' },
    { action: 'Halted', by: [{ name: 'ana' }], reason: 'Drill' },
  ]);
  expect(of('key')[0]).toMatchObject({ action: 'Revoked the key', subject: 'bo' });
  for (const [kind, count] of Object.entries(audit_counts)) expect([kind, of(kind).length]).toEqual([kind, count]);
  expect([checkpoint.valid, checkpoint.entries >= audit[0].seq]).toEqual([true, true]);

  const { stdout: csv } = await office.cli('report', '--csv', ...period);
  expect(csv).toContain(`"'=HYPERLINK(""x"")"`);
  const env = { BRIDGE_URL: office.url(), BRIDGE_TOKEN: await office.newKey('auditor', '--role', 'read') };
  const undated = (text) => text.replace(/^"report",.*\n/m, '');
  expect(undated((await cli(['report', '--csv', ...period], { env })).stdout)).toBe(undated(csv));

  await office.stop();
  expect((await office.cli('report')).stdout).toMatch(
    /Approved refund: \{"amount":6000\}; by ana \(key ana\) and bo \(key bo\); for cy[^]*Signed checkpoint\nEntries 1 to/,
  );
});

it('says how a hold ended that had only some of its approvals', async () => {
  const office = await startOffice();
  const { hold_id } = await office.decide('refund', { amount: 6000 }, { user: 'cy' });
  await office.api(`/holds/${hold_id}/approve`, { key: await office.keyOf('ana', 'finance'), json: {} });
  const approvals = async () => (await office.api('/report/audit?kind=approval')).body.data;
  expect(await approvals()).toMatchObject([{ action: 'Approved in part', outcome: 'not settled yet' }]);
  await office.api('/halt', { json: { reason: 'Drill' } });
  await eventually(async () =>
    expect(await approvals()).toMatchObject([{ outcome: 'denied: Halted by operator: Drill' }]),
  );
});

it('records a signing key once, though two signers begin together', async () => {
  const store = await openJournal(await storeWith([]), { create: false });
  await Promise.all([1, 2].map(() => journalPublicKey(store, { publicKey: 'made-up' })));
  const { entries } = await store.page({ events: ['signing_key'] }, { limit: 5 });
  await store.close();
  expect(entries).toHaveLength(1);
});

it('lists as overrides only the calls that ran against the rules, and pages through a long trail', async () => {
  const by = { name: 'operator', via: 'token' };
  const events = [
    h.observed('ls'),
    h.observed('rm -rf /', { judged: h.refusal('no-rm') }),
    h.observed('rm -rf /tmp', { judged: h.refusal('no-rm'), paired_with: 'trace-1' }),
    { event: 'alert', type: 'VERDICT_OVERRIDDEN', session_id: 's1', subject: 'c', message: 'It ran.' },
    { event: 'alert', type: 'STALE_PAUSE', session_id: 's1', subject: 'd', message: 'Old.' },
    h.times(600, (n) => ({ event: 'key_revoked', name: `key-${n}`, by })),
  ];
  const { audit } = JSON.parse(await reportOn(events, '--json'));
  expect(audit.slice(0, 600).map(({ subject }) => subject)).toEqual(h.times(600, (n) => `key-${599 - n}`));
  expect(audit.slice(600)).toMatchObject([
    { action: 'Overrode a verdict', detail: 'It ran.' },
    { action: 'Ran against the rules', rule_id: 'no-rm', detail: '{"command":"rm -rf /"}' },
  ]);
  expect(await reportOn(events)).toContain('550 more rows are in --csv and --json.');
});

it('refuses a period that has been archived, and says when part of one has', async () => {
  const office = await startOffice();
  await office.decide('ping');
  const cut = new Date().toISOString();
  expect(await office.cli('archive', '--before', cut, 'old.jsonl')).toMatchObject({ code: 0 });
  await office.decide('ping');

  expect(await office.cli('report', '--until', cut)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('This period has been archived'),
  });
  expect((await office.api(`/report/export?until=${cut}`)).status).toBe(410);
  expect((await office.cli('report')).stdout).toContain('have been archived. The figures cover only what came after.');
});
