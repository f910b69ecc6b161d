import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { validate } from 'dockerfile-utils';
import { oneByOne, shell, startSimulator } from '../../fixtures/simulator/index.js';
import { freePort } from '../../fixtures/free-port.js';
import { startUpstream } from '../../fixtures/upstreams/index.js';
import { eventually, jsonLines, LOOPBACK_ENV, ROOT, scratch } from '../support/cli.js';
import { buildImage, run } from './image.js';

const dockerfile = readFileSync(join(ROOT, 'Dockerfile'), 'utf8');

/** `.dockerignore` leaves out everything, and then names what to send. */
function buildContext() {
  const context = scratch();
  for (const [, name] of readFileSync(join(ROOT, '.dockerignore'), 'utf8').matchAll(/^!(.+)$/gm)) {
    cpSync(join(ROOT, name), join(context, name), { recursive: true });
  }
  return context;
}

it('passes the linter', () => {
  expect(validate(dockerfile)).toEqual([]);
});

describe('the image, built without Docker', () => {
  let image;
  beforeAll(async () => (image = await buildImage(dockerfile, buildContext())), 300_000);

  it('runs every adapter as a plain user, on every interface, with its store on the volume', () => {
    expect(image).toMatchObject({
      user: '1000:1000',
      command: ['serve'],
      ports: ['8795', '8796', '4000'],
      env: { BRIDGE_HOST: '0.0.0.0', BRIDGE_PORT: image.ports[0] },
    });
    expect(image.entrypoint[0]).toBe('node');
    expect(dirname(image.env.BRIDGE_STORE)).toBe(image.volume);
  });

  it('holds no source and no development package', () => {
    const unwanted = ['src', 'node_modules/typescript', 'node_modules/jest', 'node_modules/@mastra/core'];
    expect(unwanted.filter((path) => existsSync(join(image.cwd, path)))).toEqual([]);
  });

  it('is healthy only while it governs, records what it decides, and exits 0 on SIGTERM', async () => {
    const simulator = await startSimulator({ contract: 'new-turn' });
    await simulator.stop();
    const upstream = await startUpstream();
    const env = {
      ...image.env,
      ...LOOPBACK_ENV,
      BRIDGE_HOST: '127.0.0.1',
      BRIDGE_PORT: String(await freePort()),
      BRIDGE_GATEWAY_PORT: String(await freePort()),
      BRIDGE_PROXY_PORT: '0',
      ...upstream.env,
      TRUEFORGE_BASE_URL: simulator.url,
    };
    const options = { cwd: image.cwd, env };
    const checkHealth = () => run(image.healthCheck[0], image.healthCheck.slice(1), options);
    const sops = scratch({ 'no-rm.md': '---\ntitle: BLOCK:^shell$ WHERE rm -rf:No.\n---\n' });

    const [program, ...args] = [...image.entrypoint, ...image.command, '--sops', sops];
    const daemon = spawn(program, args, { ...options, stdio: ['ignore', 'ignore', 'inherit'] });
    const exited = once(daemon, 'exit');
    try {
      await eventually(() =>
        expect(checkHealth()).rejects.toMatchObject({ code: 1, stdout: expect.stringContaining('"ready":false') }),
      );
      await simulator.start();
      await eventually(checkHealth);
      const page = await fetch(`http://127.0.0.1:${env.BRIDGE_GATEWAY_PORT}/`);
      expect(await page.text()).toContain('TrueForge');
      const session = simulator.run(oneByOne(shell('df -h'), shell('rm -rf build')));
      await eventually(() => expect(session.status).toBe('done'));
      daemon.kill('SIGTERM');
      expect(await exited).toEqual([0, null]);
    } finally {
      daemon.kill('SIGKILL');
      await Promise.all([simulator.stop(), upstream.close()]);
    }

    const { stdout } = await run(image.onHost('/usr/local/bin/trueforge-bridge'), ['log', '--json'], options);
    expect(jsonLines(stdout).map(({ decision }) => decision)).toEqual(['allow', 'deny']);
  });
});
