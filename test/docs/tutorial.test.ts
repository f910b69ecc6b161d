import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, it } from '@jest/globals';
import { oneByOne, shell, startSimulator } from '../../fixtures/simulator/index.js';
import { eventually, LOOPBACK_ENV, ROOT, scratch } from '../support/cli.js';

const PAGE_URL = 'http://localhost:8790';
const page = readFileSync(join(ROOT, 'docs/tutorial.md'), 'utf8');
const steps = [...page.matchAll(/```sh\n(.*?)```(?:\n\n```text\n(.*?)```)?/gs)].map(([, script, shown]) => ({
  script,
  shown,
}));

/** On the page, … stands for one word that differs from run to run. */
const asShown = (text) => new RegExp(`^${text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&').replaceAll('…', '\\S+')}$`);

it('takes a newcomer from an empty folder to an enforced rule, with the output that the page shows', async () => {
  const bin = scratch();
  symlinkSync(join(ROOT, 'dist/src/cli/main.js'), join(bin, 'trueforge-bridge'));
  const cwd = scratch();
  const PATH = [bin, dirname(process.execPath), process.env.PATH].join(':');
  const options = { cwd, env: { ...LOOPBACK_ENV, PATH, HOME: cwd, BRIDGE_REPO: ROOT, BRIDGE_PORT: '0' } };

  async function follow(some) {
    for (const { script, shown } of some) {
      const { stdout, stderr } = await promisify(execFile)('sh', ['-e', '-c', script], options);
      expect({ script, stdout, stderr }).toEqual({ script, stdout: expect.stringMatching(asShown(shown)), stderr: '' });
    }
  }

  const start = steps.findIndex(({ script }) => script.includes(PAGE_URL));
  expect([start, steps.length]).toEqual([5, 8]);
  await follow(steps.slice(0, start));

  const simulator = await startSimulator({ contract: 'new-turn' });
  const line = steps[start].script.replace(PAGE_URL, simulator.url);
  const daemon = spawn('sh', ['-c', `exec env ${line}`], { ...options, stdio: 'ignore' });
  const exited = once(daemon, 'close');
  try {
    const session = simulator.run(oneByOne(shell('ls /tmp/demo'), shell('rm -rf /tmp/demo')));
    await eventually(() => expect(session.status).toBe('done'));
    expect(session.executions.map(({ input }) => input.command)).toEqual(['ls /tmp/demo']);
    expect(session.told.at(-1).content).toContain('Delete files by name.');
    await follow(steps.slice(start + 1));
  } finally {
    daemon.kill('SIGKILL');
    await exited;
    await simulator.stop();
  }
}, 120_000);
