import { expect, it } from '@jest/globals';
import { governed } from '../support/world.js';

it('serves the page and all that it names, under a policy that allows nothing inline, outside or framing', async () => {
  const { daemon } = await governed('new-turn');
  const page = await daemon.get('/');
  const policy = page.headers.get('content-security-policy');
  expect(policy).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
  expect(policy).not.toMatch(/unsafe|\*|:/);

  const names = (await page.text()).match(/(?<=(src|href)=")[^"]+/g);
  const replies = await Promise.all(names.map((name) => daemon.get(`/${name}`)));
  expect(replies.map(({ status, headers }) => `${status} ${headers.get('content-type').split(';')[0]}`)).toEqual([
    '200 image/svg+xml',
    '200 text/css',
    '200 text/javascript',
  ]);
});
