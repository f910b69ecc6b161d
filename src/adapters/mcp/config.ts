import { readFileSync } from 'node:fs';
import { validateHeaderName } from 'node:http';
import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { z } from 'zod';
import { isObject } from '../../policy/call.js';
import { messageOf, UserError } from '../../util/errors.js';
import { ExactNumber } from '../../util/json.js';

export interface HttpServerConfig {
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
}

export interface StdioServerConfig {
  readonly command: string;
  readonly args: readonly string[];
  /** The whole of its environment. */
  readonly env: Environment;
  readonly cwd?: string | undefined;
  /** Whether several clients may use one process. */
  readonly shared: boolean;
}

export type ServerConfig = (HttpServerConfig | StdioServerConfig) & { readonly pinTools: boolean };

/** It stands in a URL, and in the `mcp__server__tool` of rules. */
export const SERVER_NAME = /^(?!.*__)[A-Za-z0-9][\w.-]{0,63}$/;
export const NAME_RULE = 'A name may have up to 64 letters, digits, dots, dashes and single underscores.';

const NO_SERVER = 'It needs a "url" or a "command".';
const OWN_HEADER = /^(?:connection|content-length|expect|keep-alive|transfer-encoding|upgrade|mcp-session-id)$/i;

/** Gemini CLI's and Windsurf's names for `url`. */
const URL_FIELDS = ['url', 'httpUrl', 'serverUrl'];
const FIELDS = [
  ...URL_FIELDS,
  'type',
  'headers',
  'command',
  'args',
  'env',
  'cwd',
  'shared',
  'pinTools',
  'disabled',
  'enabled',
];
/** With these a client hides some of a server's tools. To ignore them would offer those tools again. */
const HIDDEN_TOOLS = ['disabledTools', 'excludeTools'];
const SHOWN_TOOLS = ['includeTools', 'enabledTools', 'allowedTools', 'tools'];

const REFERENCE = /\$\{(?:env:)?([^}]*?)(?::-([^}]*))?\}/g;

type Environment = Readonly<Record<string, string | undefined>>;

/** Editors have two of their own. */
const variable = (name: string, environment: Environment): string | undefined =>
  name === 'workspaceFolder' ? process.cwd() : environment[name === 'userHome' ? 'HOME' : name];

const expanded = (environment: Environment) =>
  z
    .string('It must be text.')
    .refine((text) => !text.includes('\0'), 'It holds a NUL character.')
    .transform((text, context) =>
      text.replace(REFERENCE, (reference, name: string, fallback: string | undefined) => {
        const value = variable(name, environment) || fallback;
        const fault = name.startsWith('input:')
          ? 'the gateway cannot ask for input. Use a variable'
          : 'that variable is not set, or is empty';
        if (value === undefined) context.addIssue(`It uses ${reference}, and ${fault}.`);
        return value ?? '';
      }),
    );

const scalar = (environment: Environment) =>
  z.preprocess(
    (value) => (value instanceof ExactNumber || typeof value === 'boolean' ? String(value) : value),
    expanded(environment),
  );
const flag = (fallback: boolean) => z.boolean('It must be true or false.').default(fallback);
const unsupported = (fix: string) => z.never(`The gateway does not support it. ${fix}`).optional();

function faultInHeader(name: string, value: string): string | undefined {
  if (OWN_HEADER.test(name)) return 'The gateway sets this header itself. Remove it.';
  if (/[^\t\x20-\x7e]/.test(value)) return 'Its value has a character that HTTP does not allow. Use printable ASCII.';
  try {
    validateHeaderName(name);
    return undefined;
  } catch {
    return 'Its name has a character that HTTP does not allow.';
  }
}

function isPlainUrl(text: string): boolean {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return !!url && /^https?:$/.test(url.protocol) && !url.username && !url.password;
}

const httpEntry = (environment: Environment) =>
  z
    .object({
      type: z
        .enum(
          ['http', 'streamable-http', 'streamableHttp'],
          'It must be "http". The old "sse" transport is not supported.',
        )
        .optional(),
      url: expanded(environment).refine(
        isPlainUrl,
        'It must be an http or https URL. Put any user name and password in "headers".',
      ),
      headers: z
        .record(z.string(), scalar(environment), 'It must be an object.')
        .superRefine((headers, context) => {
          for (const [name, value] of Object.entries(headers)) {
            const message = faultInHeader(name, value);
            if (message) context.addIssue({ code: 'custom', path: [name], message });
          }
        })
        .default({}),
      command: z.never('An entry has a "url" or a "command", and not both.').optional(),
      oauth: unsupported('Put a token in "headers".'),
      pinTools: flag(true),
    })
    .transform(({ url, headers, pinTools }): ServerConfig => {
      const lowered = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value] as const);
      return { url, headers: Object.fromEntries(lowered), pinTools };
    });

