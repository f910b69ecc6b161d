import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { expect, it } from '@jest/globals';
import { freePort } from '../../fixtures/free-port.js';
import { eventually } from '../support/cli.js';
import { asShown, newcomerShell, shellSteps } from './pages.js';

const printed = async (script, options) => (await promisify(execFile)('sh', ['-ec', script], options)).stdout;

it('gives a newcomer a first block by the guide to coding agents', async () => {
  const [install, attempt] = shellSteps('docs/coding-agents.md');
  const options = newcomerShell();
  expect(await printed(install.script, options)).toContain('created   .claude/settings.json');
  expect(await printed(attempt.script, options)).toMatch(asShown(attempt.shown));
});

it('gives a newcomer a first block by the guide to the decision API', async () => {
  const [start, ask] = shellSteps('docs/decision-api.md');
  const port = String(await freePort());
  const options = newcomerShell({ BRIDGE_PORT: port, BRIDGE_PROXY_PORT: 'off' });
  const service = spawn('sh', ['-ec', start.script.replace(/^(?=.* serve$)/m, 'exec ')], options);
  const exited = once(service, 'close');
  let log = '';
  service.stdout.on('data', (text) => (log += text));
  try {
    await eventually(() => expect(log).toContain('"event":"ready"'));
    const reply = await printed(ask.script.replace('8795', port), options);
    expect(`${reply}\n`).toMatch(asShown(ask.shown, '.+'));
  } finally {
    service.kill('SIGKILL');
    await exited;
  }
});
