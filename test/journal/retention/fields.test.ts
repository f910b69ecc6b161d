import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { accountId } from '../../../src/insights/spend/accounts.js';
import { Eraser } from '../../../src/journal/erasure/eraser.js';
import { neverStoredPaths, readNeverStored, withPathsReplaced } from '../../../src/policy/never-store.js';
import { ROOT } from '../../support/cli.js';

it('carries every fold over an archive', () => {
  const read = (file) => readFileSync(join(ROOT, 'src', file), 'utf8');
  const sources = readdirSync(join(ROOT, 'src'), { recursive: true }).filter((file) => file.endsWith('.ts'));
  const folds = sources.flatMap((file) =>
    [...read(file).matchAll(/const (\w+): Fold<[^=]*= \{/g)].map(([, name]) => name),
  );
  expect(folds).toContain('controlsFold');
  // A fold that is not in SAVED_VIEWS would forget what archived entries told it.
  expect(folds.filter((name) => !read('service/saved-views.ts').includes(`  ${name},`))).toEqual([]);
});

it.each([
  ['Send.Body', { body: 'x', to: 'y' }, { body: '-', to: 'y' }],
  ['other.body', { body: 'x' }, { body: 'x' }],
  ['mcp__mail__send.*', { body: { a: 1 }, to: null }, { body: '-', to: '-' }],
  ['*.to.name', { to: [{ name: 'x', id: 1 }, 'plain'] }, { to: [{ name: '-', id: 1 }, 'plain'] }],
  ['*.to.name', { to: '{"name":"x"}' }, { to: '-' }],
  ['send.body', '{"body": "cut sho', '-'],
])('never_store: %s', (item, input, stored) => {
  const paths = neverStoredPaths([readNeverStored(item)], ['send', 'mcp__mail__send']);
  expect(withPathsReplaced(input, paths, () => '-')).toEqual(stored);
});

it.each(['body', 'send.', 'send_*.body', 'send.to[0]', 'send body'])('refuses never_store: %s', (item) => {
  expect(() => readNeverStored(item)).toThrow('TOOL.ARGUMENT');
});

const erasedIn = (state, selector, value) =>
  new Eraser({ selector, value }, { halted: new Set(), keyHashes: new Set(), budgeted: new Set() }).eraseInState(state);

it('erases text from any field of a carried view, and leaves its sums, hashes and tools', () => {
  const pins = { '["ops","a123"]': { tool: 'a123', pinned_at: '2026-11-14' } };
  const staying = { total: '1234.5', digest: 'abcdef0123456789', step: ['a123'], pins };
  const standIn = expect.stringMatching(/^\[ERASED-\w+]$/);
  expect(erasedIn({ ...staying, user: '123', novel: 'No. 123' }, 'text', '123')).toEqual({
    ...{ ...staying, user: standIn },
    novel: expect.stringMatching(/^No. \[ERASED-/),
  });
});

it("erases whose a session's calls were from a carried view", () => {
  const calls = ['s1', 's2'].map((session_id) => ({ session_id, user: 'ana' }));
  expect(erasedIn(calls, 'session', 's1')).toEqual([{ session_id: 's1', user: '[ERASED]' }, calls[1]]);
});

it("lifts no member's budget when the text is in its workspace's name", () => {
  const budgets = { [accountId({ scope: 'member', workspace: 'acme', member: 'ana' })]: { daily: 5 } };
  expect(erasedIn(budgets, 'text', 'acme')).toEqual(budgets);
  expect(Object.keys(erasedIn(budgets, 'text', 'ana'))).toEqual([expect.stringMatching(/^member \[ERASED.* acme$/)]);
});
