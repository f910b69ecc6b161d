import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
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
