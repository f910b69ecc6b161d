import { mkdirSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';
import { Command, Option } from 'commander';
import { PACKS } from '../policy/packs.js';
import { listSopFiles } from '../policy/reading/files.js';
import { loadSops, problemText } from '../policy/sop-folder.js';
import { findSopsDir } from '../policy/sop-location.js';
import { storeLocation, variable } from '../service/settings/environment.js';
import { messageOf, UserError } from '../util/errors.js';
import {
  DEFAULT_PROXY_URL,
  ENV_FILE,
  mergeEnvFile,
  PROXY_NOTICE,
  proxyVariables,
  readVariables,
} from './init-steps/env-file.js';
import { readIfPresent, withLines, writeAtomically } from './init-steps/files.js';
import { adapterAdvice, findHarnesses, HARNESSES, MASTRA_LINES } from './init-steps/harnesses.js';
import { type HookOptions, isConnected, NEXT_STEPS, parseAgents, withHooks, withoutHooks } from './init-steps/hooks.js';
import { printJson, say } from './terminal/output.js';

const STARTER_SOP = `---
title: Ask before what cannot be undone
review_before: action:force_push, action:destroy, action:publish
packs: ${PACKS.join(', ')}
---

A person approves a force push, the removal of infrastructure, and the publishing of a package.
With no approver set up, Claude Code asks you at the keyboard, and any other agent is refused at once.
The packs stop what loses work or data, and keep files of secrets closed.
Change this file, and add others beside it. "trueforge-bridge policy check" tells you whether they load.
`;

const NOTHING_FOUND =
  'Found no harness in package.json or its workspaces, and no coding agent. Name one with --hooks, as in "--hooks claude-code".';

interface Change {
  readonly file: string;
  readonly change: 'created' | 'updated' | 'unchanged';
}

function save(file: string, before: string | undefined, after: string): Change {
  if (after !== before) writeAtomically(file, after);
  const change = after === before ? 'unchanged' : before === undefined ? 'created' : 'updated';
  return { file: relative('.', file), change };
}

function addStarterSop(dir: string): Change[] {
  try {
    mkdirSync(dir, { recursive: true });
  } catch (error) {
    throw new UserError(`Cannot make ${dir}: ${messageOf(error)}. Set INTUTIC_SOPS_DIR to a folder for the rules.`);
  }
  return listSopFiles(dir).length > 0 ? [] : [save(join(dir, 'starter.md'), undefined, STARTER_SOP)];
}

/** `bridge.*` is the default store, the files that SQLite keeps beside it, and the token. */
function withIgnored(gitignore: string): string {
  const store = relative('.', storeLocation()).split(sep).join('/');
  const isOwnFile = !/^\.\.\/|^\.intutic\/bridge\./.test(store) && !storeLocation().includes('://');
  const patterns = ['.intutic/bridge.*', ...(isOwnFile ? [`/${store.replace(/[[\]*?\\]/g, '\\$&')}*`] : []), ENV_FILE];
  const present = new Set(gitignore.split('\n').map((line) => line.trimEnd()));
  return withLines(
    gitignore,
    patterns.filter((pattern) => !present.has(pattern)),
  );
}

function proxyUrls(asked: string | undefined, saved: Record<string, string>): Record<string, string> {
  if (asked !== undefined) return proxyVariables(asked.trim(), '--proxy-url');
  if (saved.INTUTIC_PROXY_URL) return proxyVariables(saved.INTUTIC_PROXY_URL, `INTUTIC_PROXY_URL in ${ENV_FILE}`);
  return proxyVariables(variable('INTUTIC_PROXY_URL') ?? DEFAULT_PROXY_URL, 'INTUTIC_PROXY_URL');
}

interface Options extends HookOptions {
  readonly proxyUrl?: string;
  readonly removeHooks?: boolean;
  readonly json?: boolean;
}

const lineOf = ({ file, change }: Change): string => `${change.padEnd(9)} ${file}`;

async function removeHooks(options: Options): Promise<void> {
  const files = withoutHooks(options).map(({ path, before, after }) => save(path, before, after));
  if (options.json) return printJson({ files });
  await say(
    ...files.map(lineOf),
    files.every(({ change }) => change === 'unchanged') && 'This project has no hook to remove.',
  );
}

async function init(options: Options): Promise<void> {
  const { proxyUrl, json } = options;
  // Everything is read first, so that a mistake in one file leaves the others untouched.
  const found = findHarnesses(resolve());
  const hooks = withHooks(options);
  const serviceDecides = hooks.length > 0 && (options.http ?? isConnected());
  const envFile = readIfPresent(ENV_FILE);
  const gitignore = readIfPresent('.gitignore');
  const urls = proxyUrls(proxyUrl, readVariables(envFile ?? ''));
  const explicit = variable('INTUTIC_SOPS_DIR');
  const sopsDir = resolve(explicit ?? findSopsDir({ cwd: resolve() }) ?? '.intutic/sops');

  const starter = addStarterSop(sopsDir);
  const { sops, problems } = loadSops(sopsDir);
  const used = HARNESSES.filter(({ harness }) => found.some((each) => each.harness === harness));
  const advice = (used.length > 0 ? used : HARNESSES).map(adapterAdvice);
  const merged = mergeEnvFile(envFile ?? '', {
    comments: [PROXY_NOTICE, ...advice],
    defaults: urls,
    updates: { ...(proxyUrl !== undefined && urls), INTUTIC_SOP_COUNT: String(sops.length) },
  });
  const files = [
    save(ENV_FILE, envFile, merged),
    ...starter,
    save('.gitignore', gitignore, withIgnored(gitignore ?? '')),
    ...hooks.map(({ path, before, after }) => save(path, before, after)),
  ];

  const faults = problems.map(problemText);
  const agents = hooks.map(({ of }) => of.agent);
  if (json)
    return printJson({ found, agents, files, proxy_url: urls.INTUTIC_PROXY_URL, sop_count: sops.length, faults });
  await say(
    ...found.map((each) => `Found ${each.package} ${each.version} in ${each.file} (${each.field}).`),
    ...(found.length > 0 ? advice : []),
    ...(options.hooks ? [] : hooks.map(({ of }) => `Found ${of.title}.`)),
    found.length + hooks.length === 0 && options.hooks !== false && NOTHING_FOUND,
    ...files.map(lineOf),
    `SOPs in ${relative('.', sopsDir) || '.'}: ${sops.length}`,
    ...faults,
    serviceDecides && 'The hook obeys the rules of the service at BRIDGE_URL, and not these.',
    `${ENV_FILE} points at ${urls.INTUTIC_PROXY_URL}. Only "exec" reads it, and needs the model proxy running there.`,
    ...agents.map((agent) => NEXT_STEPS[agent]),
    agents.length > 0 && '"trueforge-bridge doctor" tells you whether an agent would skip its hook.',
    ...(found.some(({ harness }) => harness === 'mastra')
      ? ['Add these lines where you make a Mastra agent, and use the governed one:', '', ...MASTRA_LINES]
      : []),
  );
}

export const command = new Command('init')
  .description(`Find the project's agents, install their hooks, and write ${ENV_FILE} and a first rule`)
  .option('--proxy-url <url>', `point the URLs here, even in an existing file (default: ${DEFAULT_PROXY_URL})`)
  .option(
    '--hooks <agents>',
    'write the hook anew for these: claude-code, codex, gemini-cli (default: those found)',
    parseAgents,
  )
  .option('--no-hooks', 'install no hook')
  .option('--http', 'have Claude Code ask the bridge at BRIDGE_URL itself, which starts no process')
  .addOption(
    new Option('--remove-hooks', 'take the hooks out again, and do nothing else').conflicts(['http', 'proxyUrl']),
  )
  .option('--json', 'print the result as JSON')
  .action((options: Options) => (options.removeHooks ? removeHooks(options) : init(options)));
