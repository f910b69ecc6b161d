import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { cli, jsonLines, LOOPBACK_ENV, ROOT, scratch } from '../support/cli.js';
import { startServe } from '../support/serve.js';
import { agentKeyOf, claude, reasonIn, running } from './support.js';

const [CLAUDE, CODEX, GEMINI] = ['.claude/settings.json', '.codex/hooks.json', '.gemini/settings.json'];
const read = (cwd, name) => readFileSync(join(cwd, name), 'utf8');
const pretty = (value, indent = 2) => `${JSON.stringify(value, null, indent)}\n`;
const THEIRS = { matcher: 'Bash', hooks: [{ type: 'command', command: './lint.sh' }] };

describe('init', () => {
  it('adds the hook beside what is there, once, and takes it out again to the letter', async () => {
    const files = {
      [CLAUDE]: pretty({ model: 'small', hooks: { PreToolUse: [THEIRS] } }, '\t'),
      [GEMINI]: '{\r\n    // Ours.\r\n    "ui": {\r\n        "theme": "dark"\r\n    }\r\n}\r\n',
    };
    const cwd = scratch(files);
    const env = { HOME: scratch({ '.codex/config.toml': '' }) };
    const init = async (...args) => JSON.parse((await cli(['init', '--json', ...args], { cwd, env })).stdout);

    expect((await init()).agents).toEqual(['claude-code', 'codex', 'gemini-cli']);
    expect(JSON.parse(read(cwd, CLAUDE))).toMatchObject({ model: 'small', hooks: { PreToolUse: [THEIRS, {}] } });
    expect(Object.keys(JSON.parse(read(cwd, CODEX)).hooks)).toEqual(['PreToolUse', 'PostToolUse']);
    expect(read(cwd, GEMINI)).toMatch(/\/\/ Ours\.\r\n[^]*\r\n {8}"BeforeTool"/);
    expect(new Set((await init()).files.map(({ change }) => change))).toEqual(new Set(['unchanged']));

    await init('--remove-hooks');
    expect([read(cwd, CLAUDE), read(cwd, GEMINI), JSON.parse(read(cwd, CODEX))]).toEqual([...Object.values(files), {}]);
  });

  it('claims to have found an agent only if it did', async () => {
    const { stdout } = await cli(['init'], { cwd: scratch({ [CLAUDE]: '{}' }) });
    expect(stdout).toContain('Found Claude Code.');
    expect((await cli(['init', '--hooks', 'claude-code'])).stdout).not.toContain('Found');
  });

  it.each([
    ['a group', (ours) => `[${JSON.stringify(THEIRS)}, {"hooks": [${ours}]}]`],
    ['a handler', (ours) => `[{"matcher": "Bash", "hooks": [${JSON.stringify(THEIRS.hooks[0])}, ${ours}]}]`],
  ])('takes out %s that stands right before the end of its list', async (_, listWith) => {
    const list = listWith('{"type": "command", "command": "trueforge-bridge hook || exit 2"}');
    const cwd = scratch({ [CLAUDE]: `{\n  "hooks": {\n    "PreToolUse": ${list}\n  }\n}\n` });
    expect(await cli(['init', '--remove-hooks'], { cwd })).toMatchObject({ code: 0 });
    expect(JSON.parse(read(cwd, CLAUDE))).toEqual({ hooks: { PreToolUse: [THEIRS] } });
  });

  it.each([
    [CLAUDE, '{\n  "a": 1,\n}', 'line 3'],
    [CLAUDE, '{ /* Claude Code would ignore this file. */ }', 'invalid comment'],
    [CODEX, '{"hooks":{"PreToolUse":{}}}', '"PreToolUse" must be a list'],
    [CODEX, '{"hooks":{},"hooks":{}}', 'names a field twice'],
    [GEMINI, '[]', 'must hold an object'],
  ])('names a %s that holds %j, and writes nothing', async (name, text, cause) => {
    const cwd = scratch({ [name]: text });
    const { code, stderr } = await cli(['init'], { cwd });
    expect([code, read(cwd, name), existsSync(join(cwd, '.intutic'))]).toEqual([1, text, false]);
    expect(stderr).toMatch(new RegExp(`${name} does not parse: .*${cause}`));
  });

  it('writes a command that works from any folder of any checkout, and blocks once the package is gone', async () => {
    const cwd = join(scratch({ "a b's/.claude/settings.json": '\uFEFF' }), "a b's");
    mkdirSync(join(cwd, 'node_modules/.bin'), { recursive: true });
    symlinkSync(join(ROOT, 'dist/src/cli/main.js'), join(cwd, 'node_modules/.bin/trueforge-bridge'));
    await cli(['init'], { cwd });
    const { command } = JSON.parse(read(cwd, CLAUDE)).hooks.PreToolUse[0].hooks[0];
    const input = JSON.stringify(claude(running('git push --force')));
    const env = { ...LOOPBACK_ENV, CLAUDE_PROJECT_DIR: cwd };
    const run = () => spawnSync('sh', ['-c', command], { cwd: scratch(), env, input, encoding: 'utf8' });

    expect(command).not.toContain(cwd);
    expect(reasonIn(JSON.parse(run().stdout))).toContain('needs your approval');
    rmSync(join(cwd, 'node_modules'), { recursive: true });
    expect(run().status).toBe(2);
    expect((await cli(['doctor'], { cwd })).stdout).toContain('Its program is missing');
  });
});

