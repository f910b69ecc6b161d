import { existsSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { InvalidArgumentError } from 'commander';
import { connectionIn } from '../../adapters/agents/client.js';
import type { CodingAgent } from '../../adapters/agents/hooks/events.js';
import { commandHandlers, type Handlers, httpHandlers } from '../../adapters/agents/hooks/handlers.js';
import { type AgentSettings, CODING_AGENTS, SettingsFile } from '../../adapters/agents/hooks/settings.js';
import { variable } from '../../service/settings/environment.js';
import { messageOf, UserError } from '../../util/errors.js';
import { baseUrlOf } from '../../util/http/settings.js';
import { hasByteOrderMark, readIfPresent } from './files.js';

const NAME = 'trueforge-bridge';
const MAIN = fileURLToPath(new URL('../main.js', import.meta.url));

export interface HookOptions {
  /** The agents that were named, or false for none. */
  readonly hooks?: readonly AgentSettings[] | false;
  readonly http?: boolean;
}

/** A settings file as it is, and as it is to be. */
export interface SettingsChange {
  readonly of: AgentSettings;
  readonly path: string;
  readonly before: string | undefined;
  readonly after: string;
}

export const parseAgents = (list: string): AgentSettings[] =>
  [...new Set(list.split(',').map((name) => name.trim()))].map((name) => {
    const known = CODING_AGENTS.find(({ agent }) => agent === name);
    if (known) return known;
    throw new InvalidArgumentError(`Choose from ${CODING_AGENTS.map(({ agent }) => agent).join(', ')}.`);
  });

const quoted = (word: string): string => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** npx puts its own folders on the PATH, and an agent will not have those. */
const copiesOnPath = (): string[] =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .filter((folder) => !/node_modules[\\/]\.bin/.test(folder))
    .map((folder) => join(folder, NAME))
    .filter((file) => existsSync(file));

/** The project's folder, as a hook's shell finds it on any machine. Codex starts its hooks wherever it was started itself. */
function projectFor(agent: CodingAgent): string {
  if (agent === 'claude-code') return '"$CLAUDE_PROJECT_DIR"';
  return agent === 'codex' && existsSync('.git') ? '"$(git rev-parse --show-toplevel)"' : '.';
}

/** Not npx, which would take longer than all the rest of the hook. */
function programFor(agent: CodingAgent): string {
  if (existsSync(`node_modules/.bin/${NAME}`)) return `${projectFor(agent)}/node_modules/.bin/${NAME}`;
  if (copiesOnPath().some((file) => realpathSync(file) === MAIN)) return NAME;
  if (!/[\\/](?:_npx|dlx|bunx-[^\\/]*)[\\/]/.test(MAIN)) return `node ${quoted(MAIN)}`;
  throw new UserError(
    `A hook cannot run from a download cache. Install ${NAME} in this project first, or pass --no-hooks.`,
  );
}

/** False for a command that `programFor` did not write. */
export function isProgramMissing(command: string, project: string): boolean {
  if (command.includes(`/node_modules/.bin/${NAME} `)) return !existsSync(join(project, 'node_modules/.bin', NAME));
  if (command.startsWith(`${NAME} `)) return copiesOnPath().length === 0;
  const file = /^node '?(\/[^']*?main\.js)'? /.exec(command)?.[1];
  return file !== undefined && !existsSync(file);
}

export function isConnected(): boolean {
  try {
    return connectionIn(process.env) !== undefined;
  } catch (error) {
    throw new UserError(messageOf(error));
  }
}

function handlersFor(agent: CodingAgent, http: boolean | undefined): Handlers {
  if (http && agent === 'claude-code') {
    const url = variable('BRIDGE_URL');
    if (url === undefined) throw new UserError('--http needs BRIDGE_URL, the address of the running bridge.');
    return httpHandlers(baseUrlOf('BRIDGE_URL', url));
  }
  if (http || isConnected()) return commandHandlers(agent, programFor(agent), ['--connected']);
  const sops = variable('INTUTIC_SOPS_DIR');
  return commandHandlers(agent, programFor(agent), sops ? ['--sops', quoted(relative('.', sops) || '.')] : []);
}

function change(of: AgentSettings, edit: (settings: SettingsFile) => void): SettingsChange {
  const path = resolve(of.folder, of.file);
  const text = readIfPresent(path);
  const settings = new SettingsFile(of, path, text ?? '');
  edit(settings);
  // A file with the hook is saved again without the mark, even if nothing else changes.
  const before = hasByteOrderMark(path) && settings.installed.length > 0 ? `\uFEFF${text}` : text;
  return { of, path, before, after: settings.text };
}

/** An agent makes its folder in the home folder when it first runs. */
const isInUse = ({ folder }: AgentSettings): boolean => existsSync(folder) || existsSync(join(homedir(), folder));

/** A hook that is there already may have been adjusted, so it is replaced only if an option asks for it. */
export const withHooks = ({ hooks, http }: HookOptions): SettingsChange[] =>
  (hooks === false ? [] : (hooks ?? CODING_AGENTS.filter(isInUse))).map((of) =>
    change(of, (settings) => {
      if (hooks ?? http) settings.remove();
      const missing = [of.before, ...of.after].filter(
        (name) => !settings.installed.some(({ event }) => event === name),
      );
      for (const event of missing)
        settings.add(event, handlersFor(of.agent, http)[event === of.before ? 'before' : 'after']);
    }),
  );

export const withoutHooks = ({ hooks }: HookOptions): SettingsChange[] =>
  (hooks || CODING_AGENTS).map((of) => change(of, (settings) => settings.remove())).filter(({ before }) => before);

export const NEXT_STEPS: Record<CodingAgent, string> = {
  'claude-code': 'Claude Code uses the hook from its next start.',
  codex:
    'Codex skips the hook until you trust it: start Codex here, trust the project, and review the hooks with /hooks.',
  'gemini-cli': 'Gemini CLI uses the hook from its next start, if it trusts this folder.',
};
