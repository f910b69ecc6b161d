import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { sampleEvents } from '../../../fixtures/stores/events.js';
import { isFixed, mapText } from '../../../src/journal/erasure/fields.js';
import { cli, scratch } from '../../support/cli.js';
import { inProcess, verdict } from '../store/support.js';
import { by, day, filesHolding } from './support.js';

const NAME = 'zebulon';
const at = day(14);
const owner = { workspace: 'main', member: 'ana' };
const proxied = { source: 'proxy', trace_id: 'trace_1', ...owner, user: 'ana', groups: ['finance'] };
const held = { ...proxied, decision: 'hold', code: 'HELD', expires_at: '2099-01-01T00:00:00Z', repeatable: true };
const charges = [{ limit: 'refunds', per: 'abc', amount: '900' }];
const approver = { name: 'bo', via: 'key', member: 'bo', groups: ['finance'] };
const warning = { rule_id: 'careful', reason: 'Careful.' };

/** The optional fields that the samples lack. */
const MORE = [
  { event: 'key_created', at, by, name: 'bot', role: 'agent', key_hash: 'ab', ...owner, agent: 'a', servers: ['s'] },
  verdict({ ...held, session_id: 's2', hold_id: 'hold_2', traceparent: '00-1-2-01', warnings: [warning] }),
  verdict({ ...held, session_id: 's3', hold_id: 'hold_3' }),
  verdict({
    ...{ ...proxied, session_id: 's3', tool_call_id: 'call_2', hold_id: 'hold_3', settled_by: 'person', approver: by },
    repeat_of: { turn_id: 't1', source_event_id: 'm1', tool_call_id: 'call_1' },
  }),
  verdict({
    ...{ source: 'api', ...owner, user: 'ana', session_id: 's4', paired_with: 't1', approved_by: [approver] },
    paired_call: { source: 'proxy', session_id: 's3', turn_id: 't1', source_event_id: 'm1', tool_call_id: 'call_2' },
  }),
  ...['mcp', 'api', 'hook'].map((source) =>
    verdict({ source, ...owner, agent: 'a', session_id: `of-${source}`, charges }),
  ),
  {
    ...sampleEvents.find(({ event }) => event === 'trace'),
    ...{ ...owner, key: 'ci', session_id: 's2', run_id: 'run', traceparent: '00-1-2-01', actualModelRouted: 'other' },
    findings: [{ kind: 'filter', name: 'names' }],
  },
];

/** What `erase` says must stay: names that are in force, and the ids of TrueForge and providers. */
const ENDINGS = [
  { event: 'unhalt', at, by, agent: 'billing' },
  ...['auditor', 'bot'].map((name) => ({ event: 'key_revoked', at, by, name })),
];
const isTrueForges = (event, field) => field.endsWith('_id') && !['proxy', 'mcp', 'api', 'hook'].includes(event.source);
const mustStay = (event, field) =>
  ['input_hash', 'tool', 'server', 'model', 'targets', 'calls', 'subject', 'id', 'upstream'].includes(field) ||
  (isTrueForges(event, field) && field !== 'rule_id' && field !== 'run_id');

const planted = [...sampleEvents, ...MORE, ...ENDINGS].map((event) => ({
  ...mapText(event, (text, field) => (isFixed(field) || mustStay(event, field) ? text : `${text}-${NAME}`)),
  ...('input' in event && { input: { [NAME]: [NAME] } }),
}));

it.each([
  ['its entries', []],
  ['what is carried over from archived entries', ['archive', '--before', '2099-01-01']],
])('leaves no text, from any field of any event, in %s', async (_, archive) => {
  const [cwd, path] = [scratch(), join(scratch(), 'bridge.db')];
  const run = (...args) => cli(args, { cwd, env: { BRIDGE_STORE: path } });
  const write = `const store = await openJournal(path, { create: true });
    await store.append(${JSON.stringify(planted)}); await store.close();`;
  expect(await inProcess(path, write).exited).toBe(0);
  expect(await run('report', '--since', '2026-01-01')).toMatchObject({ code: 0 });
  if (archive.length > 0) expect(await run(...archive, 'old.jsonl')).toMatchObject({ code: 0, stderr: '' });
  expect(filesHolding(path, NAME)).not.toEqual([]);

  const { stdout, stderr } = await run('erase', '--text', NAME, '--reason', 'Asked.', '--yes', '--json');
  expect((await run('export')).stdout.match(new RegExp(`.{0,120}${NAME}.{0,40}`, 'g'))).toBeNull();
  expect([stderr, JSON.parse(stdout).left, filesHolding(path, NAME)]).toEqual(['', [], []]);
  expect(await run('verify')).toMatchObject({ code: 0 });
});
