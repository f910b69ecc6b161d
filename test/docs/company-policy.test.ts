import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { cli, ROOT, scratch } from '../support/cli.js';
import { COMPANY_POLICY } from './company-policy.js';

const policy = (command, files) => cli(['policy', command, '--strict', '.'], { cwd: scratch(files) });

it('loads with no warning and no regex, and passes examples that reach every rule', async () => {
  expect(await policy('check', COMPANY_POLICY)).toMatchObject({ code: 0, stdout: 'OK: 9 rules enforced.\n' });
  expect(await policy('test', COMPANY_POLICY)).toMatchObject({ code: 0, stdout: '20 examples passed, 0 failed.\n' });
  expect(Object.values(COMPANY_POLICY).join()).not.toMatch(/^title:|matches\(/m);
});

it('passes the example on the page about limits', async () => {
  const page = readFileSync(join(ROOT, 'docs/limits.md'), 'utf8');
  const block = (language) => page.split(`\`\`\`${language}\n`)[1].split('```')[0];
  const cwd = scratch({ 'a.md': block('md'), 'a.test.yaml': block('yaml') });
  expect(await cli(['policy', 'test', '.'], { cwd })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('1 example passed, 0 failed.'),
  });
});
