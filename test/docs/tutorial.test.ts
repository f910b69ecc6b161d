import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { expect, it } from '@jest/globals';
import { freePort } from '../../fixtures/free-port.js';
import { oneByOne, shell } from '../../fixtures/simulator/index.js';
import { chatAt, resultsOf, specWith, unbroken } from '../live/gateway-support.js';
import { simulatedTarget } from '../live/targets.js';
import { eventually, ROOT } from '../support/cli.js';
import { asShown, newcomerShell, shellSteps } from './pages.js';

const PAGE_URL = 'http://localhost:8790';
const steps = shellSteps('docs/tutorial.md');

it('takes a newcomer from an empty folder to an enforced rule, with the output that the page shows', async () => {
  const ports = { BRIDGE_PORT: '0', BRIDGE_PROXY_PORT: 'off', BRIDGE_GATEWAY_PORT: String(await freePort()) };
  const options = newcomerShell({ BRIDGE_REPO: ROOT, ...ports });

  async function follow(some) {
    for (const { script, shown } of some) {
      const { stdout, stderr } = await promisify(execFile)('sh', ['-e', '-c', script], options);
      expect({ script, stdout, stderr }).toEqual({ script, stdout: expect.stringMatching(asShown(shown)), stderr: '' });
    }
  }

  const start = steps.findIndex(({ script }) => script.includes(PAGE_URL));
  expect([start, steps.length]).toEqual([5, 8]);
  await follow(steps.slice(0, start));

  const target = await simulatedTarget({ contract: 'new-turn' });
  const line = steps[start].script.replace(PAGE_URL, target.url);
  const daemon = spawn('sh', ['-c', `exec env ${line}`], { ...options, stdio: ['ignore', 'pipe', 'ignore'] });
  let log = '';
  daemon.stdout.on('data', (text) => (log += text));
  const exited = once(daemon, 'close');
  try {
    await eventually(() => expect(log).toContain('"event":"ready"'));
    const script = oneByOne(shell('ls /tmp/demo'), shell('rm -rf /tmp/demo'));
    target.simulator.setup.mcpServers.set('ops', { shell: undefined });
    const spec = specWith(undefined, ['ops']);
    const { stream } = await chatAt(`http://127.0.0.1:${ports.BRIDGE_GATEWAY_PORT}`, target, script, { spec });
    await unbroken(stream);
    expect(target.executions().map(({ input }) => input.command)).toEqual(['ls /tmp/demo']);
    expect(resultsOf(stream).at(-1)).toContain('Delete files by name.');
    await follow(steps.slice(start + 1));
  } finally {
    daemon.kill('SIGKILL');
    await exited;
    await target.close();
  }
}, 120_000);
