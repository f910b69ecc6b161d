import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { build } from 'esbuild';
import { jsonLines, scratch } from '../support/cli.js';
import { controlPlane, node, project, sop } from './support.js';

const RULES = { '.intutic/sops/rules.md': sop('deny_tools: wipe') };
const IMPORT = "import { Gate, GateClient } from 'trueforge-bridge/gate';";
const host = (code, env?, files = RULES) => node(project({ ...files, 'host.js': IMPORT + code }), ['host.js'], env);

describe('the host process', () => {
  it('prints nothing and exits by itself', async () => {
    expect(await host("await new Gate().guard('wipe', {}).catch(() => {});")).toEqual({
      code: 0,
      stdout: '',
      stderr: '',
    });
  });

  it('sends its last events before a natural exit, from any number of gates', async () => {
    const { server } = await controlPlane();
    const code = "for (let n = 0; n < 12; n++) await new Gate().guard('wipe', {}).catch(() => {});";
    expect(await host(code, server.env)).toEqual({ code: 0, stdout: '', stderr: '' });
    expect(server.events).toHaveLength(12);
  });

  it.each(['flush', 'close'])('loses no record of a slow onVerdict when it exits right after %s', async (ending) => {
    const code = `
      const onVerdict = async ({ decision }) => {
        await new Promise((resolve) => setTimeout(resolve, 100));
        console.log(decision);
      };
      const gate = new Gate({ onVerdict });
      await gate.guard('list', {});
      await gate.guard('wipe', {}).catch(() => {});
      await gate.${ending}();
      process.exit(0);`;
    expect(await host(code)).toEqual({ code: 0, stdout: 'allow\ndeny\n', stderr: '' });
  });

  it('exits even if its events cannot be sent', async () => {
    const { server } = await controlPlane();
    server.fail('hook-events', '502');
    expect((await host("await new Gate().guard('wipe', {}).catch(() => {});", server.env)).code).toBe(0);
    expect(server.requests.map(({ route }) => route)).toContain('hook-events');
  });

  it('stays alive for a guard that waits for rules', async () => {
    const { server } = await controlPlane();
    server.fail('rules', '502', 2);
    const { code, stdout } = await host("await new Gate().guard('list', {}); console.log('ran');", server.env);
    expect([code, stdout]).toEqual([0, 'ran\n']);
  });

  it('hears the cause at the deadline, and then exits', async () => {
    const env = { INTUTIC_API_KEY: 'vk_1', INTUTIC_WORKSPACE_ID: 'ws_1' };
    const code = "await new Gate({ gateDeadlineMs: 1500 }).guard('list', {}).catch((e) => console.log(e.message));";
    expect(await host(code, env)).toMatchObject({ code: 0, stdout: expect.stringMatching(/BLOCKED: .*unreachable/) });
  });
});

describe('GateClient.fromEnv', () => {
  const PRINT =
    "const c = GateClient.fromEnv({ sessionId: 's' }); console.log(JSON.stringify([c.apiKey, c.workspaceId]));";
  const saved = (text) => ({ '.intutic/credentials.json': text });

  it.each([
    ['no file', {}, {}, ['', '']],
    ['the file', saved('\ufeff{"apiKey":"vk_f","workspaceId":"ws_f"}'), {}, ['vk_f', 'ws_f']],
    ['both', saved('{"apiKey":"vk_f","workspaceId":"ws_f"}'), { INTUTIC_API_KEY: 'vk_e' }, ['vk_e', 'ws_f']],
  ])('fills gaps from %s', async (_, files, env, expected) => {
    expect(JSON.parse((await host(PRINT, env, files)).stdout)).toEqual(expected);
  });

  it('names a damaged file without quoting it', async () => {
    const { code, stderr } = await host(PRINT, {}, saved('{"apiKey":vk_secret}'));
    expect([code, stderr]).toEqual([1, expect.stringContaining('credentials.json is not valid JSON')]);
    expect(stderr).not.toContain('vk_secret');
  });
});

describe('with local rules alone', () => {
  const NOTE_IMPORTS = `import { appendFileSync } from 'node:fs';
    export function resolve(name, context, next) {
      appendFileSync('imports', JSON.stringify([name, context.parentURL]) + '\\n');
      return next(name, context);
    }`;

  it.each(['gate', 'mastra', 'trueforge'])(
    'trueforge-bridge/%s loads no other package, and no HTTP client',
    async (subpath) => {
      const folder = project({
        ...RULES,
        'hooks.js': NOTE_IMPORTS,
        'host.js': `(await import('node:module')).register('./hooks.js', import.meta.url);
        await import('trueforge-bridge/${subpath}');
        const { Gate } = await import('trueforge-bridge/gate');
        await new Gate({ onVerdict() {} }).guard('wipe', {}).catch(() => {});`,
      });
      expect((await node(folder, ['host.js'])).code).toBe(0);
      const imports = jsonLines(readFileSync(join(folder, 'imports'), 'utf8')).map(([name]) => name);
      expect(imports).toContain('node:crypto');
      const others = imports.filter((name) => !isBuiltin(name) && !/^(trueforge-bridge\/|\.\/chunk-)/.test(name));
      expect([...others, ...imports.filter((name) => /^(node:)?http/.test(name))]).toEqual([]);
    },
  );
});

describe('in a bundle', () => {
  const HOST = `import { Gate } from 'trueforge-bridge/gate';
    import { guardTool } from 'trueforge-bridge/mastra';
    const gate = new Gate({ rules: ${JSON.stringify(sop('packs: git\ndeny_sql: unbounded\nhook_rule: {"id":"pay","tools":["pay"]}'))} });
    const calls = [
      ['shell', { command: 'ls' }],
      ['shell', { command: 'mkfs.ext4 /dev/sda1' }],
      ['shell', { command: 'git reset --hard' }],
      ['postgres_query', { sql: 'WITH gone AS (DELETE FROM users RETURNING 1) SELECT 1' }],
      ['postgres_query', { sql: 'WITH gone AS (DELETE FROM users WHERE id = 1 RETURNING 1) SELECT 1' }],
      ['pay', {}],
    ];
    const run = ([id, input]) => guardTool({ id, execute: () => 'ran' }, { gate }).execute(input);
    Promise.all(calls.map((call) => run(call).catch(({ reason }) => /sop:([^\\]]+)/.exec(reason)?.[1] ?? reason))).then(
      (results) => console.log(JSON.stringify(results)),
    );`;

  it.each([
    ['esm', 'host.mjs'],
    ['cjs', 'host.cjs'],
  ])('judges by rules given as text, the baseline, packs and SQL, as one %s file', async (format, name) => {
    const alone = scratch();
    const entryPoints = [join(project({ 'host.js': HOST }), 'host.js')];
    const { warnings } = await build({
      entryPoints,
      outfile: join(alone, name),
      bundle: true,
      platform: 'node',
      format,
    });
    const { stdout, stderr } = await node(alone, [name]);
    expect([warnings, stderr]).toEqual([[], '']);
    expect(JSON.parse(stdout)).toEqual([
      'ran',
      'baseline-wipe-disk',
      expect.stringContaining('pack-git'),
      'rules.deny_sql',
      'ran',
      'pay',
    ]);
  });
});
