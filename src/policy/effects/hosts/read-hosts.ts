import type { Arguments } from '../arguments/read-arguments.js';
import { Collector, type Found } from '../found.js';
import { GIT_CONTACTS } from '../git-settings.js';
import { isGiven, splitArguments, valuesOf } from '../operands.js';
import { takesFiles } from '../paths/commands.js';
import { takesText } from '../paths/programs.js';
import { abbreviating, type OptionSyntax } from '../shell/options.js';
import { type Command, type ShellReading, type Word } from '../shell/reading.js';
import { gitSubcommand } from '../shell/wrappers/git.js';
import { HOST_USES, type HostUse } from './programs.js';
import {
  forwardedTo,
  hostsInConnectionString,
  hostsInGitSettings,
  hostsInOptions,
  hostsInVariables,
} from './settings.js';

const SCHEME = /^([a-z][\w+.-]{0,31}):(?:[/\\]{2}|(?<=^(?:https?|wss?|ftp):)[/\\]?)/i;
/** Other schemes, such as `s3` or an MCP server's own, name no host. */
const NETWORK_SCHEME =
  /^(?:\w+\+)?(?:https?|wss?|s?ftps?|tftp|ssh|scp|git|rsync|tcp|telnet|socks\w*|grpcs?|postgres(?:ql)?|mysql|mongodb(?:\+srv)?|rediss?|amqps?|smtps?|imaps?|ldaps?|oci|docker|gopher|dict|smb)$/i;
