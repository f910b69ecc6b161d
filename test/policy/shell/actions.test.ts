import { expect, it } from '@jest/globals';
import { Effects } from '../../../src/policy/effects/effects.js';

const actions = (tool, input) => new Effects({ server: null, tool, input }).actions.join(' ');

it.each([
  ['npm test', 'run_tests'],
  ['kamal deploy', 'deploy'],
  ['cd app && npm --prefix web run test:unit', 'run_tests'],
  ['python3 -m pytest -q -m slow', 'run_tests'],
  ['npx vitest run', 'run_tests'],
  ['./gradlew clean test', 'run_tests'],
  ['pnpm --filter web test', 'run_tests'],
  ['git push && make test', 'run_tests deploy'],
  ['git -C /repo push', 'deploy'],
  ['kubectl --context=prod -n web apply -f a.yaml', 'deploy'],
  ['$KUBECTL apply -f a.yaml', 'deploy'],
  ['terraform -chdir=infra apply', 'deploy'],
  ['aws --profile a s3 sync . s3://b', 'deploy'],
  ['cargo +nightly publish', 'publish'],
  ['python -m twine upload dist/*', 'publish'],
  ['git tag -a v1 -m one', 'release'],
  ['npm version patch', 'release'],
  ['cat .env.local', 'secret_read'],
  ['wc < ~/.aws/config', 'secret_read'],
  ['curl -d @.env localhost', 'secret_read http_post'],
  ['cp users.csv /tmp', 'pii_export'],
  ['curl -sXPOST localhost', 'http_post'],
  ['curl --request=post localhost', 'http_post'],
  ['wget --post-data=a localhost', 'http_post'],
  ['psql -c "UPDATE users SET a = 1"', 'db_write'],
  ['echo "truncate logs" | mysql app', 'db_write destroy'],
  ['sqlite3 a.db <<EOF\ninsert into a values (1);\nEOF', 'db_write'],
  ['npx prisma migrate deploy', 'migrate'],
  ['python manage.py migrate', 'migrate'],
  ['NODE_ENV=production node seed.js', 'prod_write'],
  ['vercel --prod', 'deploy prod_write'],
  ['helm -n web uninstall app', 'destroy'],
  ['git push origin +main', 'deploy force_push'],
  ['git push --force-with-lease=main', 'deploy force_push'],
  ['stripe refunds create --charge ch_1', 'payment'],
  ['curl https://api.stripe.com/v1/charges -d amount=5', 'http_post payment'],
])('%j is %s', (command, expected) => expect(actions('shell', { command })).toBe(expected));

it.each([
  'echo "npm test"',
  'echo npm test # pytest',
  'cat jest.config.js',
  'npm install jest',
  'npm install -D test',
  'pytest --version',
  'f() { npm test; }',
  'true || npm test',
  'if false; then npm test; fi',
  'apt-get update && apt-get install -y curl',
  'truncate -s 0 app.log',
  'git commit -m "git push; delete from customers"',
  'git stash push',
  'git tag',
  'git tag -l "v*"',
  'kubectl rollout status deploy/web',
  'grep -r "insert into" src',
  'grep -r process.env src',
  'cat .env.example',
  'npm ci --production',
  'curl -D headers localhost',
  'curl https://api.stripe.com/v1/charges',
])('%j is no action', (command) => expect(actions('shell', { command })).toBe(''));

it('knows a shell tool by the end of its name', () => {
  const isShellTool = (tool) => actions(tool, { command: 'npm test' }) === 'run_tests';
  expect(['Bash', 'mcp__ops__run_command', 'db_execute'].map(isShellTool)).toEqual([true, true, true]);
  expect(['read_file', 'shell_history'].map(isShellTool)).toEqual([false, false]);
});

it('reads every string of a shell tool that has no command argument', () => {
  expect(actions('terminal', { steps: [{ line: 'git push' }] })).toBe('deploy');
  expect(actions('db_execute', { text: 'INSERT INTO a VALUES (1)' })).toBe('db_write');
});

it('lets no description pass for a test run', () => {
  expect(actions('bash', { command: 'ls', description: 'npm test' })).toBe('');
  expect(actions('bash', { input: 'ls', description: 'npm test' })).toBe('');
});

it('gives other tools every action but the one that lifts restrictions', () => {
  expect(actions('run', { command: 'npm test; git push; rm -rf /' })).toBe('deploy wipe_root');
});
