// Runs the official MCP conformance suite against a server, directly and through the built gateway, in both revisions.
// It lists each check that ends differently, and fails if one is worse. The suite needs Node 22.
//
//   node scripts/mcp-conformance.js FOLDER URL
//
// FOLDER is where @modelcontextprotocol/conformance is installed, and URL is a running server's.
import { spawn } from 'node:child_process';
import console from 'node:console';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import process from 'node:process';
import { createInterface } from 'node:readline';
import { fileURLToPath, URL } from 'node:url';

const REVISIONS = ['2025-11-25', '2026-07-28'];
const MAIN = fileURLToPath(new URL('../dist/src/cli/main.js', import.meta.url));

const [installed, url] = process.argv.slice(2);
if (!url) throw new Error('Give the folder where the suite is installed, and the URL of an MCP server.');
const suite = resolve(installed, 'node_modules/@modelcontextprotocol/conformance/dist/index.js');
const cwd = mkdtempSync(join(tmpdir(), 'bridge-conformance-'));

/** Each check's status, by its scenario and its own name. */
async function checksOf(target, revision) {
  const output = mkdtempSync(join(cwd, 'results-'));
  const args = [suite, 'server', '--url', target, '--requirements', revision, '--output-dir', output];
  await once(spawn(process.execPath, args, { cwd, env: {}, stdio: 'ignore' }), 'close');
  const checks = new Map();
  for (const folder of readdirSync(output)) {
    const scenario = folder.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, '');
    for (const { id, status, errorMessage } of JSON.parse(readFileSync(join(output, folder, 'checks.json'), 'utf8'))) {
      const name = `${scenario} ${id}`;
      if (status !== 'INFO' && checks.get(name)?.status !== 'FAILURE')
        checks.set(name, { scenario, status, errorMessage });
    }
  }
  if (checks.size === 0) throw new Error('The suite ran no check.');
  return checks;
}

function scoreOf(checks) {
  const scenarios = (list) => new Set(list.map(({ scenario }) => scenario)).size;
  const all = [...checks.values()];
  return `${scenarios(all) - scenarios(all.filter(({ status }) => status === 'FAILURE'))} of ${scenarios(all)}`;
}

async function portOf(gateway) {
  for await (const line of createInterface({ input: gateway.stdout })) {
    const { event, port } = JSON.parse(line);
    if (event === 'listening') return port;
  }
  throw new Error('The gateway did not start.');
}

writeFileSync(join(cwd, 'mcp.json'), JSON.stringify({ mcpServers: { example: { url } } }));
const gateway = spawn(process.execPath, [MAIN, 'serve', '--local', '--mcp', 'mcp.json'], {
  cwd,
  env: { HOME: cwd, BRIDGE_PORT: '0', BRIDGE_PROXY_PORT: 'off' },
  stdio: ['ignore', 'pipe', 'inherit'],
});
const ended = once(gateway, 'exit');
try {
  const governed = `http://localhost:${await portOf(gateway)}/mcp/example`;
  gateway.stdout.resume();
  for (const revision of REVISIONS) {
    const [direct, through] = [await checksOf(url, revision), await checksOf(governed, revision)];
    console.log(
      `${revision}: ${scoreOf(direct)} scenarios pass directly, and ${scoreOf(through)} through the gateway.`,
    );
    for (const name of new Set([...direct.keys(), ...through.keys()])) {
      const [was, is] = [direct.get(name), through.get(name)];
      if (was?.status === is?.status) continue;
      console.log(`  ${name}: ${was?.status} directly, ${is?.status} through the gateway. ${is?.errorMessage ?? ''}`);
      if (is?.status !== 'SUCCESS') process.exitCode = 1;
    }
  }
} finally {
  gateway.kill();
  await ended;
  rmSync(cwd, { recursive: true });
}
