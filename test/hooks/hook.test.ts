import { readdirSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { cli, jsonLines, scratch } from '../support/cli.js';
import { startServe } from '../support/serve.js';
import { agentKeyOf, claude, codex, gemini, hook, reasonIn, running } from './support.js';

const RULES = '---\ndeny_commands: unlink\nreview_before: action:publish\nmax_calls: refund <= 2\n---\n';
const project = () => scratch({ '.intutic/sops/team.md': RULES, 'lib/a': '' });
const SILENT = { code: 0, stdout: '', stderr: '' };
const blockedFor = (cause) => ({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
const replyOf = async (...args) => JSON.parse((await hook(...args)).stdout);
const logOf = async (cwd) => jsonLines((await cli(['log', '--all', '--json'], { cwd })).stdout);

describe('with local rules', () => {
  it("grants nothing, blocks in each agent's own words, and keeps one store wherever it is started", async () => {
    const root = project();
    const cwd = join(root, 'lib');
    expect(await hook(claude(), { cwd })).toEqual(SILENT);
    const reason = expect.stringContaining('team.deny_commands');
    expect(await replyOf(codex(running('unlink a')), { cwd })).toEqual({
      hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: reason },
    });
    expect(await replyOf(gemini(running('unlink a')), { cwd })).toEqual({ decision: 'deny', reason });
    const verdicts = (await logOf(root)).filter(({ event }) => event === 'verdict');
    expect(verdicts.map(({ agent, source }) => `${agent} ${source}`)).toEqual(
      ['claude-code', 'codex', 'gemini-cli'].map((agent) => `${agent} hook`),
    );
    expect([readdirSync(cwd), (await cli(['verify'], { cwd: root })).code]).toEqual([['a'], 0]);
  });

  it('obeys a halt that is given in a subfolder, unless that folder has a journal of its own', async () => {
    const root = scratch({ '.intutic/sops/team.md': RULES, 'lib/a': '', 'app/.intutic/a': '' });
    const [lib, app] = [join(root, 'lib'), join(root, 'app')];
    expect(await hook(claude(), { cwd: root })).toEqual(SILENT);
    expect((await cli(['halt', '--reason', 'Lunch'], { cwd: lib })).code).toBe(0);
    expect(reasonIn(await replyOf(claude({ tool_use_id: 'call_2' }), { cwd: root }))).toContain('Lunch');
    expect([await logOf(lib), readdirSync(lib)]).toEqual([await logOf(root), ['a']]);
    expect((await cli(['log'], { cwd: app })).stderr).toContain(join('app', '.intutic', 'bridge.db'));
  });

  it('has Claude Code ask about a held call, each time anew, and records the yes that let it run', async () => {
    const cwd = project();
    for (const tool_use_id of ['declined', 'accepted']) {
      const { hookSpecificOutput } = await replyOf(claude(running('npm publish', { tool_use_id })), { cwd });
      expect(hookSpecificOutput.permissionDecision).toBe('ask');
    }
    const after = { hook_event_name: 'PostToolUse', tool_use_id: 'accepted', tool_response: {} };
    expect(await hook(claude(running('npm publish', after)), { cwd })).toEqual(SILENT);
    expect((await logOf(cwd)).filter(({ tool_call_id }) => tool_call_id)).toMatchObject([
      { tool_call_id: 'declined', code: 'HELD' },
      { tool_call_id: 'declined', code: 'HOLD_ABANDONED' },
      { tool_call_id: 'accepted', code: 'HELD' },
      { tool_call_id: 'accepted', code: 'HOLD_APPROVED', approver: { via: 'keyboard' } },
      { tool_call_id: 'accepted', event: 'finished', ok: true },
    ]);
  });

  it('blocks every call once its rule files have gone, until a file says that there are none', async () => {
    const cwd = project();
    const sops = join(cwd, '.intutic/sops');
    expect(await hook(claude(), { cwd })).toEqual(SILENT);
    renameSync(join(sops, 'team.md'), join(cwd, 'team.md'));
    writeFileSync(join(sops, 'README.md'), 'Our rules.');
    expect(await hook(claude(), { cwd })).toEqual(blockedFor('judged by files such as team.md'));
    writeFileSync(join(sops, 'none.md'), '');
    expect(await hook(claude(), { cwd })).toEqual(SILENT);
  });

  it('denies a held call where nobody is at the keyboard', async () => {
    const env = { CLAUDE_CODE_SESSION_ATTENDED: '0' };
    const { hookSpecificOutput } = await replyOf(claude(running('npm publish')), { cwd: project(), env });
    expect(hookSpecificOutput).toMatchObject({ permissionDecision: 'deny' });
  });

  it.each(['approvers: release', 'approvals: 2'])(
    'asks nobody at the keyboard if a file with %s also holds the call',
    async (line) => {
      const strict = `---\nreview_before: action:publish\n${line}\n---\n`;
      const cwd = scratch({ '.intutic/sops/a.md': RULES, '.intutic/sops/b.md': strict });
      const { hookSpecificOutput } = await replyOf(claude(running('npm publish')), { cwd });
      expect(hookSpecificOutput).toMatchObject({ permissionDecision: 'deny' });
    },
  );

  it('holds an edit of the rules from a folder that an earlier command moved to', async () => {
    const root = project();
    const cwd = join(root, '.intutic/sops');
    const reply = await replyOf(claude(running('rm team.md', { cwd })), { cwd, env: { CLAUDE_PROJECT_DIR: root } });
    expect(reasonIn(reply)).toContain('changes the rules');
  });

  it('loads the parsers of SQL and of conditions when a call needs them', async () => {
    const cwd = scratch({ '.intutic/sops/a.md': '---\ndeny_sql: unbounded\nwhen: agent == "codex"\n---\n' });
    const deletion = running('psql -c "DELETE FROM orders"');
    expect(await hook(claude(deletion), { cwd })).toEqual(SILENT);
    expect(reasonIn(await replyOf(codex(deletion), { cwd }))).toContain('a.deny_sql');
  });

  it('keeps to a count when its calls come at once, on a store that is new', async () => {
    const cwd = project();
    const refund = (order) => codex({ tool_name: 'refund', tool_input: { order }, tool_use_id: `call_${order}` });
    const runs = await Promise.all([1, 2, 3, 4, 5].map((order) => hook(refund(order), { cwd })));
    expect(runs.map(({ code, stderr }) => [code, stderr])).toEqual(Array(5).fill([0, '']));
    expect(runs.filter(({ stdout }) => stdout === '')).toHaveLength(2);
  });

  it('stops every call once its store has been deleted', async () => {
    const cwd = project();
    await hook(claude(), { cwd });
    rmSync(join(cwd, '.intutic/bridge.db'));
    expect(reasonIn(await replyOf(claude({ tool_use_id: 'call_2' }), { cwd }))).toContain('lost entries');
  });
});

it.each([
  ['a malformed event', '{"tool_name":', {}, [], 'not valid JSON'],
  ['an unknown option', claude(), {}, ['--sop', 'x'], "Unknown option '--sop'"],
  ['no rules', claude(), { cwd: scratch() }, [], 'There is no .intutic/sops'],
  ['a broken rule', claude(), { cwd: scratch({ 'a.md': '---\nmax_calls: x\n---\n' }) }, ['--sops', '.'], 'a.md:2'],
  ['a store that does not open', claude(), { env: { BRIDGE_STORE: 'lib/a/bridge.db' } }, [], 'bridge.db'],
  ['a lost key', claude(), { env: { BRIDGE_URL: 'http://127.0.0.1:9' } }, ['--connected'], 'BRIDGE_AGENT_KEY must be'],
  ['a lost address', claude(), { env: { BRIDGE_AGENT_KEY: 'k' } }, [], 'BRIDGE_URL is not'],
])('blocks the call, and names the cause, for %s', async (_, event, options, args, cause) => {
  expect(await hook(event, { cwd: project(), ...options }, ...args)).toEqual(blockedFor(cause));
});

it.each(['alone', 'connected'])("reads a rule's paths from the top of the project, %s", async (mode) => {
  const rules = '---\nscope_paths: src\nscope_paths_mode: enforce\ndeny_paths: ops/keys\n---\n';
  const root = realpathSync(scratch({ '.intutic/sops/paths.md': rules, '.git/HEAD': '', 'ops/keys/a': '' }));
  const serve = mode === 'connected' && (await startServe(undefined, { sops: join(root, '.intutic/sops') }));
  const connection = serve && { BRIDGE_URL: serve.url(), BRIDGE_AGENT_KEY: await agentKeyOf(serve) };
  const env = { CLAUDE_PROJECT_DIR: root, ...connection };
  async function ruleFor(agent, folder, tool_name, tool_input) {
    const cwd = join(root, folder);
    return /sop:([\w.]+)/.exec((await hook(agent({ cwd, tool_name, tool_input }), { cwd, env })).stdout)?.[1];
  }
  const writing = (path) => ruleFor(claude, '.', 'Write', { file_path: `${root}${path}`, content: '' });

  expect([await writing('/src/a'), await writing('/src/../a'), await writing('src/a')]).toEqual([
    undefined,
    'paths.scope_paths',
    'paths.scope_paths',
  ]);
  expect(await ruleFor(claude, 'ops/keys', 'Grep', { pattern: 'key' })).toBe('paths.deny_paths');
  expect(await ruleFor(codex, 'ops', 'Bash', { command: 'cat keys/a' })).toBe('paths.deny_paths');
});

it('blocks for an unknown key or a service that is gone, but never hides the result of a call that has run', async () => {
  const serve = await startServe(undefined);
  const [BRIDGE_URL, BRIDGE_AGENT_KEY] = [serve.url(), await agentKeyOf(serve)];
  const env = { BRIDGE_URL, BRIDGE_AGENT_KEY };
  expect(await hook(gemini(), { env })).toEqual(SILENT);
  expect(await hook(gemini(), { env: { ...env, BRIDGE_AGENT_KEY: 'wrong' } })).toEqual(blockedFor('key is unknown'));

  const overHttp = await Promise.all([
    serve.api('/hook', { key: 'wrong', json: claude() }),
    serve.api('/hook', { key: BRIDGE_AGENT_KEY, json: claude({ tool_name: undefined }) }),
    serve.api('/hook', { key: BRIDGE_AGENT_KEY, json: claude(running('x'.repeat(1_000_000), { session_id: '\0' })) }),
  ]);
  expect(overHttp).toMatchObject(
    ['key is unknown', 'has no tool_name', 'NUL'].map((cause) => ({
      status: 200,
      body: {
        hookSpecificOutput: { permissionDecision: 'deny', permissionDecisionReason: expect.stringContaining(cause) },
      },
    })),
  );

  await serve.stop();
  expect(await hook(gemini(), { env })).toEqual(blockedFor(`Cannot reach the bridge at ${BRIDGE_URL}`));
  expect(await hook(gemini({ hook_event_name: 'AfterTool' }), { env })).toMatchObject({ code: 1, stdout: '' });
});
