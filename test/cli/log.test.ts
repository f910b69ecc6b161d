import { readdirSync } from 'node:fs';
import { beforeAll, expect, it } from '@jest/globals';
import { openJournal } from '../../src/journal/store/open.js';
import { newPath, storeWith, verdict, verdicts } from '../journal/store/support.js';
import { cli, jsonLines, LOOPBACK_ENV, scratch } from '../support/cli.js';

const envelope = { at: '2026-11-14T09:00:01.000Z', session_id: 's1', turn_id: 't1' };
const allowed = verdict({ warnings: [{ rule_id: 'noisy', reason: 'Lists a lot.' }] });
const denied = verdict({
  at: '2026-11-15T09:00:00.000Z',
  decision: 'deny',
  rule_id: 'no-ls',
  reason: 'Not\n\u001b[2Jnow.',
});
const recent = verdict({
  at: new Date().toISOString(),
  session_id: 's2',
  server: null,
  tool: 'exec',
  input: 'x'.repeat(300),
});
const others = [
  { event: 'intent', ...envelope, targets: ['t1'] },
  { event: 'delivery', ...envelope, targets: ['t1'], outcome: 'accepted' },
  { event: 'finished', ...envelope, tool_call_id: 'call_1', ran: true, ok: true },
  { event: 'observed', source: 'watcher', ...envelope, server: 'ops', tool: 'wipe', input: {}, ok: false },
  { event: 'alert', ...envelope, type: 'STALE_PAUSE', message: 'A day old.' },
];

let store;
beforeAll(async () => (store = await storeWith([allowed, ...others, denied, recent])));
const log = (args, path = store) => cli(['log', ...args], { env: { BRIDGE_STORE: path } });

it.each([
  [[], [allowed, denied, recent]],
  [['--session', 's2'], [recent]],
  [['--tool', 'mcp__ops__shell', '--decision', 'deny'], [denied]],
  [['--since', '2026-11-14', '--until', '2026-11-14', '--session', 's1'], [allowed]],
  [['--since', '2h', '--until', '0s'], [recent]],
  [['--all'], [allowed, ...others, denied, recent]],
])('prints what matches %j, as it was recorded', async (args, expected) => {
  const { code, stdout } = await log([...args, '--json']);
  expect([code, jsonLines(stdout)]).toEqual([0, expected]);
});

it('gives people one safe line for each event', async () => {
  expect((await log(['--all'])).stdout.split('\n')).toEqual([
    '2026-11-14T09:00:00.000Z  ALLOW  s1  ops/shell {"command":"ls"}  warning: [noisy] Lists a lot.',
    '2026-11-14T09:00:01.000Z  intent  s1  answering t1',
    '2026-11-14T09:00:01.000Z  delivery  s1  answer to t1 accepted',
    '2026-11-14T09:00:01.000Z  finished  s1  call_1  ran',
    '2026-11-14T09:00:01.000Z  observed  s1  ops/wipe {}  failed',
    '2026-11-14T09:00:01.000Z  alert  s1  [STALE_PAUSE] A day old.',
    '2026-11-15T09:00:00.000Z  DENY   s1  ops/shell {"command":"ls"}  [no-ls] Not\\u000a\\u001b[2Jnow.',
    `${recent.at}  ALLOW  s2  exec "${'x'.repeat(199)}… (102 more characters)`,
    '',
  ]);
});

it('says so when nothing matches', async () => {
  expect(await log(['--decision', 'hold'])).toEqual({ code: 0, stdout: '', stderr: 'No verdicts match.\n' });
});

it('prints every verdict of a store that a daemon is using', async () => {
  const path = newPath();
  const journal = await openJournal(path, { create: true });
  await journal.lease('daemon');
  await journal.append(verdicts(1200));
  expect(jsonLines((await log(['--json'], path)).stdout)).toHaveLength(1200);
  await journal.close();
});

it('says that it does not read the service at BRIDGE_URL', async () => {
  const { code, stderr } = await cli(['log'], { env: { BRIDGE_URL: LOOPBACK_ENV.INTUTIC_CONTROL_PLANE_URL } });
  expect([code, stderr]).toEqual([1, expect.stringContaining('does not use BRIDGE_URL')]);
});

it.each([
  [['--since', '01/02/2026'], 'Give an ISO time'],
  [['--since', '1h', '--until', '2h'], '--since is later than --until'],
  [['--decision', 'block'], 'allow, deny, hold'],
  [[], 'There is no journal at'],
])('explains the mistake in %j, and makes no store', async (args, message) => {
  const cwd = scratch();
  expect(await cli(['log', ...args], { cwd })).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
  expect(readdirSync(cwd)).toEqual([]);
});
