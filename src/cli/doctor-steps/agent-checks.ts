import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { connectionIn, DecisionClient } from '../../adapters/agents/client.js';
import { type AgentSettings, CODING_AGENTS, SettingsFile } from '../../adapters/agents/hooks/settings.js';
import { type Installation, WHY_SKIPPED } from '../../tools/doctor/hook-trust.js';
import { askProxy } from '../../tools/doctor/proxy.js';
import { auditedProxy } from '../../service/settings/audit-settings.js';
import { serviceSettings } from '../../service/settings/run-settings.js';
import { messageOf } from '../../util/errors.js';
import { findHarnesses } from '../init-steps/harnesses.js';
import { isProgramMissing } from '../init-steps/hooks.js';
import { hasByteOrderMark, readIfPresent } from '../init-steps/files.js';
import { shortPath } from '../terminal/text.js';
import { attempt, bridgeChecks, type Check, proxyCheck, serveCheck } from './checks.js';

const upFrom = (folder: string): string[] => [folder, ...(dirname(folder) === folder ? [] : upFrom(dirname(folder)))];

/** The nearest settings that have the hook, or else the user's own. */
function installationOf(of: AgentSettings): Installation | undefined {
  for (const root of new Set([...upFrom(resolve()), homedir()])) {
    const path = join(root, of.folder, of.file);
    const hooks = new SettingsFile(of, path, readIfPresent(path) ?? '').installed;
    if (hooks.length > 0) return { path, root, hooks, env: process.env, read: readIfPresent };
  }
  return undefined;
}

function checkHook(of: AgentSettings, installation: Installation): string {
  const { path, hooks } = installation;
  const refuse = (why: string): Error => new Error(`${of.title}, in ${shortPath(path)}: ${why}`);
  const mend = `Run "trueforge-bridge init --hooks ${of.agent}".`;
  const forAllTools = hooks.filter(({ matcher = '*' }) => ['', '*', '.*'].includes(matcher as string));
  const missing = [of.before, ...of.after].find((name) => !forAllTools.some(({ event }) => event === name));
  if (missing) throw refuse(`The hook does not get ${missing} for every tool. ${mend}`);

  const { url, command = '', onFailure } = forAllTools.find(({ event }) => event === of.before)!.handler;
  if (onFailure !== 'block' && !/\|\| *exit 2$/.test(String(command))) {
    throw refuse(`If the hook cannot start, the call runs. ${mend}`);
  }
  if (url !== undefined && !process.env.BRIDGE_AGENT_KEY) throw refuse('It needs BRIDGE_AGENT_KEY, which is not set.');
  if (/ --connected\b/.test(String(command)) && !connectionIn(process.env)) {
    throw refuse('It needs BRIDGE_URL and BRIDGE_AGENT_KEY, which are not set.');
  }
  if (isProgramMissing(String(command), installation.root))
    throw refuse(`Its program is missing, so every call is blocked. Install the package, or else: ${mend}`);
  if (of.agent !== 'claude-code' && hasByteOrderMark(path))
    throw refuse('It cannot read a file that starts with a byte order mark. "trueforge-bridge init" removes that.');
  const skipped = WHY_SKIPPED[of.agent](installation);
  if (skipped) throw refuse(`No call is judged. ${skipped}`);
  return `${of.title} has the hook, in ${shortPath(path)}.`;
}

/** One for each agent that has the hook, or that has settings in this project. */
export async function hookChecks(): Promise<Check[]> {
  const checks: Check[] = [];
  for (const of of CODING_AGENTS) {
    const check = await attempt('hook', () => {
      const installation = installationOf(of);
      return installation ? checkHook(of, installation) : '';
    });
    if (check.detail) checks.push(check);
    else if (existsSync(of.folder)) {
      checks.push({ ...check, status: 'skipped', detail: `${of.title} has none. "init" installs it.` });
    }
  }
  return checks;
}

/** Said only when the library, `hook` and `mcp` would be connected. */
export async function connectionCheck(): Promise<Check[]> {
  if (!process.env.BRIDGE_AGENT_KEY?.trim()) return [];
  const check = await attempt('connection', async () => {
    const connection = connectionIn(process.env)!;
    // The outcome of no call, which records nothing.
    await new DecisionClient(connection).report({ call_id: 'doctor', session_id: 'doctor' });
    return `${connection.url} answers, and accepts BRIDGE_AGENT_KEY.`;
  });
  return [check];
}

async function ownProxyCheck(option: string | undefined): Promise<Check[]> {
  const scope = auditedProxy(option);
  const { proxyUrl: url, virtualKey } = scope;
  if (url === undefined) return [];
  return askProxy(url, url, virtualKey).then(
    (proxy) => [proxyCheck({ failures: [], proxy }, scope)],
    (error: unknown) => [{ name: 'proxy', status: 'failed', detail: messageOf(error) }],
  );
}

const libraryChecks = (): Check[] =>
  [...new Set(findHarnesses(resolve()).map((found) => found.package))].map((name) => ({
    name: 'library',
    status: 'skipped',
    detail: `This project uses ${name}. Whether its code calls the gate cannot be seen from here.`,
  }));

const NOTHING_IN_USE =
  'TRUEFORGE_BASE_URL is not set, and no hook, library, proxy or running "serve" was found, so nothing is governed.';

/** A check of each other adapter that is in use. A connected agent's rules and store are the service's. */
export async function checksWithoutTrueForge(local: boolean, sops?: string, proxy?: string): Promise<Check[]> {
  const [serve, connection] = [await serveCheck(), await connectionCheck()];
  const adapters = [
    ...serve,
    ...connection,
    ...(await hookChecks()),
    ...(await ownProxyCheck(proxy)),
    ...libraryChecks(),
  ];
  const isInUse = adapters.some(({ name, status }) => name === 'library' || status !== 'skipped');
  const hasOwnRules = connection.length === 0 || serve.length > 0;
  return [
    isInUse
      ? { name: 'trueforge', status: 'skipped', detail: 'Not used, since TRUEFORGE_BASE_URL is not set.' }
      : { name: 'trueforge', status: 'failed', detail: NOTHING_IN_USE },
    ...(hasOwnRules ? await bridgeChecks(serviceSettings(local, 'BRIDGE_PORT', 8795), sops) : []),
    ...adapters,
  ];
}
