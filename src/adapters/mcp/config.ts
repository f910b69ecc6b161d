import { readFileSync } from 'node:fs';
import { validateHeaderName, validateHeaderValue } from 'node:http';
import { parse, type ParseError, printParseErrorCode, visit } from 'jsonc-parser';
import { z } from 'zod';
import { isObject } from '../../policy/call.js';
import { messageOf, UserError } from '../../util/errors.js';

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

const REFERENCE = /\$\{(?:env:)?([^}]*?)(?::-([^}]*))?\}/g;

type Environment = Readonly<Record<string, string | undefined>>;

const expanded = (environment: Environment) =>
  z
    .string('It must be text.')
    .refine((text) => !text.includes('\0'), 'It holds a NUL character.')
    .transform((text, context) =>
      text.replace(REFERENCE, (reference, name: string, fallback: string | undefined) => {
        const value = name === 'workspaceFolder' ? process.cwd() : environment[name] || fallback;
        if (value === undefined) context.addIssue(`It uses ${reference}, and no such variable is set.`);
        return value ?? '';
      }),
    );

const scalar = (environment: Environment) =>
  z.preprocess(
    (value) => (['number', 'boolean'].includes(typeof value) ? String(value) : value),
    expanded(environment),
  );
const flag = (fallback: boolean) => z.boolean('It must be true or false.').default(fallback);
const unsupported = (fix: string) => z.never(`The gateway does not support it. ${fix}`).optional();

function isHeader([name, value]: [string, string]): boolean {
  try {
    validateHeaderName(name);
    validateHeaderValue(name, value);
    return true;
  } catch {
    return false;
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
        .refine(
          (headers) => Object.entries(headers).every(isHeader),
          'It has a name or a value that HTTP does not allow.',
        )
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

function readText(file: string): string {
  try {
    const bytes = readFileSync(file);
    const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
    return new TextDecoder(encoding).decode(bytes);
  } catch (error) {
    throw new UserError(`${file} cannot be read: ${messageOf(error)}`);
  }
}

function parseText(file: string, text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true });
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split(/\r\n?|\n/).length;
    throw new UserError(`${file}, line ${line}: It is not valid JSON (${printParseErrorCode(errors[0].error)}).`);
  }
  const seen = new Set<string>();
  visit(text, {
    onObjectProperty(name, _offset, _length, _line, _column, pathOf) {
      const path = [...pathOf(), name];
      if (seen.size === seen.add(JSON.stringify(path)).size)
        throw new UserError(`${file}: ${path.join('.')}: It is there twice.`);
    },
  });
  return value;
}

/** The servers of a file as Claude Code, Cursor or VS Code keep it. Throws with the file and the field that is wrong. */
export function readServers(file: string, environment: Environment): Map<string, ServerConfig> {
  const wrong = (path: readonly PropertyKey[], message: string): UserError =>
    new UserError(`${file}: ${path.join('.')}: ${message}`);
  const root = parseText(file, readText(file));
  const field = isObject(root) && !('mcpServers' in root) && 'servers' in root ? 'servers' : 'mcpServers';
  const entries = isObject(root) ? root[field] : undefined;
  if (!isObject(entries)) throw wrong([field], 'It must be an object, with an entry for each server.');

  const servers = new Map<string, ServerConfig>();
  for (const [name, entry] of Object.entries(entries)) {
    if (!SERVER_NAME.test(name)) throw wrong([field, name], NAME_RULE);
    if (!isObject(entry) || !('url' in entry || 'command' in entry)) {
      throw wrong([field, name], 'It needs a "url" or a "command".');
    }
    if (entry.disabled === true) continue;
    const { data, error } = ('url' in entry ? httpEntry : stdioEntry)(environment).safeParse(entry);
    if (error) throw wrong([field, name, ...error.issues[0]!.path], error.issues[0]!.message);
    servers.set(name, data);
  }
  return servers;
}
