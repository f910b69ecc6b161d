import { basename } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { BridgeError, connectionIn, DecisionClient } from '../adapters/agents/client.js';
import { NAME_RULE, SERVER_NAME } from '../adapters/mcp/config.js';
import type { Wrapped } from '../adapters/mcp/wrapper.js';
import { ownWorkspace } from '../service/settings/environment.js';
import { UserError } from '../util/errors.js';
import { stringifyJson } from '../util/json.js';
import { sopsDir, sopsOption } from './options/sops-option.js';

/** The client's entry names the server's variables and the bridge's together, and the bridge's may hold keys. */
const OWN_VARIABLE = /^(?:BRIDGE|INTUTIC|TRUEFORGE)_/;
const LAUNCHER = /^(?:npx|pnpx|pnpm|bunx?|deno|node|uvx?|pipx|python[\d.]*|docker|run|exec|dlx|-.*)$/;

function serverName(text: string): string {
  if (SERVER_NAME.test(text)) return text;
  throw new InvalidArgumentError(NAME_RULE);
}

/** `npx -y @scope/server-files@2 /work` is `server-files`. */
function nameIn(words: readonly string[]): string {
  const program = words.map((word) => basename(word)).find((word) => !LAUNCHER.test(word)) ?? '';
  const name = program.replace(/[@:].*$|\.(?:[cm]?[jt]s|py|exe)$/, '');
  if (SERVER_NAME.test(name)) return name;
  throw new UserError('The command gives the server no usable name. Give it one with --name.');
}

interface Options {
  readonly name?: string;
  readonly sops?: string;
  readonly pinTools: boolean;
}

async function wrap(command: string, args: string[], { name, sops, pinTools }: Options): Promise<void> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([variable]) => !OWN_VARIABLE.test(variable)));
  const wrapped: Wrapped = {
    name: name ?? nameIn([command, ...args]),
    config: { command, args, env, shared: false },
    pinTools,
    identity: { workspace: ownWorkspace() },
    onLog: (line) => process.stderr.write(`${line}\n`),
  };
  const connection = connectionIn(process.env);
  if (!connection) return (await import('./mcp-steps/local.js')).wrapLocally(wrapped, sopsDir(sops));
  if (sops !== undefined)
    throw new UserError("With BRIDGE_AGENT_KEY set, the service's rules decide. Leave out --sops.");
  const client = new DecisionClient(connection, { stringify: stringifyJson });
  return (await import('./mcp-steps/connected.js')).wrapConnected(wrapped, client, connection.key);
}

export const command = new Command('mcp')
  .description('Run a stdio MCP server for a client, and judge each call on its way there')
  .usage('[options] -- <command> [args...]')
  .argument('<command>', "the server's program")
  .argument('[args...]', 'its arguments')
  .option(
    '--name <name>',
    "the server's name in rules and in the journal (default: taken from the command)",
    serverName,
  )
  .option('--no-pin-tools', 'let the server change its tools')
  .addOption(sopsOption())
  .passThroughOptions()
  .action(async (program: string, args: string[], options: Options) => {
    await wrap(program, args, options).catch((error: unknown) => {
      throw error instanceof BridgeError ? new UserError(error.message) : error;
    });
    // After a signal, stdin is still open.
    process.stdout.write('', () => process.exit(0));
  });
