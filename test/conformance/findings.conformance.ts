import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, it } from '@jest/globals';
import { cli, jsonLines, scratch } from '../support/cli.js';

// The logs that trueforge-logs.conformance.ts credits: ordinary work by real models.
const LOGS = resolve(process.env.SUITE_TARGET, 'trueforge-logs');

it.each(['Asmi611-forge-agent', 'SrikarNarra16-forge-agent'])('finds nothing in the logs of %s', async (project) => {
  const names = readdirSync(join(LOGS, project)).filter((name) => name.endsWith('.jsonl'));
  const { code, stdout } = await cli([
    'replay',
    ...names.map((name) => join(LOGS, project, name)),
    '--sops',
    scratch(),
    '--json',
  ]);
  const kinds = jsonLines(stdout).map(({ event }) => event);
  expect(code).toBe(0);
  expect(kinds).toContain('verdict');
  expect(kinds).not.toContain('finding');
});