const stdioEntry = (environment: Environment) =>
  z
    .object({
      type: z.literal('stdio', 'With a "command", it must be "stdio".').optional(),
      command: expanded(environment).refine((command) => command !== '', 'It is empty.'),
      args: z.array(scalar(environment), 'It must be a list.').default([]),
      env: z.record(z.string(), scalar(environment), 'It must be an object.').default({}),
      cwd: expanded(environment).optional(),
      envFile: unsupported('Name each variable in "env".'),
      shared: flag(true),
      pinTools: flag(true),
    })
    .transform(({ command, args, env, cwd, shared, pinTools }): ServerConfig => {
      const { PATH, HOME } = environment;
      return { command, args, env: { PATH, HOME, ...env }, cwd, shared, pinTools };
    });

const SWITCHES = z.object({ disabled: flag(false), enabled: flag(true) });

const folded = (field: string): string => field.toLowerCase().replace(/[\s_-]|s$/g, '');

/** Clients keep fields of their own in an entry, so an unknown one is a fault only if it would be missed. */
function faultInField(field: string, value: unknown): string | undefined {
  const tools = [value].flat();
  if (HIDDEN_TOOLS.includes(field) ? tools.length > 0 : SHOWN_TOOLS.includes(field) && !tools.includes('*')) {
    return 'The gateway does not support it. Use a rule with "deny_tools" or "allow_tools".';
  }
  const meant = FIELDS.find((known) => folded(known) === folded(field));
  return meant === undefined || meant === field ? undefined : `It must be written "${meant}".`;
}

function readText(file: string): string {
  try {
    const bytes = readFileSync(file);
    const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (error) {
    throw new UserError(`${file} cannot be read: ${messageOf(error)}`);
  }
}

function parseText(file: string, text: string): unknown {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split(/\r\n?|\n/).length;
    throw new UserError(`${file}, line ${line}: It is not valid JSON (${printParseErrorCode(errors[0].error)}).`);
  }
  const valueOf = (node: Node, path: readonly (string | number)[]): unknown => {
    const { type, offset, length, children = [] } = node;
    // A number goes to its server as it was typed, be it a version such as 3.10 or an id of 20 digits.
    if (type === 'number') return new ExactNumber(text.slice(offset, offset + length));
    if (type === 'array') return children.map((child, at) => valueOf(child, [...path, at]));
    if (type !== 'object') return node.value;
    const fields = new Map<string, unknown>();
    for (const [key, value] of children.map((property) => property.children as [Node, Node])) {
      const name = key.value as string;
      if (fields.has(name)) throw new UserError(`${file}: ${[...path, name].join('.')}: It is there twice.`);
      fields.set(name, valueOf(value, [...path, name]));
    }
    return Object.fromEntries(fields);
  };
  return valueOf(tree!, []);
}

/** The servers of a file as Claude Code, Cursor or VS Code keep it. Throws with the file and the field that is wrong. */
export function readServers(file: string, environment: Environment): Map<string, ServerConfig> {
  const wrong = (path: readonly PropertyKey[], message: string): UserError =>
    new UserError(`${file}: ${path.join('.')}: ${message}`);
  const root = parseText(file, readText(file));
  const field = isObject(root) && !('mcpServers' in root) && 'servers' in root ? 'servers' : 'mcpServers';
  const entries = isObject(root) ? root[field] : undefined;
  if (!isObject(entries)) throw wrong([field], 'It must be an object, with an entry for each server.');
  if (field === 'mcpServers' && 'servers' in (root as object))
    throw wrong(['servers'], 'Move its entries to "mcpServers".');

  const servers = new Map<string, ServerConfig>();
  for (const [name, entry] of Object.entries(entries)) {
    const checked = <Value>(schema: z.ZodType<Value>, value: unknown): Value => {
      const { data, error } = schema.safeParse(value);
      if (error) throw wrong([field, name, ...error.issues[0]!.path], error.issues[0]!.message);
      return data;
    };
    if (!isObject(entry)) throw wrong([field, name], NO_SERVER);
    const { disabled, enabled } = checked(SWITCHES, entry);
    if (disabled || !enabled) continue;
    if (!SERVER_NAME.test(name)) throw wrong([field, name], NAME_RULE);
    for (const [key, value] of Object.entries(entry)) {
      const fault = faultInField(key, value);
      if (fault) throw wrong([field, name, key], fault);
    }
    const url = URL_FIELDS.find((key) => key in entry);
    if (!url && !('command' in entry)) throw wrong([field, name], NO_SERVER);
    servers.set(
      name,
      url ? checked(httpEntry(environment), { ...entry, url: entry[url] }) : checked(stdioEntry(environment), entry),
    );
  }
  return servers;
}
