import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { cli, ROOT } from '../support/cli.js';

it("prints the package's version", async () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  expect(await cli(['--version'])).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });
});

it('suggests the command that a misspelt one may mean', async () => {
  expect(await cli(['verfy'])).toMatchObject({ code: 1, stderr: expect.stringContaining('Did you mean verify?') });
});

it('lists the commands, and gives the whole help of one that is named', async () => {
  expect((await cli(['--help'])).stdout).toMatch(/^ {2}verify +Check that the journal has not been altered$/m);
  expect((await cli(['help', 'verify'])).stdout).toContain('--head <hash>');
});

it('can load every chunk of its bundle, even those that only a rare command needs', () => {
  const folder = join(ROOT, 'dist/src/chunks');
  const chunks = readdirSync(folder).filter((name) => /-\w{8}\.js$/.test(name));
  const program = `for (const name of ${JSON.stringify(chunks)}) await import('./' + name);`;
  const { status, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', program], { cwd: folder });
  expect(chunks).toContainEqual(expect.stringMatching(/^postgres-/));
  expect([status, String(stderr)]).toEqual([0, '']);
});
