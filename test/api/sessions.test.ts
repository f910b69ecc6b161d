import { expect, it } from '@jest/globals';
import { startOffice } from '../console/office.js';
import { eventually } from '../support/cli.js';

async function everyPage(office, path) {
  const items = [];
  for (let before = ''; before !== undefined;) {
    const { data, next } = (await office.api(`${path}${before}`)).body;
    items.push(...data);
    before = next && `&before=${next}`;
  }
  return items;
}

it('pages and searches sessions, counts and searches verdicts, and tells what came of a hold', async () => {
  const office = await startOffice();
  const turns = ['a', 'b', 'a', 'c', 'd', 'b', 'e', 'a', 'f', 'c', 'c', 'c', 'g'];
  for (const [n, session_id] of turns.entries())
    await office.decide('ping', { n }, { session_id, user: n < 3 ? 'early' : 'late' });
  const ids = async (query) =>
    (await everyPage(office, `/sessions?${query}`)).map(({ session_id }) => session_id).join('');
  for (const limit of [1, 2, 3, 100]) expect(await ids(`limit=${limit}`)).toBe('gcfaebd');
  expect([await ids('limit=1&search=EARL'), await ids('search=ping')]).toEqual(['ab', '']);
  expect((await office.api('/session?id=nobody')).status).toBe(404);

  await office.decide('mcp__ops__shell', { command: 'echo "naïve" C:\\tmp 100% a\u202eb', id: 7 });
  const found = async (search) => (await office.api(`/log/count?${new URLSearchParams({ search })}`)).body.count;
  for (const text of ['ops/shell {"command"', 'mcp__ops__shell', '"NAÏVE"', 'C:\\tmp', '100%', 'a\\u202eb', '"id":7…'])
    expect([text, await found(text)]).toEqual([text, 1]);
  for (const text of ['thread', 'verdict', 'harness', 'ALLOWED']) expect([text, await found(text)]).toEqual([text, 0]);
  const { seq } = (await office.api('/log/count?user=late')).body;
  await office.decide('ping', {}, { user: 'late' });
  expect((await office.api(`/log/count?user=late&after=${seq}`)).body.count).toBe(1);

  const { hold_id } = await office.decide('publish_site', { site: 'docs' });
  const open = await office.decide('publish_site', { site: 'shop' });
  await office.api(`/holds/${hold_id}/deny`, { json: { reason: 'No' } });
  const record = {
    verdict: { hold_id },
    decision: { approved: false, reason: 'No' },
    outcome: { code: 'HOLD_DENIED' },
  };
  await eventually(async () => expect((await office.api(`/holds/${hold_id}`)).body).toMatchObject(record));
  expect(await everyPage(office, '/holds/history?limit=1')).toMatchObject([record]);
  expect((await office.api(`/holds/${open.hold_id}`)).body).not.toHaveProperty('decision');
  expect((await office.api('/holds/hold')).status).toBe(404);
});
