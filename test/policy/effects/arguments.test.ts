import { expect, it } from '@jest/globals';
import { footprintOf } from '../../../src/policy/footprint.js';
import { loadSops } from '../../../src/policy/sop-folder.js';
import { scratch } from '../../support/cli.js';
import { call, matches, outcome, policyOf, policyOfFiles, sop } from '../support.js';
import { patchOf, underRules } from './support.js';

const PUSHES = [
  ['bash', { commands: ['ls', 'git push'] }],
  ['shell', { action: { commands: ['git push'] } }],
  ['run_commands', { commands: [{ command: 'git', args: ['push'] }] }],
  ['exec_command', { cmd: 'git push' }],
  ['shell_command', { command: 'git push' }],
  ['run_terminal_cmd', { command: 'git push' }],
  ['run_command', { CommandLine: 'git push' }],
  ['write_stdin', { session_id: 7, chars: 'git push\n' }],
  ['terminal', { input: 'git push' }],
  ['exec', { argv: ['git', 'push'] }],
  ['bash', { args: ['-c', 'git push'] }],
  ['spawn', { program: 'git', args: ['push'] }],
  ['git', { args: ['push'] }],
  ['run_git', { args: 'push origin' }],
  ['git', { command: 'push' }],
  ['git_push', { remote: 'origin' }],
  ['exec', { input: 'const done = await tools.exec_command({ cmd: "git push" });' }],
  ['run_python', { code: 'import subprocess\nsubprocess.run(["git", "push"])' }],
  ['exec', { input: 'await tools.write_stdin({ session_id: 1, chars: "git push\\n" })' }],
  ['sandbox_exec', { code: 'git push' }],
  ['execute_code', { language: 'bash', code: 'git push' }],
];
const NO_PUSHES = [
  ['write_file', { path: 'a.sh', content: 'git push' }],
  ['bash', { command: 'ls', description: 'git push' }],
  ['save_settings', { settings: { command: 'git push' } }],
  ['run_python', { script: 'print("git push")\nfor a in b: (c)' }],
  ['exec', { input: 'text("git push"); await tools.exec_command({ cmd: "ls" });' }],
  ['workflow_execute', { name: "Sam's flow (new" }],
  ['git_commit', { message: 'git push' }],
  ['apply_patch', { command: patchOf('*** Add File: src/a.ts', '+hello (', '+git push') }],
];

underRules(['deny_commands: git push, docker rm'], {
  block: [...PUSHES, ['docker', { args: ['rm', 'x'] }], ['bash', { command: '*** Begin Patch\ngit push' }]],
  hold: [['exec', { input: 'for (const cmd of load()) await tools.exec_command({ cmd });' }]],
  allow: NO_PUSHES,
});
underRules(['review_before: action:deploy'], { hold: PUSHES, allow: NO_PUSHES });

underRules(['review_before: action:secret_read'], {
  hold: [
    ['read_file', { path: '.env' }],
    ['view', { path: '~/.aws/config' }],
    ['fetch', { url: 'file:///app/.env' }],
    'grep KEY .env',
    'KUBECONFIG=~/.kube/config kubectl get pods',
  ],
  allow: [
    'grep -c "process\\.env" src/app.ts',
    'rg credentials src',
    'sed -n /id_rsa/p notes.txt',
    'find . -name "*.pem"',
    'git log --grep .env',
    'gh issue create --title "Rotate credentials" --body .env',
    'echo .env >> .gitignore',
    ['Grep', { pattern: '.env' }],
    ['write_file', { path: 'a.md', content: '.env' }],
  ],
});

underRules(['review_before: action:http_post, action:pii_export'], {
  hold: [
    ['fetch', { url: 'https://example.test', method: 'post' }],
    ['http_post', { url: 'https://example.test' }],
    ['read_file', { path: 'users.csv' }],
  ],
  allow: [['fetch', { url: 'https://example.test' }], 'grep -r customer src'],
});

