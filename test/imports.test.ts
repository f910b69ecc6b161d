import { spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { ROOT, scratch } from './support/cli.js';

/** A file, what it imports, and the rule that this breaks. */
const IMPORTS = [
  ['src/util/a.ts', '../policy/leaf.js', 'imports-point-down'],
  ['src/core/b.ts', '../adapters/one/leaf.js', 'imports-point-down'],
  ['operators/c.ts', '../streams/leaf.js', 'imports-point-down'],
  ['src/cli/d.ts', '../console/leaf.js', 'imports-point-down'],
  ['src/misc/e.ts', '../policy/leaf.js', 'every-folder-has-a-layer'],
  ['src/adapters/two/f.ts', '../one/leaf.js', 'adapters-are-apart'],
  ['src/core/g.ts', 'node:fs/promises', 'core-and-operators-do-no-io'],
  ['src/core/h.ts', '../journal/store/leaf.js', 'core-and-operators-do-no-io'],
  ['operators/i.ts', 'undici', 'core-and-operators-do-no-io'],
  ['operators/j.ts', 'got', 'core-and-operators-do-no-io'],
  ['src/tools/k.ts', '../../fixtures/leaf.js', 'only-demo-uses-fixtures'],
  ['src/sdk/l.ts', '../../streams/m.js', 'sdk-loads-no-service-store-or-cli'],
  ['src/policy/n.ts', './o.js', 'no-cycles'],
  ['src/policy/o.ts', './n.js'],
  ['streams/m.ts', '../src/journal/store/leaf.js'],
  ['src/adapters/one/p.ts', './leaf.js'],
  ['src/core/q.ts', 'node:crypto'],
];
const LEAVES = ['src/policy', 'src/adapters/one', 'src/console', 'src/journal/store', 'streams', 'fixtures'];

it('fails the import lint for each kind of wrong import, and for no other', () => {
  const cwd = scratch({
    'tsconfig.json': '{}',
    ...Object.fromEntries(LEAVES.map((folder) => [`${folder}/leaf.ts`, 'export {};'])),
    ...Object.fromEntries(IMPORTS.map(([file, imported]) => [file, `import '${imported}';`])),
  });
  symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
  const { status, stdout } = spawnSync(
    join(ROOT, 'node_modules/.bin/depcruise'),
    ['--config', join(ROOT, '.dependency-cruiser.cjs'), 'src', 'streams', 'operators', 'fixtures'],
    { cwd, encoding: 'utf8', env: { ...process.env, NO_COLOR: '1' } },
  );

  const found = [...stdout.matchAll(/error ([\w-]+): (\S+)/g)].map(([, rule, file]) => `${file} ${rule}`);
  const expected = IMPORTS.filter(([, , rule]) => rule).map(([file, , rule]) => `${file} ${rule}`);
  expect(found.sort()).toEqual(expected.sort());
  expect(status).toBeGreaterThan(0);
});
