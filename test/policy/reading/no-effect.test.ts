import { expect, it } from '@jest/globals';
import { loadSops } from '../../../src/policy/sop-folder.js';
import { scratch } from '../../support/cli.js';
import { sop } from '../support.js';

const problemsOf = (...lines) => loadSops(scratch({ 'rules.md': sop(...lines) })).problems;

it.each([
  ['deny_commands: $ git push --force', 'prompt'],
  ['deny_commands: git push [--force] origin', 'brackets'],
  ['deny_commands: git push --force.', 'punctuation'],
  ['deny_paths: Read(./.env)', 'Write only "./.env"'],
  ['deny_paths: “.env”', 'quotes'],
  ['deny_paths: `.env`', 'backticks'],
  ['deny_paths: .e\u200bnv', 'cannot be seen'],
  ['roles: support-*', 'glob'],
  ['when: tool != "a" && "delete" in effects.sql_kinds', 'never has "delete"'],
])('refuses %j, which would match nothing', (line, cause) => {
  expect(problemsOf('deny_tools: shell', line)).toMatchObject([
    { severity: 'error', message: expect.stringContaining(cause) },
  ]);
});

it.each([
  'deny_commands: git checkout -- .',
  'deny_paths: app/(admin)/keys, Ann’s notes',
  'when: tool != "a" && "ddl" in effects.sql_kinds',
])('takes %j', (line) => expect(problemsOf('deny_tools: shell', line)).toEqual([]));