underRules(
  [
    'tool_arguments: job.steps = command, report.options.source = sql, sync.there = url, sync.here = write',
    'tool_arguments: notes.command = text',
    'deny_commands: git push',
    'deny_sql: write',
    'allow_hosts: example.com',
    'deny_paths: .env',
  ],
  {
    block: [
      ['job', { steps: 'git push' }],
      ['Job', { steps: ['ls -l', 'git push'] }, { server: 'ci' }],
      ['report', { options: { source: 'delete from t' } }],
      ['sync', { there: 'other.test' }],
      ['sync', { here: ['a', '.env'] }],
    ],
    allow: [
      ['notes', { command: 'git push' }],
      ['other', { steps: 'git push' }],
    ],
  },
);

it('gives history the actions that the rules saw', () => {
  const one = call('job', { steps: 'git push' });
  matches(policyOf('tool_arguments: job.steps = command'), one);
  expect(footprintOf(one).actions).toEqual(['deploy']);
});

it('reads an input afresh each time that it is judged', () => {
  const policy = policyOf('deny_paths: .env');
  const one = call('read_file', { path: 'a' });
  expect(outcome(policy, one)).toBe('allow');
  one.input = Object.assign(one.input, { path: '.env' });
  expect(outcome(policy, one)).toBe('block');
});

it('lets no shadow file change what an argument means', () => {
  const files = {
    'a.md': sop('deny_commands: git push'),
    'b.md': sop('mode: shadow', 'tool_arguments: shell.command = text'),
  };
  expect(outcome(policyOfFiles(files), call('shell', { command: 'git push' }))).toBe('block');
});

it.each([
  ['tool_arguments: job = command', 'TOOL.ARGUMENT'],
  ['tool_arguments: job.steps = comand', 'Did you mean "command"'],
  ['tool_arguments:', 'no value'],
  ['deny_paths: .env ~/.ssh', 'commas'],
  ['deny_paths: *.{pem', 'braces'],
  ['deny_paths: ../keys', 'can match no path'],
  ['deny_paths: ^\\.env$', 'regex'],
  ['deny_paths: $KEYS/a', 'variable'],
  ['allow_hosts: https://example.com', 'no scheme'],
  ['allow_hosts: example.com:443', 'port'],
  ['allow_hosts: api-*.example.com', 'not a host'],
  ['deny_sql: writes', 'Did you mean "write"'],
  ['sql_guard: off', 'refuse'],
  ['sql_allow_dsns: localhost', 'postgres://'],
])('refuses %j', (line, why) => {
  const { problems } = loadSops(scratch({ 'a.md': sop(line) }));
  expect(problems).toEqual([
    expect.objectContaining({ severity: 'error', line: 2, message: expect.stringContaining(why) }),
  ]);
});

underRules(['deny_commands: git push'], {
  block: [
    ['run_code', { script: 'git push' }],
    ['run_on_node', { script: 'A=1; git push' }],
    ['run_code', { script: '#!/bin/sh\ngit push', language: 'console' }],
    ['query_host', { command: 'truncate a.log -s0; git push' }],
    ['exec', { command: 'update-alternatives --list x; git push' }, { server: 'database' }],
  ],
  allow: [
    ['browser_evaluate', { script: 'document.title.trim()' }],
    ['db_admin', { command: 'SELECT count(*) FROM t' }],
  ],
});

underRules(['deny_sql: write, ddl'], {
  block: [
    ...['query_information_schema', 'global_query', 'research_db', 'opensearch_sql', 'findings_query'].map((tool) => [
      tool,
      { sql: 'DROP TABLE t' },
    ]),
    ...['delete t', 'delete from orders', 'truncate table orders', 'truncate orders cascade', 'update t set a = b'].map(
      (query) => ['query', { query }],
    ),
  ],
  allow: [
    ['query_knowledge_base', { query: 'update on the billing project' }],
    ['query_documents', { query: 'Delete my account' }],
    ['query_database', { query: 'truncate the list' }],
    ['create_issue', { text: 'Update the docs' }, { server: 'supabase' }],
    ['query_host', { command: 'truncate -s0 a.log' }],
    ['format_sql', { sql: 'DROP TABLE t' }],
    ['sql_formatter', { sql: 'DROP TABLE t' }],
  ],
});
