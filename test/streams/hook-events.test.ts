import { join } from 'node:path';
import { afterEach, expect, it, jest } from '@jest/globals';
import { firstValueFrom, NEVER } from 'rxjs';
import { openJournal } from '../../src/journal/store/open.js';
import { flushHookEvents, reportHookEvents, sendNow } from '../../streams/hook-events.js';
import { eventually, scratch } from '../support/cli.js';
import { collect, connected, proposed } from '../support/gate.js';

const verdict = (fields = {}) => ({
  event: 'verdict',
  at: '2027-01-02T10:00:00.000Z',
  session_id: 's1',
  turn_id: 't1',
  server: 'ops',
  tool: 'shell',
  input: { command: 'rm' },
  harnessType: 'trueforge-server',
  decision: 'deny',
  code: 'SOP_RULE',
  rule_id: 'r',
  reason: 'No.',
  ...fields,
});
const allowed = (fields = {}) => verdict({ decision: 'allow', code: 'ALLOWED', rule_id: undefined, ...fields });
const blocks = (count, fields = {}) => Array.from({ length: count }, (_, n) => verdict({ reason: `${n}`, ...fields }));

let journal;
afterEach(() => journal?.close());

async function given(events, settings = {}) {
  journal = await openJournal(join(scratch(), 'bridge.db'), { create: true });
  await journal.append(events);
  return { ...(await connected(settings)), journal, everyMs: 10 };
}

it('reports blocks, holds, warnings and shadow matches, and no plain allow', async () => {
  const warnings = ['v', 'w'].map((rule_id) => ({ rule_id, reason: 'Mind.' }));
  const setup = await given([
    allowed(),
    verdict(),
    verdict({ decision: 'hold', code: 'HELD', warnings }),
    allowed({ warnings, settled_by: 'person' }),
    allowed({ shadow: [{ rule_id: 's', effect: 'block', reason: 'Soon.' }] }),
  ]);
  await flushHookEvents(setup);
  expect(setup.server.events.map(({ event, reason }) => `${event} ${reason}`)).toEqual([
    'tool_blocked [sop:r] No.',
    'tool_held [sop:r] No.',
    'tool_flagged [sop:v] Mind.; [sop:w] Mind.',
    'tool_would_block [sop:s] Soon.',
  ]);
  expect(setup.server.events[0]).toEqual({
    event: 'tool_blocked',
    eventId: expect.stringMatching(/^[0-9a-f]{32}$/),
    toolName: 'mcp__ops__shell',
    toolInput: { command: 'rm' },
    reason: '[sop:r] No.',
    workspaceId: 'ws_1',
    sessionId: 's1',
    harnessType: 'trueforge-server',
    gateSource: 'sdk',
    timestamp: '2027-01-02T10:00:00.000Z',
  });
});

it('files one incident for a block, and none for the calls that it or a new message cut short', async () => {
  const setup = await given([
    verdict(),
    verdict({ code: 'ASK_AGAIN' }),
    verdict({ code: 'HOLD_ABANDONED', settled_by: 'bridge' }),
  ]);
  await flushHookEvents(setup);
  expect(setup.server.events).toMatchObject([{ event: 'tool_blocked', reason: '[sop:r] No.' }]);
});

it('does not file again a block that the hook gate filed', async () => {
  const setup = await given([allowed()], { hookGate: () => ({ allowed: false }) });
  const { decisionId, incidentId } = await firstValueFrom(setup.controlPlane.hookGate(proposed({})));
  const refused = { code: 'HOOK_GATE', incident_id: incidentId };
  await journal.append([verdict({ ...refused, gate_decision_id: decisionId }), verdict(refused)]);
  await flushHookEvents(setup);
  expect([setup.server.events.length, setup.server.incidents.length]).toEqual([1, 1]);
});

it.each(['502', 'html', 'lost-reply', '429'])('loses and doubles nothing through a %s', async (fault) => {
  const setup = await given(blocks(3));
  setup.server.fail('hook-events', fault, 2);
  collect(reportHookEvents(setup));
  await eventually(async () => expect((await journal.loadSnapshot('cursor/hook-events'))?.seq).toBe(3));
  expect(setup.server.incidents).toHaveLength(3);
  expect(setup.problems).toHaveLength(fault === '429' ? 0 : 1);
});

it('carries on after a restart from the last batch that arrived', async () => {
  const setup = await given(blocks(2));
  await flushHookEvents(setup);
  await journal.append(blocks(3));
  setup.server.fail('hook-events', 'lost-reply', 1);
  await flushHookEvents(setup);
  await flushHookEvents(setup);
  await flushHookEvents(setup);
  expect(setup.server.requests.map(({ body }) => body.events.length)).toEqual([2, 3, 3]);
  expect(setup.server.incidents).toHaveLength(5);
});

it('keeps batches and fields within the limits', async () => {
  const long = {
    tool: 't'.repeat(200),
    session_id: 's'.repeat(200),
    reason: 'r'.repeat(900),
    input: { a: '日'.repeat(50_000) },
  };
  const setup = await given([...blocks(1100), ...blocks(60, long)]);
  await flushHookEvents(setup);
  expect([setup.server.events.length, setup.problems]).toEqual([1160, []]);
  const sizes = setup.server.requests.map(({ headers }) => Number(headers['content-length']));
  expect(Math.max(...sizes)).toBeLessThan(600_000);
  expect(sizes.length).toBeLessThan(8);
});

it('gives up only the event that is refused for good, and says so', async () => {
  const setup = await given(blocks(8));
  // The first event spoils batches of eight, four, two and one.
  setup.server.fail('hook-events', { status: 400 }, 4);
  await flushHookEvents(setup);
  expect(setup.server.events.map(({ reason }) => reason.at(-1)).join('')).toBe('1234567');
  expect(setup.problems).toMatchObject([{ message: expect.stringContaining('will not be sent again') }]);
});

it('reports events that were dropped under a 200', async () => {
  const setup = await given(blocks(2));
  setup.server.fail('hook-events', { status: 200, body: { ok: true, summary: { rejected: 1 } } });
  await flushHookEvents(setup);
  expect(setup.problems).toMatchObject([{ message: expect.stringContaining('dropped 1 of 2') }]);
});

it('reads no entry twice while it polls', async () => {
  const setup = await given([
    verdict(),
    { event: 'intent', at: verdict().at, session_id: 's1', turn_id: 't1', targets: [] },
  ]);
  const readsAfter = [];
  let polls = 0;
  const watched = {
    loadSnapshot: (name) => journal.loadSnapshot(name),
    saveSnapshot: (name, snapshot) => journal.saveSnapshot(name, snapshot),
    head: () => ((polls += 1), journal.head()),
    read: (filter) => (readsAfter.push(filter.afterSeq), journal.read(filter)),
  };
  collect(reportHookEvents({ ...setup, journal: watched }));
  await eventually(() => expect(polls).toBeGreaterThan(5));
  await journal.append([verdict()]);
  await eventually(() => expect(setup.server.events).toHaveLength(2));
  expect(readsAfter).toEqual([0, 2]);
});

it('gives up a last round after 3 s, so that a shutdown ends before Docker kills', () => {
  const problems = [];
  jest.useFakeTimers();
  const sent = sendNow(NEVER, (problem) => problems.push(problem.message));
  jest.advanceTimersByTime(3000);
  jest.useRealTimers();
  return sent.then(() => expect(problems).toEqual([expect.stringContaining('no time to send')]));
});
