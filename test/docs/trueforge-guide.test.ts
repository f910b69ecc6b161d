import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { afterEach, expect, it } from '@jest/globals';
import { freePort } from '../../fixtures/free-port.js';
import { furnish, oneByOne } from '../../fixtures/simulator/index.js';
import { chatAt, resultsOf, unbroken } from '../live/gateway-support.js';
import { simulatedTarget } from '../live/targets.js';
import { eventually } from '../support/cli.js';
import { asShown, newcomerShell, shellSteps } from './pages.js';

const PAGE_URL = 'http://localhost:8790';

let target;
afterEach(() => target.close());

it.each(['new-turn', 'same-turn'])("blocks a saved agent's tool that did not pause before: %s", async (contract) => {
  const [writeRule, start, showLog] = shellSteps('docs/gateway.md');
  const ports = { BRIDGE_PORT: '0', BRIDGE_PROXY_PORT: 'off', BRIDGE_GATEWAY_PORT: String(await freePort()) };
  const options = newcomerShell(ports);
  const run = ({ script }) => promisify(execFile)('sh', ['-e', '-c', script], options);
  target = await simulatedTarget({ contract });
  furnish(target.simulator);
  const script = oneByOne({ server: 'billing', tool: 'find_customer', input: { name: 'Ada' }, unlisted: true });
  const ask = async (url) => unbroken((await chatAt(url, target, script, { agent: { name: 'support' } })).stream);
  await ask(target.url);
  expect(target.executions()).toHaveLength(1);

  await run(writeRule);
  expect(start.script).toContain(PAGE_URL);
  const lines = start.script.replace(PAGE_URL, target.url).replace(/^.* serve$/m, 'exec $&');
  const serve = spawn('sh', ['-c', lines], { ...options, stdio: ['ignore', 'pipe', 'ignore'] });
  let log = '';
  serve.stdout.on('data', (text) => (log += text));
  const exited = once(serve, 'close');
  try {
    await eventually(() => expect(log).toContain('"event":"ready"'));
    const stream = await ask(`http://127.0.0.1:${ports.BRIDGE_GATEWAY_PORT}`);
    expect(resultsOf(stream)).toEqual([expect.stringContaining('Ask a person to look that up.')]);
    expect(target.executions()).toHaveLength(1);
    expect((await run(showLog)).stdout).toMatch(asShown(showLog.shown));
  } finally {
    serve.kill('SIGKILL');
    await exited;
  }
});
