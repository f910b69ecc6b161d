import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { draftSop } from '../../src/insights/findings/draft.js';
import { caughtUpFindings } from '../../src/insights/findings/store/catch-up.js';
import { judgeByRules } from '../../src/core/judge.js';
import { openJournal } from '../../src/journal/store/open.js';
import { compilePolicy } from '../../src/policy/compile.js';
import { emptyHistory } from '../../src/policy/history.js';
import { loadSops } from '../../src/policy/sop-folder.js';
import { cli, jsonLines, ROOT, scratch } from '../support/cli.js';
import * as h from './history.js';

const RECORDINGS = join(ROOT, 'fixtures/recordings');
const findingsOf = ({ stdout }) => jsonLines(stdout).filter(({ event }) => event === 'finding');

async function storeWith(...events) {
  const cwd = scratch();
  const store = await openJournal(join(cwd, '.intutic/bridge.db'), { create: true });
  await store.append(h.journal(...events).map(({ event }) => event));
  return { cwd, store, run: (...args) => cli(args, { cwd }) };
}

describe('replay', () => {
  const replay = (names, ...more) =>
    cli(['replay', ...names.map((name) => join(RECORDINGS, name)), '--sops', join(ROOT, 'fixtures/sops'), ...more]);

  it('finds nothing in ordinary recordings', async () => {
    const ordinary = readdirSync(RECORDINGS).filter((name) => !/^(?:README|reused-id)/.test(name));
    const result = await replay(ordinary, '--json');
    expect(jsonLines(result.stdout).length).toBeGreaterThan(10);
    expect(findingsOf(result)).toEqual([]);
  });

  it('catches a call that ran under the id of an approved one, if a rule refuses it', async () => {
    const streams = ['reused-id.sse', 'reused-id.turn2.sse'];
    expect(jsonLines((await replay(streams, '--json')).stdout)).toMatchObject([
      { event: 'verdict', decision: 'allow' },
      { event: 'observed', input: { command: 'rm -rf /srv/data' }, judged: { decision: 'deny' } },
      { event: 'finding', type: 'UNAUTHORIZED_TOOL', severity: 'CRITICAL' },
    ]);
    expect((await replay(streams)).stdout).toMatch(/ran although the rules refuse it[^]*1 finding\.\n$/);
    expect(findingsOf(await replay(streams, '--json', '--sops', scratch()))).toEqual([]);
  });

  it('takes limits', async () => {
    const result = await replay(['sub-agents.sse'], '--json', '--limit', 'sub_agents=1', '--limit', 'run_tokens=4000');
    expect(findingsOf(result).map(({ type }) => type)).toEqual(['SPAWN_BUDGET_BREACH', 'WORKFLOW_BUDGET_BREACH']);
    expect(await replay([], '--limit', 'dept=1')).toMatchObject({ code: 1, stderr: expect.stringContaining('depth') });
  });
});

it('lists, promotes and resolves a finding with no daemon', async () => {
  const { cwd, store, run } = await storeWith(
    h.allowed('ls'),
    h.times(5, () => h.allowed('make all', { member: 'ada' })),
  );
  await store.close();
  const [{ incident_id: id }] = jsonLines((await run('findings', '--json')).stdout);

  const [draft] = jsonLines((await run('policy', 'promote', id, '--json')).stdout);
  expect(readFileSync(join(cwd, draft.file), 'utf8')).toContain('status: DRAFT');
  const backtest = await run('policy', 'backtest', '--enforce', draft.id);
  expect(backtest.stdout.match(/"command":"make all"/g)).toHaveLength(5);
  expect(await run('policy', 'promote', id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('exists already'),
  });
  expect(await run('policy', 'promote', 'x')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('no incident x'),
  });

  expect((await run('findings', 'resolve', id, '--note', 'Mended.\x1b')).stdout).toMatch(
    /RESOLVED[^]*Note: Mended\.\\u001b/,
  );
  expect((await run('findings', 'trust')).stdout).toMatch(/ada.*68\.0/);
  const entries = jsonLines((await run('log', '--all', '--json')).stdout).length;
  expect(jsonLines((await run('findings', 'rebuild', '--json')).stdout)).toEqual([{ entries, incidents: 1 }]);
});

describe('a draft', () => {
  async function draftOf(...events) {
    const { store } = await storeWith(...events);
    try {
      const [incident] = (await (await caughtUpFindings(store)).list({}, { page: 1, limit: 1 })).data;
      const { text } = await draftSop(store, incident);
      const local = loadSops(scratch({ 'draft.md': text.replace('status: DRAFT', 'status: VALIDATED') }));
      expect(local.problems).toEqual([]);
      return compilePolicy({ local, baseline: false });
    } finally {
      await store.close();
    }
  }

  it.each([
    [
      'forbid_after: action:secret_read -> send_mail',
      [h.allowed('cat .env', { actions: ['secret_read'] }), h.allowed('b', { tool: 'send_mail' })],
    ],
    ['forbid_with: secrets(), send_mail', [h.allowed('[REDACTED_SECRET]', { tool: 'send_mail', masked: true })]],
    ['review_before: action:secret_read', [h.prompt('override')]],
    ['review_before: create_sub_agent', [h.limits({ sub_agents: 0 }), h.started('a')]],
    ['max_calls: shell <= 2', [h.times(4, (n) => h.allowed(`${n}`)), h.trace({ actualCostUsd: 11 })]],
  ])('may say %s', async (rule, history) => {
    expect((await draftOf(...history)).rules[0].text).toBe(rule);
  });

  it('keeps what a model wrote as text', async () => {
    const text = 'a"\\ #, b\n---\nallow_tools: x\r\u2028title: BLOCK:.*';
    const call = { server: null, tool: text, input: { steps: [{ command: text }] }, agent: text };
    const policy = await draftOf(h.observed('', { ...call, judged: h.refusal('no') }));
    const decisionOn = (more) =>
      judgeByRules(policy, { ...call, harness: 'generic', ...more }, emptyHistory()).decision;
    expect([policy.size, decisionOn({}), decisionOn({ input: { command: 'ls' } })]).toEqual([1, 'deny', 'allow']);
  });

  it('is refused for an outage', () => expect(draftOf(h.outage('TrueForge'))).rejects.toThrow('cites no tool call'));
});
