// Each agent skips a hook in silence if it is switched off or not trusted. These say why it would.
import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { dirname, join, sep } from 'node:path';
import { parse as parseJsonc } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import type { CodingAgent } from '../../adapters/agents/hooks/events.js';
import type { InstalledHook } from '../../adapters/agents/hooks/settings.js';
import { isObject } from '../../policy/call.js';
import { messageOf } from '../../util/errors.js';

export interface Installation {
  /** The settings file, and the folder that its own folder is in. */
  readonly path: string;
  readonly root: string;
  readonly hooks: readonly InstalledHook[];
  readonly env: NodeJS.ProcessEnv;
  readonly read: (path: string) => string | undefined;
}

const at = (value: unknown, ...keys: string[]): unknown =>
  keys.reduce((inner, key) => (isObject(inner) ? inner[key] : undefined), value);

const isWithin = (folder: string, parent: string): boolean => (folder + sep).startsWith(join(parent, sep));

/** The first of the files that says anything decides. */
const setting = (read: Installation['read'], files: string[], ...keys: string[]): unknown =>
  files.map((file) => at(parseJsonc(read(file) ?? ''), ...keys)).find((value) => value !== undefined);

const rules = z.array(z.unknown());

/** Only the settings that are most often written by hand. Claude Code has many more. */
const ClaudeSettings = z
  .looseObject({
    model: z.string(),
    env: z.looseObject({}),
    permissions: z.looseObject({ allow: rules, ask: rules, deny: rules, defaultMode: z.string() }).partial(),
    cleanupPeriodDays: z.number(),
    includeCoAuthoredBy: z.boolean(),
  })
  .partial();

const CodexHooks = z.strictObject({ description: z.string().optional(), hooks: z.unknown() });

/** One setting that the agent does not accept makes it ignore the whole file. */
function wrongSetting({ path, read }: Installation, schema: z.ZodType): string | undefined {
  const [issue] = schema.safeParse(parseJsonc(read(path) ?? '')).error?.issues ?? [];
  if (!issue) return undefined;
  const where = issue.path.length > 0 ? `${issue.path.join('.')}: ` : '';
  return `It ignores the whole file until this is mended. ${where}${issue.message}.`;
}

function claudeCode(installation: Installation): string | undefined {
  const { root, read } = installation;
  const files = [join(root, '.claude/settings.local.json'), join(root, '.claude/settings.json')];
  const isOff = setting(read, [...files, join(homedir(), '.claude/settings.json')], 'disableAllHooks') === true;
  return isOff ? 'Its settings have "disableAllHooks". Take that out.' : wrongSetting(installation, ClaudeSettings);
}

const snakeCase = (name: string): string => name.replace(/\B[A-Z]/g, '_$&').toLowerCase();

/** Codex trusts a hook by the hash of its settings, with its defaults filled in and its keys in order. */
export function codexTrust(path: string, hook: InstalledHook): { key: string; hash: string } {
  const { event, groupIndex, index, matcher, handler } = hook;
  const fields = Object.entries({ async: false, timeout: 600, ...handler }).sort(([a], [b]) => (a < b ? -1 : 1));
  const identity = JSON.stringify({ event_name: snakeCase(event), hooks: [Object.fromEntries(fields)], matcher });
  return {
    key: [path, snakeCase(event), groupIndex, index].join(':'),
    hash: `sha256:${createHash('sha256').update(identity).digest('hex')}`,
  };
}

function codex({ path, root, hooks, env, read }: Installation): string | undefined {
  const file = join(env.CODEX_HOME ?? join(homedir(), '.codex'), 'config.toml');
  let config: unknown;
  try {
    config = parseToml(read(file) ?? '');
  } catch (error) {
    return `${file} does not parse: ${messageOf(error).split('\n', 1).join('')}.`;
  }
  if (at(config, 'features', 'hooks') === false) return `${file} turns hooks off. Take "hooks = false" out.`;
  const trustsProject = Object.entries(at(config, 'projects') ?? {}).some(
    ([folder, project]) => isWithin(root, folder) && at(project, 'trust_level') === 'trusted',
  );
  if (root !== homedir() && !trustsProject)
    return 'It does not trust this project. Start it here, and say that it may.';
  const isTrusted = (hook: InstalledHook): boolean => {
    const { key, hash } = codexTrust(path, hook);
    const state = at(config, 'hooks', 'state', key);
    return at(state, 'trusted_hash') === hash && at(state, 'enabled') !== false;
  };
  return hooks.every(isTrusted) ? undefined : 'It does not trust the hook as it is now. Review it there with /hooks.';
}

function geminiCli({ root, hooks, env, read }: Installation): string | undefined {
  const [own, user] = [root, homedir()].map((folder) => join(folder, '.gemini/settings.json')) as [string, string];
  const disabled = [own, user].flatMap((file) => setting(read, [file], 'hooksConfig', 'disabled'));
  const isDisabled = hooks.some(({ handler }) => disabled.includes(handler.name ?? handler.command));
  if (isDisabled || setting(read, [own, user], 'hooksConfig', 'enabled') === false) {
    return 'Its settings turn the hook off. Run "/hooks enable-all" there.';
  }
  const asksNoTrust = setting(read, [user], 'security', 'folderTrust', 'enabled') === false;
  if (own === user || asksNoTrust || env.GEMINI_CLI_TRUST_WORKSPACE === 'true') return undefined;
  const [nearest] = Object.entries(setting(read, [join(homedir(), '.gemini/trustedFolders.json')]) ?? {})
    .filter(([folder, level]) => isWithin(root, level === 'TRUST_PARENT' ? dirname(folder) : folder))
    .sort(([a], [b]) => b.length - a.length);
  const isTrusted = nearest !== undefined && nearest[1] !== 'DO_NOT_TRUST';
  return isTrusted ? undefined : 'It does not trust this folder. Start it here, and say that it may.';
}

export const WHY_SKIPPED: Record<CodingAgent, (installation: Installation) => string | undefined> = {
  'claude-code': claudeCode,
  codex: (installation) => wrongSetting(installation, CodexHooks) ?? codex(installation),
  'gemini-cli': geminiCli,
};
