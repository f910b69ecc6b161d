// Hosts that a line names in a variable, an option or a setting, such as a proxy or a registry.
import { gitEnvironmentSettings, gitOptionSettings, pairOf, type Setting } from '../git-settings.js';
import { type Command, isOption, UNKNOWN, type Word } from '../shell/reading.js';
import { gitWords } from '../shell/wrappers/git.js';

/** How the names end. A bare `host` is left out, since it is as often where a server listens. */
const NAMES_HOST =
  /(?:(?<!no[_-]?)proxy(?:1\.0|[._-]?(?:host|url|server))?|registry(?:[_-]?(?:url|mirror))?|index[_-]url|(?:default|uv)[_-]index|find[_-]links|endpoint(?:[_-]url(?:_\w{1,32})?)?|mirror|(?:base|api|server|database|redis|repository)[_-]?ur[il]|(?:^-+|[_-])server|[a-z]_(?:host|addr)|^PGHOST(?:ADDR)?|^GOSUMDB)$/i;
const GIT_ADDRESS = /^(?:https?\.(?:.+\.)?proxy|(?:remote|submodule)\..+\.(?:url|pushurl|proxy)|lfs\.(?:push)?url)$/i;
const GIT_REWRITE = /^url\.(.+)\.(?:push)?insteadOf$/i;
/** Values that turn the setting off, or say where to listen. */
const NO_HOST = /^(?:|direct|off|none|true|false|auto|\d+|0\.0\.0\.0(?::\d+)?|-.*)$/i;
/** It has a dot, a port or a variable. Any other word may be a mode or a name from a file of settings. */
const LIKE_ADDRESS = /^(?![.~/])(?!.*\.(?:[cm]?[jt]s|json|ya?ml|toml|conf|py)$).*(?:[.$]|:\d)|^localhost$/;

function addressesIn([name, value]: Setting, computed: Word['computed']): Word[] {
  if (name.length > 128 || !NAMES_HOST.test(name)) return [];
  const surely = /proxy(?:.?host)?$|(?:^PG|^MYSQL_|^DOCKER_)HOST/i.test(name) && !name.startsWith('--');
  return value
    .split(/[\s,|]+/, 16)
    .map((text) => text.replace(/^["']|["']$/g, '').replace(/^(?:https?|all):(?=\w+:\/\/)/, ''))
    .filter((text) => !NO_HOST.test(text) && (surely || LIKE_ADDRESS.test(text.slice(0, 256))))
    .map((text) => ({ text, computed }));
}

function gitAddresses([key, value]: Setting): Word[] {
  if (/^\$|^include(?:If\..+)?\.path$|curloptResolve$/i.test(key)) return [UNKNOWN];
  const text = GIT_REWRITE.exec(key)?.[1] ?? (GIT_ADDRESS.test(key) ? value : '');
  return text === '' ? [] : [{ text, computed: true }];
}

export function hostsInVariables(assignments: readonly string[]): Word[] {
  return [
    ...assignments.flatMap((text) => addressesIn(pairOf(text), true)),
    ...gitEnvironmentSettings(assignments).flatMap(gitAddresses),
  ];
}

/** Those of `git -c`, and those that `git config` stores for the commands after it. */
export function hostsInGitSettings(command: Command, contacts: boolean): Word[] {
  const [subcommand, ...rest] = gitWords(command.args).map(({ text }) => text);
  const stored = subcommand === 'config' ? rest.slice(0, -1).map((key, at): Setting => [key, rest[at + 1]!]) : [];
  const named = stored.flatMap(gitAddresses).filter((word) => word !== UNKNOWN);
  return contacts ? gitOptionSettings(command).flatMap(gitAddresses) : named;
}

/** As in `--proxy host:3128`, `-Dhttps.proxyHost=host`, `--build-arg http_proxy=host` and `config set registry host`. */
export function hostsInOptions({ args }: Command): Word[] {
  return args.flatMap((word, at) => {
    const { text, computed } = word;
    if (text.includes('=')) {
      const setting = pairOf(text);
      return [...addressesIn(setting, computed), ...(isOption(word) ? addressesIn(pairOf(setting[1]), computed) : [])];
    }
    const next = args[at + 1];
    return next && (isOption(word) || args[at - 1]?.text === 'set')
      ? addressesIn([text, next.text], next.computed)
      : [];
  });
}

/** The server in one of libpq's strings, such as `host=db dbname=shop`. */
export const hostsInConnectionString = (word: Word): Word[] =>
  Array.from(word.text.matchAll(/(?:^|[\s?&=])host(?:addr)? ?= ?'?([^\s'&]+)/g), ([, list = '']) =>
    list.split(',', 16).map((text) => ({ ...word, text })),
  ).flat();

/** Where `ssh -L` and `-R` send what they forward, as in `8080:host:80`. The far end's own name is no other host. */
export function forwardedTo(word: Word): Word[] {
  const text = word.text.split(':').slice(1).at(-2);
  return text && !/^(?:localhost|127\.0\.0\.1)$/.test(text) ? [{ ...word, text }] : [];
}
