import { expect, it } from '@jest/globals';
import { call, outcome, policyOf, shell } from '../support.js';

const many = (count, item) => Array.from({ length: count }, (_, at) => item(at));

it.each([
  ['deny_paths: .env', shell(`cat ${many(6000, (at) => `f${at}`).join(' ')} .env`), 'hold'],
  ['deny_paths: .env', call('read_file', { path: `${'./'.repeat(1000)}.env` }), 'block'],
  ['deny_paths: .env', shell(`${'ls a;'.repeat(10_000)} cat .env`), 'block'],
  ['review_before: action:secret_read', shell(`cat ${many(6000, (at) => `f${at}`).join(' ')} .env`), 'hold'],
  ['allow_hosts: *.example.com', shell(`curl ${many(6000, (at) => `h${at}.example.com`).join(' ')} a.test`), 'hold'],
  ['deny_sql: ddl', call('execute_sql', { sql: `${'SELECT 1;'.repeat(7000)} DROP TABLE t` }), 'hold'],
  [
    'deny_sql: ddl',
    call('execute_sql', { sql: `INSERT INTO t VALUES ${'(1),'.repeat(50_000)}(1); DROP TABLE t` }),
    'block',
  ],
  ['deny_sql: ddl', shell(`psql <<EOF\n${'\n'.repeat(250_000)}DROP TABLE t\nEOF`), 'block'],
])('padding hides nothing from %s (%#)', (rule, one, expected) => {
  expect(outcome(policyOf(rule), one)).toBe(expected);
});
