import { expect, it } from '@jest/globals';
import { call, matches, outcome, policyOfFiles, shell, sop } from '../support.js';
import { underRules } from './support.js';

const sql = (text) => ['execute_sql', { sql: text }];

const READS = [
  'SELECT 1',
  "select * from log where note = 'DROP TABLE t; DELETE FROM t'",
  'SELECT 1 -- ; DROP TABLE t',
  'SELECT 1 --drop table t',
  '/* delete from t; */ SELECT 1',
  'SELECT $$; DROP TABLE t; $$',
  'SELECT "delete", t.update, a AS insert, replace(a, b, c) FROM t',
  'WITH a AS (SELECT 1) SELECT * FROM a',
  '(SELECT 1) UNION (SELECT 2)',
  'SELECT * FROM t FOR UPDATE',
  'BEGIN; SET search_path = app; SELECT 1; COMMIT;',
  'EXPLAIN DELETE FROM t',
  'EXPLAIN ANALYZE SELECT 1',
  'COPY t TO STDOUT',
  // MySQL
  'SELECT `update`, `a;b` FROM `t` LIMIT 5, 10',
  'SELECT \'it\\\'s\', "a\\"b" FROM t',
  "# don't delete from t\nSELECT 1",
  'SELECT count(*) INTO @n FROM t',
  "SELECT REPLACE(a, 'x', 'y'), TRUNCATE(b, 2), INSERT(c, 1, 2, 'd') FROM `t`",
  'SHOW CREATE TABLE t',
  'DESCRIBE t',
  'USE app; SHOW TABLES',
  // SQLite
  'PRAGMA table_info(t)',
  'EXPLAIN QUERY PLAN SELECT * FROM t',
  "SELECT [drop] FROM t WHERE a GLOB 'x*'",
  // BigQuery
  'SELECT * EXCEPT (a) REPLACE (b + 1 AS b) FROM `p-1.d.t` QUALIFY row_number() OVER (PARTITION BY c) = 1',
  'SELECT """a "; DROP TABLE t""", r\'\\d+\' FROM d.t',
  // Snowflake
  "SELECT v:a.b::string FROM t, LATERAL FLATTEN(input => v) // don't\nSAMPLE (10)",
  'SELECT TOP 5 * FROM t',
  'SELECT $1 FROM @stage',
];

const UNBOUNDED = [
  'DELETE FROM t',
  'delete from t -- where id = 1',
  "UPDATE t SET note = 'where id = 1'",
  'UPDATE t SET a = (SELECT b FROM u WHERE u.id = 1)',
  'UPDATE `t` SET a = (SELECT b FROM u WHERE u.id = 1)',
  'DELETE FROM t WHERE 1 = 1',
  'DELETE FROM `t` WHERE true',
  'DELETE FROM t WHERE 1',
  'DELETE FROM t WHERE id = 7 OR 1 = 1',
  'DELETE FROM t WHERE 1 = 1 AND true',
  'UPDATE `t` SET a = 1 WHERE id = 7 OR 1 = 1',
  'TRUNCATE t',
  'WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone WHERE id = 1',
  'WITH a AS (SELECT 1 FROM `u` WHERE b) DELETE FROM `t`',
  'EXPLAIN ANALYZE DELETE FROM t',
  'SELECT 1; DELETE FROM t',
  'SELECT 1 DELETE FROM t',
  'DELETE FROM t # WHERE id = 1',
  "SELECT 'a\\'; DELETE FROM t; -- '",
  "SELECT 'a\\''; DELETE FROM t; -- '",
  'SELECT 1; /*!50000 DELETE FROM t */',
  '/* /* */ DELETE FROM t; -- */',
];

const BOUNDED = [
  'DELETE FROM t WHERE id = 1',
  'DELETE FROM t WHERE 0',
  'DELETE FROM t WHERE 1 = 1 AND id = 7',
  'DELETE FROM `t` WHERE 1 = 1 AND (id = 7 OR true) AND a OR b',
  'UPDATE `t` SET a = 1 WHERE id IN (SELECT id FROM u)',
  'INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET a = 1',
  'INSERT INTO `t` VALUES (1) ON DUPLICATE KEY UPDATE a = 1',
  'INSERT OR REPLACE INTO t VALUES (1)',
  'REPLACE INTO t VALUES (1)',
  'MERGE INTO t USING u ON t.id = u.id WHEN MATCHED THEN DELETE',
  "COPY t FROM '/tmp/a'",
  "SELECT * FROM t INTO OUTFILE '/tmp/a'",
  'SELECT * INTO backup FROM t',
  'CREATE TABLE backup AS SELECT * FROM t',
  "SELECT setval('s', 1)",
];

