import { randomBytes } from 'node:crypto';
import colors from 'picocolors';
import { lastValueFrom, merge } from 'rxjs';
import { furnish, startSimulator } from '../../../fixtures/simulator/index.js';
import { startUpstream } from '../../../fixtures/upstreams/index.js';
import { agentTraffic } from './agents.js';
import { gatewaySettings, SERVE, untilReady } from './chat.js';
import { makeKeys, modelTraffic } from './clients.js';
import { addressesOf, failureOf, openSandbox, RULES, type Sandbox } from './processes.js';
import { printLine } from '../terminal/output.js';

/** Runs a proxy beside the gateway, on the same journal, and keeps it busy. */
async function runProxy(sandbox: Sandbox): Promise<unknown> {
  const upstream = await startUpstream();
  const proxy = sandbox.keep(['proxy', '--local', '--sops', RULES], {
    ...upstream.env,
    BRIDGE_PROXY_PORT: '0',
    BRIDGE_OPENAI_API_KEY: 'simulated',
    BRIDGE_ANTHROPIC_API_KEY: 'simulated',
    BRIDGE_GOOGLE_API_KEY: 'simulated',
  });
  const [{ address }, keys] = await Promise.all([addressesOf(proxy), makeKeys(sandbox)]);
  return lastValueFrom(merge(modelTraffic(address, keys, upstream), failureOf(proxy)));
}

async function serve(): Promise<void> {
  const sandbox = openSandbox();
  const simulator = await startSimulator({ contract: 'new-turn', logRequests: false });
  furnish(simulator);
  const token = randomBytes(18).toString('base64url');
  const daemon = sandbox.keep(SERVE, { ...gatewaySettings(simulator.url), BRIDGE_TOKEN: token });
  const { address, gateway } = await addressesOf(daemon);
  await untilReady(address);

  await printLine(`\n${colors.bold('trueforge-bridge demo')}`);
  await printLine(
    'The gateway, the proxy, their rules and their journal are real. The TrueForge server, its agents and',
  );
  await printLine('the model providers are simulated, so no command touches this machine and nothing is spent.');
  await printLine(`\n   ${colors.cyan(`${address}/#token=${token}&period=5m`)}\n`);
  await printLine('That link signs you in to the console. A refund waits for you under Holds. Ctrl-C stops the demo.');
  await lastValueFrom(merge(agentTraffic(simulator, gateway), runProxy(sandbox), failureOf(daemon)));
}

/** Runs until it is interrupted. After a failure has been reported, the other parts must not keep it alive. */
export const serveDemo = (): Promise<void> => serve().finally(() => setImmediate(() => process.exit()));
