import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { build } from 'esbuild';
import { eventually, LOOPBACK_ENV, ROOT, scratch } from '../support/cli.js';
import { ltsMajorOf, newestLtsNode, NODES } from '../support/nodes.js';

const run = promisify(execFile);
const INSTALL_MS = 900_000;

const pathWith = (node) => [dirname(node), process.env.PATH].join(delimiter);

function npm(node, args, cwd) {
  // What `npm run` sets would point an install back at this checkout.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(NODE_ENV|npm_config_local_prefix)$/.test(name));
  const env = { ...Object.fromEntries(inherited), PATH: pathWith(node), npm_config_prefer_offline: 'true' };
  return run('npm', args, { cwd, env, maxBuffer: 2 ** 24 });
}

async function tarball() {
  const folder = scratch();
  const { stdout } = await npm(
    process.execPath,
    ['pack', '--silent', '--ignore-scripts', '--pack-destination', folder],
    ROOT,
  );
  return join(folder, stdout.trim().split('\n').at(-1));
}

it('is given a long-term release that is newer than Node 20', () => {
  expect(ltsMajorOf(newestLtsNode())).toBeGreaterThanOrEqual(24);
});

// The git install builds what is committed, and does so under the newest Node.
describe.each([
  ['npm pack', tarball, NODES[0]],
  ['a git URL', () => `git+${pathToFileURL(ROOT).href}`, NODES.at(-1)],
])('installed from %s', (_, source, installer) => {
  let project;
  beforeAll(async () => {
    project = scratch({ 'package.json': '{"type":"module","private":true}' });
    await npm(installer, ['install', '--no-audit', '--no-fund', await source()], project);
  }, INSTALL_MS);

  it.each([
    'src/service/analysis/worker.js',
    'src/adapters/models/filters/worker.js',
    'src/service/integrity/scan-process.js',
    'src/chunks/program.js',
  ])('has all that %s imports', async (path) => {
    const entryPoints = [join(project, 'node_modules/trueforge-bridge/dist', path)];
    const { errors } = await build({
      entryPoints,
      bundle: true,
      write: false,
      format: 'esm',
      platform: 'node',
      external: ['libsql', 'libpg-query', 'pg'],
      logLevel: 'silent',
    });
    expect(errors).toEqual([]);
  });

  describe.each(NODES)('on %s', (node) => {
    const command = () => join(project, 'node_modules/.bin/trueforge-bridge');
    const options = () => ({ cwd: project, env: { ...LOOPBACK_ENV, HOME: project, PATH: pathWith(node) } });

    it('runs the demo', async () => {
      const { stdout, stderr } = await run(command(), ['demo'], options());
      expect(stdout.match(/^ {3}(BLOCK|HOLD) /gm)).toHaveLength(5);
      expect(stdout).toContain('The journal verifies');
      expect(stderr).toBe('');
    });

    it('serves the console and all that it loads', async () => {
      const demo = spawn(command(), ['demo', '--serve'], options());
      const exited = once(demo, 'exit');
      let output = '';
      demo.stdout.on('data', (text) => (output += text));
      try {
        const address = await eventually(() => /http:\/\/127\.0\.0\.1:\d+\/(?=#)/.exec(output)[0]);
        const page = await (await fetch(address)).text();
        const assets = [...page.matchAll(/(?:src|href)="([^"]+\.(?:js|css)[^"]*)"/g)].map(([, path]) => path);
        const replies = await Promise.all(assets.map((path) => fetch(new URL(path, address))));
        expect(replies.map(({ status }) => status)).toEqual([200, 200]);
      } finally {
        demo.kill('SIGINT');
        await exited;
      }
    });

    it('imports the three subpaths', async () => {
      const program = `
        import { Gate } from 'trueforge-bridge/gate';
        import { intuticApprovalResponder } from 'trueforge-bridge/trueforge';
        import { governAgent } from 'trueforge-bridge/mastra';
        console.log(typeof Gate, typeof intuticApprovalResponder, typeof governAgent);`;
      const { stdout } = await run(node, ['--input-type=module', '-e', program], options());
      expect(stdout).toBe('function function function\n');
    });
  });
});