describe('doctor, with no TrueForge', () => {
  async function doctor(cwd, env) {
    const { code, stdout } = await cli(['doctor', '--json'], { cwd, env });
    const checks = jsonLines(stdout).filter(({ event, status }) => event === 'check' && status !== 'skipped');
    return { code, checks: checks.map(({ name, status, detail }) => `${status} ${name}: ${detail}`).join('\n') };
  }

  it('fails where nothing is governed', async () => {
    expect(await doctor(scratch())).toEqual({ code: 1, checks: expect.stringContaining('nothing is governed') });
  });

  it('says which agent would skip its hook, and why', async () => {
    const [cwd, HOME] = [scratch(), scratch({ '.gemini/trustedFolders.json': '{}' })];
    await cli(['init', '--hooks', 'claude-code,gemini-cli'], { cwd, env: { HOME } });
    writeFileSync(join(cwd, '.claude/settings.local.json'), '{"disableAllHooks":true}');
    const { code, checks } = await doctor(cwd, { HOME });
    expect([code, checks]).toEqual([
      1,
      expect.stringMatching(/failed hook: Claude.*disableAllHooks.*\nfailed hook: Gem.*trust/),
    ]);

    rmSync(join(cwd, '.claude/settings.local.json'));
    writeFileSync(join(HOME, '.gemini/trustedFolders.json'), JSON.stringify({ [cwd]: 'TRUST_FOLDER' }));
    expect(await doctor(cwd, { HOME })).toEqual({ code: 0, checks: expect.stringMatching(/(\nok hook: .*){2}/) });
  });

  it.each([
    [CLAUDE, '"permissions":{"allow":"Bash"},', 'permissions.allow: .*expected array'],
    [CODEX, '"$schema":"hooks.schema.json",', 'Unrecognized key: "\\$schema"'],
  ])('fails for a %s with %s which its agent would ignore whole', async (name, extra, cause) => {
    const [cwd, HOME] = [scratch({ [name]: `{${extra}"hooks":{}}` }), scratch()];
    await cli(['init'], { cwd, env: { HOME } });
    expect((await doctor(cwd, { HOME })).checks).toMatch(new RegExp(`failed hook: .*whole file.*${cause}`));
  });

  it('fails for a byte order mark that an editor has added, until init takes it out', async () => {
    const cwd = scratch();
    await cli(['init', '--hooks', 'codex'], { cwd });
    const text = read(cwd, CODEX);
    writeFileSync(join(cwd, CODEX), `\uFEFF${text}`);
    expect((await doctor(cwd)).checks).toMatch(/failed hook: Codex.*byte order mark/);
    await cli(['init'], { cwd });
    expect(read(cwd, CODEX)).toBe(text);
  });

  it("tries a connected hook's key", async () => {
    const serve = await startServe(undefined);
    const [cwd, env] = [scratch(), { BRIDGE_URL: serve.url(), BRIDGE_AGENT_KEY: await agentKeyOf(serve) }];
    const { stdout } = await cli(['init', '--hooks', 'claude-code'], { cwd, env });
    expect(stdout).toContain('obeys the rules of the service');
    expect(await doctor(cwd, env)).toEqual({ code: 0, checks: expect.stringMatching(/^ok connection.*\nok hook/) });
    expect((await doctor(cwd, { ...env, BRIDGE_AGENT_KEY: 'wrong' })).checks).toMatch(/failed connection.*unknown/);
    expect((await doctor(cwd, {})).checks).toMatch(/failed hook.*BRIDGE_AGENT_KEY/);
  });
});