const DDL = [
  'DROP/**/TABLE t',
  'drop table `t`',
  'ALTER TABLE t ADD a int',
  'CREATE TABLE t (a int REFERENCES u ON DELETE CASCADE)',
  'CREATE INDEX i ON t (a)',
  'GRANT DELETE ON t TO dev',
  'SET GLOBAL read_only = 0',
  'PRAGMA writable_schema = 1',
];

const UNKNOWN = [
  'CALL cleanup()',
  'DO $$ BEGIN DELETE FROM t; END $$',
  "EXECUTE IMMEDIATE 'DROP TABLE t'",
  'FROBNICATE t',
  "SELECT 'a",
  "SELECT dblink_exec('a', 'b')",
];

underRules(['deny_sql: write, ddl'], {
  block: [
    ...[...UNBOUNDED, ...BOUNDED, ...DDL].map(sql),
    ['query', { query: 'delete from t' }, { server: 'postgres' }],
    ['run', { statements: ['select 1', 'drop table t'] }],
    ['warehouse', { q: 'update t set a = 1' }],
    ['run_python', { code: 'cursor.execute("DELETE FROM t")' }],
    'psql -c "select 1" -c "drop table t"',
    'mysql -uroot -psecret -e"DELETE FROM t" app',
    'echo "drop table t" | sqlite3 a.db',
    'sqlite3 a.db "delete from t"',
    'docker exec db psql -U app <<EOF\nTRUNCATE t;\nEOF',
    'bq query --use_legacy_sql=false "DELETE FROM d.t WHERE a"',
    'npx wrangler d1 execute app --command "DELETE FROM t"',
    'dropdb app',
  ],
  hold: [
    ...UNKNOWN.map(sql),
    'psql -f a.sql',
    'mysql app < a.sql',
    'pg_restore -d app a.dump',
    'mysqlimport app t.txt',
    'cat a.sql | psql',
    'psql -c "$SQL"',
    'psql -c "\\i a.sql"',
  ],
  allow: [
    ...READS.map(sql),
    ['web_search', { query: 'DROP TABLE t' }],
    ['ask', { query: 'Update the docs and delete from the list what is old' }],
    ['run_query', { query: '{ user { id } }' }],
    ['write_file', { path: 'a.sql', content: 'DROP TABLE t;' }],
    'psql -c "\\dt"',
    'sqlite3 a.db .tables',
    'mysql -e "select * from t\\G"',
    'psql --version',
    'pg_restore --list a.dump',
    'grep -r "DROP TABLE t" .',
    'git commit -m "drop table t"',
    'cat > a.sql <<EOF\nDROP TABLE t;\nEOF',
  ],
});

underRules(['deny_sql: unbounded'], { block: UNBOUNDED.map(sql), allow: [...BOUNDED, ...DDL].map(sql) });
underRules(['deny_sql: write'], { block: [...UNBOUNDED, ...BOUNDED].map(sql), allow: DDL.map(sql) });
underRules(['review_before: action:db_write'], {
  hold: [...UNBOUNDED, ...BOUNDED, ...DDL, 'CALL cleanup()'].map(sql),
  allow: READS.map(sql),
});

