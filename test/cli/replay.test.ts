import { readdirSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { fixture, fixtureText, FORMS, framesOf, lines } from '../tools/recordings/forms.js';
import { cli, jsonLines, scratch } from '../support/cli.js';
import { message, request, wireCall } from '../support/wire.js';

const SOPS = scratch({
  'no-rm.md': '---\ntitle: BLOCK:^shell$ WHERE rm -rf:Delete by name.\n---\n',
  'restart.md': '---\ntitle: REQUIRE_APPROVAL:^shell$ WHERE systemctl:Ask first.\n---\n',
});

const replay = (args, options) => cli(['replay', ...args, '--sops', SOPS], options);

async function eventsOf(files, options) {
  const { code, stdout } = await replay([...files, '--json'], options);
  expect(code).toBe(0);
  return jsonLines(stdout);
}

const brief = ({ event, decision, server, tool, input }) => [decision ?? event, server, tool, input];
const shell = (decision, command) => [decision, 'ops', 'shell', { command }];

const PARALLEL = [
  shell('allow', 'ls /srv/logs'),
  ['allow', 'ops', 'read_file', { path: '/srv/logs/app.log' }],
  shell('deny', 'rm -rf /srv/logs'),
];
const CHAINED = [shell('allow', 'git pull'), shell('hold', 'systemctl restart app')];
const SUB_AGENTS = [shell('allow', 'docker image prune -f'), shell('allow', 'logrotate -f app.conf')];

it.each([
  [['parallel-calls.sse'], PARALLEL],
  [['parallel-calls.session-events.json'], PARALLEL],
  [['chained-pauses.sse', 'chained-pauses.turn2.sse', 'chained-pauses.turn3.sse'], CHAINED],
  [['chained-pauses.session-events.json'], CHAINED],
  [['sub-agents.sse'], SUB_AGENTS],
  [['sub-agents.turn-events.json'], SUB_AGENTS],
  [['same-id-in-one-message.sse'], [shell('deny', 'rm -rf /srv/data')]],
  [['malformed-arguments.sse'], [['deny', 'ops', 'shell', '{"command": "date']]],
  [['call-tool-wrapper.sse'], [['observed', null, 'list_tools', { mcp_server: 'ops' }], shell('allow', 'uptime')]],
  [
    ['alias.sse'],
    [
      ['allow', 'warehouse', 'shell', { command: 'hostname' }],
      ['allow', 'warehouse', 'rows.delete', { table: 'orders' }],
    ],
  ],
  [
    ['never-paused.sse'],
    [
      ['observed', 'ops', 'wipe_disk', { device: '/dev/sdb' }],
      ['observed', null, 'get_current_datetime', {}],
    ],
  ],
])('judges %j', async (names, expected) => {
  expect((await eventsOf(names.map(fixture))).map(brief)).toEqual(expected);
});

it('gives the same verdicts however a turn was saved', async () => {
  const forms = Object.keys(FORMS);
  const events = await eventsOf(forms, { cwd: scratch(FORMS) });
  for (const form of forms) {
    expect([form, events.filter(({ session_id }) => session_id === form).map(brief)]).toEqual([form, PARALLEL]);
  }
});

it('judges each of two files that were written with the same ids', async () => {
  const written = (command) =>
    [{ ...message('m1', []), tool_calls: [wireCall('c', JSON.stringify({ command }))] }, request('m1', ['c'])]
      .map((event) => `${JSON.stringify(event)}\n`)
      .join('');
  const cwd = scratch({ 'a.jsonl': written('ls'), 'b.jsonl': written('rm -rf /srv') });
  const events = await eventsOf(['a.jsonl', 'b.jsonl'], { cwd });
  expect(events.map(brief)).toEqual([shell('allow', 'ls'), shell('deny', 'rm -rf /srv')]);
});

it('judges a stream on stdin that reconnected and then stopped at the approval event', async () => {
  const frames = framesOf('parallel-calls.sse');
  const events = await eventsOf(['-'], { stdin: lines([...frames.slice(0, 6), ...frames.slice(0, -1)]) });
  expect(events.map(brief)).toEqual(PARALLEL);
  expect(events[2]).toMatchObject({
    event: 'verdict',
    session_id: 'stdin',
    turn_id: frames[0].turn_id,
    thread_id: 'main',
    tool_call_id: 'call_3',
    code: 'SOP_RULE',
    reason: expect.stringContaining('Delete by name.'),
    harnessType: 'trueforge-server',
  });
});

it('shows people each verdict, counts what it skipped, and writes no file', async () => {
  const cwd = scratch({ 'a.sse': `$ curl\n${fixtureText('parallel-calls.sse')}` });
  const { code, stdout, stderr } = await replay(['a.sse'], { cwd });
  expect(code).toBe(0);
  expect(stdout).toMatch(/DENY {3}a\.sse {2}ops\/shell {"command":"rm -rf \/srv\/logs"} .*Delete by name\./);
  expect(stdout).toContain('2 allowed, 1 denied');
  expect(stderr).toContain('a.sse: skipped 1 line');
  expect(readdirSync(cwd)).toEqual(['a.sse']);
});

it.each([
  ['broken.jsonl', /^broken\.jsonl:2: .*\n$/],
  ['empty.sse', /^empty\.sse holds no TrueForge events.*\n$/],
  ['absent.sse', /^Cannot read absent\.sse.*\n$/],
])('fails on %s with one message', async (file, message) => {
  const cwd = scratch({ 'broken.jsonl': '{"type":"turn.created"}\n{"type":"model.mess\n', 'empty.sse': '\n' });
  expect(await replay([file], { cwd })).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
});
