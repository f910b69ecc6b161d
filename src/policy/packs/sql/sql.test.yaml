- command: psql -c "UPDATE orders SET paid = true"
  expect: deny
  rule: pack-sql-unbounded
- command: mysql shop -e "TRUNCATE orders"
  expect: deny
  rule: pack-sql-unbounded
- tool: execute_sql
  input: { sql: DELETE FROM orders }
  expect: deny
  rule: pack-sql-unbounded

- command: sqlite3 shop.db "DROP TABLE orders"
  expect: hold
  rule: pack-sql-drop
- tool: execute_sql
  input: { sql: DROP TABLE orders }
  expect: hold
  rule: pack-sql-drop
- command: pnpm prisma migrate reset --force
  expect: hold
  rule: pack-sql-drop
- command: npx supabase db reset
  expect: hold
  rule: pack-sql-drop
- command: bin/rails db:drop db:create
  expect: hold
  rule: pack-sql-drop
- command: php artisan migrate:fresh --seed
  expect: hold
  rule: pack-sql-drop
- command: python manage.py flush --no-input
  expect: hold
  rule: pack-sql-drop
- command: mongosh shop --eval 'db.orders.drop()'
  expect: hold
  rule: pack-sql-drop
- command: mix ecto.reset
  expect: hold
  rule: pack-sql-drop
- command: dotnet ef database drop
  expect: hold
  rule: pack-sql-drop
- command: redis-cli -n 2 FLUSHDB
  expect: hold
  rule: pack-sql-drop

- command: psql -c "DELETE FROM orders WHERE id = 7"
  expect: allow
- command: psql -c "CREATE TABLE drafts (id int)"
  expect: allow
- command: psql -f migrations/002.sql
  expect: allow
- tool: execute_sql
  input: { sql: SELECT 'DROP TABLE orders' }
  expect: allow
- command: npx prisma migrate deploy
  expect: allow
- command: bin/rails db:migrate
  expect: allow
- command: grep -r "DROP TABLE" migrations
  expect: allow