const URL_IN_TEXT = /\b(?:https?|wss?|ftp):\/\/[^\s"'<>)]*[^\s"'<>).,;!?]/gi;
const isUrl = (text: string): boolean => NETWORK_SCHEME.test(SCHEME.exec(text)?.[1] ?? '');

/** A host as a browser would resolve it: in lower case and ASCII, with any spelling of an IP address made the usual one. */
export function normalHost(authority: string): string | undefined {
  const url = authority.length <= 2048 ? URL.parse(`http://${authority}`) : null;
  return url && /^(?:[\w.-]+|\[[\da-f:]+\])$/.test(url.hostname) ? url.hostname.replace(/\.$/, '') : undefined;
}

class HostCollector extends Collector<string> {
  constructor() {
    super('hosts');
  }

  /** A URL, or a host with or without a user, a port and a path. */
  addAddress({ text, computed, likely }: Word): void {
    if (this.isFull) return;
    // Browsers drop tabs and line breaks from a URL.
    const address = text.replace(/[\t\n\r]/g, '').trim();
    const scheme = SCHEME.exec(address);
    if (scheme ? !isUrl(address) : /^(?:$|\/(?!\/)|\.\.?\/|[#?]|(?:data|about|file|mailto|blob):)/i.test(address))
      return;
    const [authority = ''] = address.slice(scheme?.[0].length).replace(/^\/+/, '').split(/[/?#]/, 1);
    const where = authority.slice(authority.lastIndexOf('@') + 1).replace(/(?<!:):[^:\]]*$/, '');
    if (computed && where.includes('$')) {
      this.doubt('a host in it is computed at run time');
      for (const guess of likely ?? []) if (!guess.includes('$')) this.addAddress({ text: guess });
      return;
    }
    // Programs disagree on whether a backslash ends the host, so both readings count.
    for (const reading of authority.includes('\\') ? [authority, where] : [where]) {
      const host = normalHost(reading);
      if (host) this.add(host);
      else if (authority !== '') this.doubt('an address in it cannot be read');
    }
  }
}

const names = (list = ''): string[] => (list === '' ? [] : list.split(/\s+/));

/** curl and wget take any unambiguous start of an option. */
function syntaxOf({ hosts = '', valued = '', redirects = '' }: HostUse): OptionSyntax {
  const takesValue = new Set([...names(hosts), ...names(valued)]);
  const routing = abbreviating('', `${hosts} ${redirects}`);
  return {
    has: (option) => takesValue.has(option),
    complete: (option) => (takesValue.has(option) ? option : routing.complete!(option)),
  };
}

const SYNTAXES = new Map(Array.from(HOST_USES.values(), (use) => [use, syntaxOf(use)]));
/** What may stand among the operands and is no host: an HTTP method, a port, a DNS record type or a `+flag`. */
const NO_HOST = /^(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|A|AAAA|MX|NS|TXT|CNAME|SOA|ANY|\d{1,5}|\+.*)$/;
const REMOTE_PATH = /^(?:[^/:]{2,}:|\w+:\/\/)/;

function addListed({ args }: Command, use: HostUse, hosts: HostCollector): void {
  const split = splitArguments(args, SYNTAXES.get(use)!);
  const given = split.operands.filter(({ text }) => !NO_HOST.test(text));
  const addresses = {
    all: given,
    first: given.slice(0, 1),
    remote: given.filter(({ text }) => REMOTE_PATH.test(text) || /^\$(?!HOME|PWD)[^/]*$/.test(text)),
    none: [...given, ...valuesOf(split, '-d', '--dbname', '-u', '--uri')].flatMap((word) => [
      ...(isUrl(word.text) ? [word] : []),
      ...hostsInConnectionString(word),
    ]),
  }[use.operands];
  const named = valuesOf(split, ...names(use.hosts)).flatMap((word) =>
    word.text.split(',', 16).map((text) => ({ ...word, text })),
  );
  const forwarded = valuesOf(split, ...names(use.forwards)).flatMap(forwardedTo);
  for (const word of [...addresses, ...named, ...forwarded]) hosts.addAddress(word);
  const reroutes = valuesOf(split, '-o').some(({ text }) => /^(?:HostName|Proxy(?:Jump|Command))\b/i.test(text));
  if (reroutes || isGiven(split, ...names(use.redirects)))
    hosts.doubt('an option in it can change which host is contacted');
}

const SCP_LIKE = /^(?:[\w.-]+@[\w.-]+|[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}):(?!\/\/)/;

/** An image or a Go module whose name starts with a host, as in `docker pull registry.example.com/app`. */
function registriesOf({ family, args }: Command): Word[] {
  const verbs =
    family === 'go'
      ? /^(?:get|install)$/
      : family === 'docker' || family === 'podman'
        ? /^(?:pull|push|login|run|create)$/
        : undefined;
  const at = verbs ? args.slice(0, 2).findIndex(({ text }) => verbs.test(text)) : -1;
  if (at < 0) return [];
  // Among the many values of `docker run`, only an image has a host and then a path.
  const runs = /^(?:run|create)$/.test(args[at]!.text);
  const isImage = (text: string, before = ''): boolean =>
    text.includes('/') && !/^(?:-[vwel]|--(?:volume|workdir|env|env-file|label|entrypoint))$/.test(before);
  return args.filter(
    ({ text }, place) =>
      place > at && /^[\w-]+\.[\w.-]+(?::\d+)?(?:\/|$)/.test(text) && (!runs || isImage(text, args[place - 1]?.text)),
  );
}

/** Parts a value from its option, or from its package as in `app@https://…`. */
const ATTACHED = /^(?:(--?[\w.-]+)=|-[a-z](?=https?:)|[\w@/.-]{1,214}? ?@ ?(?=[\w+]+:\/\/))?([^]*)/;

function addCommandHosts(command: Command, hosts: HostCollector): void {
  const { family, args } = command;
  const use = HOST_USES.get(family);
  const subcommand = family === 'git' ? (gitSubcommand(args) ?? '') : undefined;
  const contacts = subcommand === undefined ? use !== undefined || !takesFiles(command) : GIT_CONTACTS.has(subcommand);
  const settings = family === 'git' ? hostsInGitSettings(command, contacts) : contacts ? hostsInOptions(command) : [];
  for (const word of settings) hosts.addAddress(word);
  if (use) return addListed(command, use, hosts);
  if (!contacts) return;
  for (const registry of registriesOf(command)) hosts.addAddress(registry);
  // Any other program is taken to contact a URL that is a whole argument.
  for (const [at, word] of args.entries()) {
    const [, option = args[at - 1]?.text ?? '', text = ''] = ATTACHED.exec(word.text) ?? [];
    if (takesText(family, option) || /\s/.test(text)) continue;
    const socket =
      family === 'socat' ? /^(?:tcp|udp|openssl|ssl)[46]?(?:-connect)?:([^:,]+)/i.exec(text)?.[1] : undefined;
    const isRepository =
      subcommand !== undefined && (SCP_LIKE.test(text) || (args[at - 1]?.text === 'clone' && text.startsWith('$')));
    if (socket ?? (isUrl(text) || isRepository)) hosts.addAddress({ ...word, text: socket ?? text });
  }
}

function addLineHosts(shell: ShellReading, commands: readonly Command[], hosts: HostCollector): void {
  hosts.doubt(shell.opaque);
  for (const command of commands) if (!hosts.isFull) addCommandHosts(command, hosts);
  for (const path of shell.writes) {
    const [, text] = /^\/dev\/(?:tcp|udp)\/([^/]+)/.exec(path) ?? [];
    if (text) hosts.addAddress({ text, computed: true });
  }
  for (const word of hostsInVariables(shell.assignments)) hosts.addAddress(word);
}

function addArgumentHosts({ all, tool, input }: Arguments, hosts: HostCollector): void {
  let isAddressed = false;
  for (const { role, value } of all) {
    if (typeof value !== 'string') continue;
    if (role !== 'url' && !((role === 'dsn' || role === 'read' || role === 'write') && isUrl(value))) continue;
    hosts.addAddress({ text: value });
    isAddressed = true;
  }
  if (isAddressed || !tool.fetches || tool.searches || all.some(({ declared }) => declared)) return;
  // Some fetch tools take a prompt, and fetch each URL in it.
  for (const value of [input.prompt, input.input, input.query, input.target].flat()) {
    if (typeof value === 'string') for (const [text] of value.matchAll(URL_IN_TEXT)) hosts.addAddress({ text });
  }
}

export function readHosts(
  args: Arguments,
  shell: ShellReading | undefined,
  commands: readonly Command[],
  urls: readonly Word[],
): Found<string> {
  const hosts = new HostCollector();
  if (shell) addLineHosts(shell, commands, hosts);
  for (const url of urls) hosts.addAddress(url);
  addArgumentHosts(args, hosts);
  return hosts;
}
