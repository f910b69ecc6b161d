import { readFileSync } from 'node:fs';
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
  expect((await cli(['--help'])).stdout).toMatch(/^ {2}verify +Check the journal's hash chain$/m);
  expect((await cli(['help', 'verify'])).stdout).toContain('--head <hash>');
});
