import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { cli, jsonLines, scratch } from '../support/cli.js';

function inNewFolder() {
  const cwd = scratch();
  const run = (line) => cli(line.split(' '), { cwd });
  return { cwd, run, json: async (line) => jsonLines((await run(`${line} --json`)).stdout) };
}

it('says when a change begins a new journal, which a running proxy may not be reading', async () => {
  const { run } = inNewFolder();
  expect((await run('budgets set --daily 1')).stderr).toMatch(/^Began a new journal at .*bridge\.db/);
  expect((await run('budgets set --daily 2')).stderr).toBe('');
});

it('makes a key before the first start, shows it once, and never frees its name', async () => {
  const { cwd, run, json } = inNewFolder();
  const secret = (await run('keys create on-call --role approve')).stdout.trim();
  expect(secret).toMatch(/^bk_[\da-f]{64}$/);
  for (const file of readdirSync(join(cwd, '.intutic'))) {
    expect(readFileSync(join(cwd, '.intutic', file), 'latin1')).not.toContain(secret.slice(3));
  }

  expect((await run('keys revoke on-call')).code).toBe(0);
  expect(await run('keys create On-Call')).toMatchObject({ code: 1, stderr: expect.stringContaining('never used') });
  expect(await json('keys list')).toEqual([
    {
      name: 'on-call',
      role: 'approve',
      created_at: expect.any(String),
      created_by: expect.any(String),
      revoked_at: expect.any(String),
    },
  ]);
});

it('gives a name to only one of those who ask at once', async () => {
  const { run } = inNewFolder();
  const results = await Promise.all([1, 2, 3].map(() => run('keys create ci')));
  expect(results.map(({ code }) => code).sort()).toEqual([0, 1, 1]);
});

it('sets, lists and clears budgets and prices', async () => {
  const { run, json } = inNewFolder();
  expect(await json('keys create ci --workspace web --member builds --daily 5')).toEqual([
    { name: 'ci', role: 'proxy', workspace: 'web', member: 'builds', key: expect.stringMatching(/^vk_/) },
  ]);
  await run('budgets set --member builds --daily 7.50 --monthly $100');
  await run('budgets clear --member builds --daily');
  expect(await json('budgets list')).toMatchObject([
    { scope: 'key', key: 'ci', period: 'daily', left_usd: 5 },
    { scope: 'member', workspace: 'web', member: 'builds', period: 'monthly', left_usd: 100 },
  ]);
  expect((await run('budgets set --workspace wbe --daily 1')).stderr).toContain('No virtual key belongs');

  await run('prices set in-house --input 0.5 --output 2');
  expect(await json('prices list')).toEqual([{ model: 'in-house', input: 0.5, output: 2 }]);
  await run('prices clear in-house');
  expect(await json('prices list')).toEqual([]);
});

it.each([
  ['keys create operator', "token's name"],
  ['keys create аdmin', 'A-Z'],
  ['keys create ci --role read --daily 5', 'not for read keys'],
  ['keys create ci --agent ops --daily 5', 'not for agent keys'],
  ['keys list', 'no journal'],
  ['budgets set --daily 1,000', 'no commas'],
  ['budgets set --key ci --daily 1', 'No key has that name'],
  ['budgets set', '--daily, --monthly or both'],
])('refuses "%s" in one line', async (line, cause) => {
  const { code, stderr } = await inNewFolder().run(line);
  expect([code, stderr.trim().split('\n')]).toEqual([1, [expect.stringContaining(cause)]]);
});
