import { execFileSync } from 'node:child_process';
import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { Gate, GateClient } from '../../src/sdk/gate.js';
import { cli, scratch } from '../support/cli.js';

const MASTRA = { '@mastra/core': '^1.59.0' };
const TRUEFORGE = { '@truefoundry/trueforge-core': '0.1.4' };
const json = JSON.stringify;
const read = (cwd, name = '.env.intutic') => readFileSync(join(cwd, name), 'utf8');
const init = (cwd, args = [], env = {}) => cli(['init', ...args], { cwd, env });
const found = async (files) =>
  JSON.parse((await init(scratch(files), ['--json'])).stdout).found.map(({ harness, file }) => `${harness} ${file}`);

describe('init', () => {
  it('sets a project up, and changes nothing the second time', async () => {
    const cwd = scratch({ 'package.json': json({ dependencies: MASTRA }) });
    const { code, stdout } = await init(cwd);
    expect(code).toBe(0);
    expect(stdout).toContain('Found @mastra/core ^1.59.0 in package.json (dependencies).');
    expect(stdout).toContain("import { governAgent } from 'trueforge-bridge/mastra';");
    expect(stdout).toContain('bundler: { externals: false }');
    expect(stdout).toContain('Only "exec" reads it, and needs the model proxy running there.');
    expect(read(cwd).split('\n')).toEqual([
      expect.stringMatching(/^# .*proxy/),
      expect.stringMatching(/^# .*trueforge-bridge\/mastra/),
      'export ANTHROPIC_BASE_URL="http://localhost:4000"',
      'export OPENAI_BASE_URL="http://localhost:4000/v1"',
      'export INTUTIC_PROXY_URL="http://localhost:4000"',
      'export INTUTIC_SOP_COUNT=1',
      '',
    ]);
    expect(readdirSync(cwd).sort()).toEqual(['.env.intutic', '.gitignore', '.intutic', 'package.json']);
    const again = JSON.parse((await init(cwd, ['--json'])).stdout);
    expect(again).toMatchObject({ files: [{ change: 'unchanged' }, { change: 'unchanged' }], faults: [] });
  });

  it('writes a starter rule that holds a force push and lets a plain one pass', async () => {
    const cwd = scratch();
    expect((await init(cwd)).stdout).toContain('Found no harness');
    const gate = new Gate({ sopsDir: join(cwd, '.intutic/sops') }, new GateClient());
    await gate.guard('shell', { command: 'git push' });
    await expect(gate.guard('shell', { command: 'git push -f' })).rejects.toMatchObject({ code: 'HELD' });
    await gate.close();
  });

  it('turns the packs on', async () => {
    const cwd = scratch();
    await init(cwd);
    const gate = new Gate({ sopsDir: join(cwd, '.intutic/sops') }, new GateClient());
    await gate.guard('shell', { command: 'rm -rf dist' });
    await expect(gate.guard('shell', { command: 'git reset --hard' })).rejects.toMatchObject({ code: 'HELD' });
    await expect(gate.guard('read_file', { path: '.env' })).rejects.toMatchObject({ code: 'SOP_RULE' });
    await gate.close();
  });

  it.each([
    ['a list', { 'package.json': json({ workspaces: ['apps/*/', './lib', '!apps/old'] }) }],
    ["Yarn's nested list", { 'package.json': json({ workspaces: { packages: ['apps/**', 'lib', '!**/old'] } }) }],
    ["pnpm's file", { 'pnpm-workspace.yaml': "packages:\n  - 'apps/*'\n  - lib\n  - '!apps/old'\n" }],
  ])('looks in the workspaces of %s', async (_, root) => {
    const members = {
      'apps/a/package.json': `\ufeff${json({ devDependencies: MASTRA })}`,
      'apps/a/node_modules/x/package.json': json({ dependencies: TRUEFORGE }),
      'apps/old/package.json': json({ dependencies: MASTRA }),
      'lib/package.json': json({ peerDependencies: TRUEFORGE }),
    };
    expect(await found({ ...root, ...members })).toEqual(['mastra apps/a/package.json', 'trueforge lib/package.json']);
  });

  it('sees through an npm alias', async () => {
    expect(await found({ 'package.json': json({ dependencies: { core: 'npm:@mastra/core@1' } }) })).toHaveLength(1);
  });

  it.each(['{"name":', '[]', ''])('names a package.json that holds %j, and writes nothing', async (text) => {
    const cwd = scratch({ 'package.json': json({ workspaces: ['app'] }), 'app/package.json': text });
    const { code, stderr } = await init(cwd);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^\S*app\/package\.json does not parse: [^\n]*\n$/)]);
    expect(readdirSync(cwd).sort()).toEqual(['app', 'package.json']);
  });

  it('keeps what a person wrote', async () => {
    const mine = '# Mine\r\nINTUTIC_PROXY_URL=http://127.0.0.1:5000\r\nINTUTIC_SOP_COUNT="7" # stale\r\nMY_KEY=abc';
    const cwd = scratch({
      'shared.env': mine,
      '.gitignore': 'node_modules',
      '.intutic/sops/a.md': '---\ndeny_tools: a\n---\n',
      '.intutic/sops/b.md': '---\ndeny_tools: b\n---\n',
    });
    chmodSync(join(cwd, 'shared.env'), 0o600);
    symlinkSync('shared.env', join(cwd, '.env.intutic'));
    await init(cwd, [], { INTUTIC_PROXY_URL: 'http://127.0.0.1:6000' });
    expect(read(cwd).startsWith(`${mine.replace('"7"', '2')}\r\n`)).toBe(true);
    expect(read(cwd)).toContain('export OPENAI_BASE_URL="http://127.0.0.1:5000/v1"\r\n');
    expect(lstatSync(join(cwd, '.env.intutic')).isSymbolicLink()).toBe(true);
    expect(statSync(join(cwd, 'shared.env')).mode & 0o777).toBe(0o600);
    expect(read(cwd, '.gitignore')).toMatch(/^node_modules\n/);
    expect(readdirSync(join(cwd, '.intutic/sops'))).toEqual(['a.md', 'b.md']);
  });

  it('moves the URLs when asked, without a doubled /v1', async () => {
    const cwd = scratch();
    await init(cwd);
    await init(cwd, ['--proxy-url', 'http://127.0.0.1:5000/llm/v1/']);
    expect(read(cwd).match(/http:[^"]*/g)).toEqual(['', '/v1', ''].map((end) => `http://127.0.0.1:5000/llm${end}`));
  });

  it.each(['localhost:4000', 'http://user:secret@localhost', 'http://localhost/$(id)'])(
    'refuses the URL %s',
    async (url) => {
      const { code, stderr } = await init(scratch(), [], { INTUTIC_PROXY_URL: url });
      expect([code, stderr]).toEqual([1, expect.stringMatching(/^INTUTIC_PROXY_URL is not a base URL/)]);
      expect(stderr).not.toContain('secret');
    },
  );

  it('keeps the store and the token out of git, and the rules in', async () => {
    const cwd = scratch({ 'data/log[1].db': '', 'data/log[1].db-wal': '' });
    await init(cwd, [], { BRIDGE_STORE: 'data/log[1].db' });
    for (const name of ['bridge.db', 'bridge.db-wal', 'bridge.token']) writeFileSync(join(cwd, '.intutic', name), '');
    const git = (...args) => execFileSync('git', args, { cwd, encoding: 'utf8', stdio: 'pipe' });
    git('init');
    expect(git('ls-files', '--others', '--exclude-standard')).toBe('.gitignore\n.intutic/sops/starter.md\n');
  });
});
