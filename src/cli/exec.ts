import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { isatty } from 'node:tty';
import { Command } from 'commander';
import { UserError } from '../util/errors.js';
import { HOLDS_PROVIDER_KEY } from '../adapters/models/access.js';
import { variable } from '../service/settings/environment.js';
import { ENV_FILE, proxyVariables, readVariables } from './init-steps/env-file.js';
import { readIfPresent } from './init-steps/files.js';
import { unroutedWarning } from './init-steps/unrouted.js';
import { note } from './terminal/output.js';

const PASSED_ON = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2'] as const;

function nearestEnvFile(folder: string): string | undefined {
  if (existsSync(join(folder, ENV_FILE))) return join(folder, ENV_FILE);
  return dirname(folder) === folder ? undefined : nearestEnvFile(dirname(folder));
}

/** With the first three, an agent could approve its own calls. */
const OF_THE_OPERATOR =
  /^BRIDGE_(?:KEY|MCP_KEY|TOKEN|SIGNING_KEY|STORE|OIDC_CLIENT_SECRET|WEBHOOK_(?:\w+_)?(?:URL|SECRET))$/i;
/** Clients prefer these, or send them straight to the provider, so they get no virtual key either. */
const OTHER_PROVIDER_KEYS = ['GOOGLE_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY', 'ANTHROPIC_AUTH_TOKEN'];

/** A command that kept a provider's key could go round the proxy, and its budgets. */
function withoutSecrets(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const virtualKey = env.BRIDGE_PROXY_KEY?.trim();
  const kept = Object.fromEntries(
    Object.entries(env).filter(([name]) => !HOLDS_PROVIDER_KEY.test(name) && !OF_THE_OPERATOR.test(name)),
  );
  if (!virtualKey) return kept;
  for (const name of OTHER_PROVIDER_KEYS) delete kept[name];
  return { ...kept, OPENAI_API_KEY: virtualKey, ANTHROPIC_API_KEY: virtualKey, GEMINI_API_KEY: virtualKey };
}

/** The file's URLs and count win. Its other variables only fill gaps. */
function environment(): NodeJS.ProcessEnv {
  const file = nearestEnvFile(resolve());
  const saved = readVariables((file && readIfPresent(file)) ?? '');
  const address = saved.INTUTIC_PROXY_URL || variable('INTUTIC_PROXY_URL');
  if (!address) {
    const cause = file ? `${file} does not set INTUTIC_PROXY_URL` : `There is no ${ENV_FILE} here or above`;
    throw new UserError(`${cause}. Run "trueforge-bridge init", or set INTUTIC_PROXY_URL.`);
  }
  const derived = proxyVariables(
    address,
    saved.INTUTIC_PROXY_URL ? `INTUTIC_PROXY_URL in ${file}` : 'INTUTIC_PROXY_URL',
  );
  const own = Object.fromEntries(
    [...Object.keys(derived), 'INTUTIC_SOP_COUNT'].flatMap((name) => {
      const value = saved[name] || derived[name];
      return value === undefined ? [] : [[name, value] as const];
    }),
  );
  // Older clients read these names, and a stale value in one would go round the proxy.
  const { OPENAI_BASE_URL: url } = own;
  const older = { OPENAI_API_BASE: url, OPENAI_API_BASE_URL: url, OPENAI_HOST: url?.replace(/\/v1\/*$/, '') };
  const gemini = { GOOGLE_GEMINI_BASE_URL: saved.GOOGLE_GEMINI_BASE_URL || derived.INTUTIC_PROXY_URL };
  return withoutSecrets({ ...saved, ...process.env, ...older, ...gemini, ...own });
}

async function exec(program: string, args: string[]): Promise<void> {
  if (program === '')
    throw new UserError('The command is empty. Write it like: trueforge-bridge exec -- node agent.js');
  const env = environment();
  const warning = unroutedWarning(env);
  if (warning) note(warning);
  let child: ChildProcess | undefined;
  const passOn = (signal: NodeJS.Signals): void => {
    // A terminal sends these two to the command itself, and many programs take a second one as "quit at once".
    if (!(isatty(0) && (signal === 'SIGINT' || signal === 'SIGQUIT'))) child?.kill(signal);
  };
  for (const signal of PASSED_ON) process.on(signal, passOn);

  try {
    child = spawn(program, args, { env, stdio: 'inherit' });
    const [code, signal] = (await once(child, 'exit')) as [number, null] | [null, NodeJS.Signals];
    process.exitCode = signal === null ? code : 128 + constants.signals[signal];
    // Node answers SIGUSR1 by opening its debugger.
    if (signal === null || signal === 'SIGUSR1') return;
    process.off(signal, passOn).kill(process.pid, signal);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const fix = 'Check its name, and give each argument as its own word: no shell reads them.';
    note(`Cannot start ${program} (${code}). ${fix}`);
    process.exitCode = 127;
  }
}

export const command = new Command('exec')
  .description(`Run a command with the variables of ${ENV_FILE}. A model proxy must be running at its URLs`)
  .argument('<command>')
  .argument('[arguments...]')
  .passThroughOptions()
  .action(exec);