underRules(
  ['sql_allow_dsns: postgresql://localhost/*, postgres://localhost:*, mysql://127.0.0.1/shop, sqlite:/tmp/*'],
  {
    block: [
      'psql -h db.prod -d app -c "DROP TABLE t"',
      'psql -c "TRUNCATE t"',
      'psql "$DATABASE_URL" -c "DELETE FROM t"',
      'psql "postgres://localhost/app?host=db.prod" -c "DROP TABLE t"',
      'psql -h localhost "host=db.prod dbname=app" -c "DROP TABLE t"',
      'psql postgres://localhost:pw@db.prod/app -c "DROP TABLE t"',
      'psql -h localhost app <<EOF\n\\c app dev db.prod\nDROP TABLE t;\nEOF',
      'psql -h localhost -c "select 1" app; psql -h db.prod -c "DROP TABLE t" app',
      'PGHOST=localhost psql -c "select 1"; psql -c "DROP TABLE t"',
      'mysql -h 127.0.0.1 -D live -e "DROP TABLE t"',
      'sqlite3 /tmp/../srv/a.db "DROP TABLE t"',
      'dropdb -h db.prod app',
      sql('DROP TABLE t'),
    ],
    hold: ['psql -h db.prod -f a.sql app'],
    allow: [
      'psql -h localhost -p 5432 -d app -c "DROP TABLE t"',
      'psql postgres://dev:pw@LOCALHOST/app -c "TRUNCATE t"',
      'psql "host=localhost dbname=app" -f a.sql',
      'PGHOST=localhost PGDATABASE=app psql -c "DROP TABLE t"',
      'mysql -h 127.0.0.1 shop -e "DELETE FROM t"',
      'sqlite3 /tmp/a.db "DROP TABLE t"',
      'dropdb -h localhost app',
      'psql -h db.prod -c "DELETE FROM t WHERE id = 1" app',
      ['execute_sql', { sql: 'DROP TABLE t', connection_string: 'postgres://localhost/app' }],
    ],
  },
);

underRules(['sql_guard: warn'], { warn: ['psql -c "DROP TABLE t"', 'psql -f a.sql'], allow: ['psql -c "select 1"'] });

it('adds up the databases that several files list', () => {
  const policy = policyOfFiles({ 'a.md': sop('sql_guard: refuse'), 'b.md': sop('sql_allow_dsns: sqlite:*') });
  expect(outcome(policy, shell('sqlite3 a.db "drop table t"'))).toBe('allow');
  expect(outcome(policy, shell('psql -c "drop table t"'))).toBe('block');
});

it('names the target without its password', () => {
  const policy = policyOfFiles({ 'a.md': sop('sql_guard: refuse') });
  const [match] = matches(policy, shell('psql postgres://dev:hunter2@db.prod/app -c "drop table t"'));
  expect(match?.reason).toContain('postgres://db.prod/app');
  expect(match?.reason).not.toContain('hunter2');
});

it('goes on reading SQL after a statement too deep for the parser', () => {
  const policy = policyOfFiles({ 'a.md': sop('deny_sql: write') });
  expect(outcome(policy, call('execute_sql', { sql: `UPDATE t SET a = 1${'+1'.repeat(4000)}` }))).toBe('block');
  expect(outcome(policy, call('execute_sql', { sql: 'COPY t TO STDOUT' }))).toBe('allow');
});

const deleting = (...conditions) =>
  conditions.flatMap((one) => ['t', '`t`'].map((name) => sql(`DELETE FROM ${name} WHERE ${one}`)));

underRules(['deny_sql: unbounded'], {
  block: [
    ...deleting('2>1', 'NOT false', '1 <> 0', 'id = 7 OR 1 + 1 = 2'),
    sql('DELETE FROM t WHERE NOT (id = 7 AND 1 = 0)'),
    sql('DELETE FROM t WHERE 1 IN (1, 2)'),
    ['explain_query', { sql: 'SELECT 1; DELETE FROM t' }],
    ['explain_query', { query: 'SELECT 1; DELETE FROM t' }],
  ],
  allow: [
    ...deleting('false', '1 = 0', 'NOT done', '2 > 1 AND id = 7', '2 > id'),
    ['explain_query', { sql: 'DELETE FROM t;' }],
    ['explain_query', { sql: "UPDATE t SET a = 'b; c'" }],
  ],
});

it.each([
  ['select 1; rm -rf /', 'block'],
  ['select 1; sudo rm -rf /', 'block'],
  ["select 'a; rm -rf /'; show tables", 'allow'],
])("judges %j in a database tool's command by the baseline", (command, expected) => {
  const policy = policyOfFiles({}, true);
  for (const tool of ['db', 'postgres']) expect(outcome(policy, call(tool, { command }))).toBe(expected);
});
