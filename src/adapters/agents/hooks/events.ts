import { basename, dirname, isAbsolute, relative, sep } from 'node:path';
import { UserError } from '../../../util/errors.js';
import { parseJson, repeatsAName, stringifyJson } from '../../../util/json.js';
import type { DecideRequest, OutcomeRequest } from '../protocol.js';

export type CodingAgent = 'claude-code' | 'codex' | 'gemini-cli';

/** A call is about to run. */
export interface BeforeCall {
  readonly agent: CodingAgent;
  readonly request: DecideRequest;
  /** The agent would put a question to the person at its keyboard, if there is one. */
  readonly canAsk: boolean;
  readonly outcome?: undefined;
}

/** A call has run. */
export interface AfterCall {
  readonly agent: CodingAgent;
  readonly request: DecideRequest;
  readonly outcome: OutcomeRequest;
}

export type HookEvent = BeforeCall | AfterCall;

type Fields = Readonly<Record<string, unknown>>;

const BEFORE = ['PreToolUse', 'BeforeTool'];
const AFTER = ['PostToolUse', 'PostToolUseFailure', 'AfterTool'];
/** In its other modes, Claude Code may answer a question without a person. Codex runs the call, and Gemini CLI can hang. */
const MODES_THAT_ASK: readonly unknown[] = ['default', 'acceptEdits', 'plan'];
/** A result is only searched, and must fit in one request. */
const MAX_RESULT_LENGTH = 2 ** 18;

const fieldsOf = (value: unknown): Fields | undefined =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Fields) : undefined;

const textOf = (value: unknown): string | undefined => (typeof value === 'string' && value !== '' ? value : undefined);

function required(event: Fields, name: string): string {
  const text = textOf(event[name]);
  if (text === undefined) throw new UserError(`The hook's event has no ${name}.`);
  return text;
}

function agentOf(event: Fields, name: string): CodingAgent {
  if (name === 'BeforeTool' || name === 'AfterTool') return 'gemini-cli';
  return 'turn_id' in event ? 'codex' : 'claude-code';
}

/** Claude Code keeps a transcript in a folder that is named after the project, with dashes for all but letters and digits. */
function projectByTranscript(folder: string, transcript = ''): string | undefined {
  if (folder.replace(/[^a-z\d]/gi, '-') === basename(dirname(transcript))) return folder;
  return dirname(folder) === folder ? undefined : projectByTranscript(dirname(folder), transcript);
}

const isFullPath = (value: unknown): boolean => typeof value === 'string' && isAbsolute(value);

const pathIn = ({ file_path, notebook_path, path }: Fields): unknown => file_path ?? notebook_path ?? path;

/** A command, a search with no full path, or a file tool with a relative one. */
const dependsOnFolder = (input: Fields): boolean =>
  input.command !== undefined || ((pathIn(input) ?? input.pattern) !== undefined && !isFullPath(pathIn(input)));

/** Only the event says where an earlier `cd` has led, and which folder the rules' relative paths start from. */
function placed(event: Fields, project: string | undefined): Pick<DecideRequest, 'input' | 'project'> {
  const given = fieldsOf(event.tool_input);
  const cwd = textOf(event.cwd);
  if (!given || cwd === undefined || String(event.tool_name).startsWith('mcp_')) return { input: event.tool_input };
  // The agents' own tools ignore a `cwd` that the model makes up, and rules would follow it.
  const { cwd: madeUp, ...input } = given;
  const root = project ?? projectByTranscript(cwd, textOf(event.transcript_path));
  const below = root === undefined ? cwd : relative(root, cwd);
  const folder = below.split(sep)[0] === '..' || isAbsolute(below) ? cwd : below;
  return { input: folder !== '' && dependsOnFolder(input) ? { ...input, cwd: folder } : input, project: root };
}

/** Gemini CLI's own name for an MCP tool does not show where the server's name ends. */
function toolOf(event: Fields): Pick<DecideRequest, 'tool' | 'server' | 'alias'> {
  const name = required(event, 'tool_name');
  const mcp = fieldsOf(event.mcp_context);
  const [server, tool] = [textOf(mcp?.server_name), textOf(mcp?.tool_name)];
  return server && tool ? { server, tool, alias: name } : { tool: name };
}

/** Undefined where only the result's text can tell. A command that is still running has not succeeded. */
function succeededIn(event: Fields, agent: CodingAgent): boolean | undefined {
  const [input, response] = [fieldsOf(event.tool_input), fieldsOf(event.tool_response)];
  if (event.hook_event_name === 'PostToolUseFailure' || response?.interrupted === true) return false;
  if (response?.backgroundTaskId !== undefined || input?.is_background === true) return false;
  if (agent === 'gemini-cli' && response?.error) return false;
  return agent === 'claude-code' && event.tool_name === 'Bash' ? true : undefined;
}

function resultOf(event: Fields): unknown {
  const result = fieldsOf(event.tool_response)?.llmContent ?? event.tool_response ?? event.error ?? '';
  const text = typeof result === 'string' ? result : stringifyJson(result);
  if (text.length <= MAX_RESULT_LENGTH) return result;
  return `${text.slice(0, MAX_RESULT_LENGTH / 2)}\n${text.slice(-MAX_RESULT_LENGTH / 2)}`;
}

/** Parsers differ on a field that is named twice, so what is judged might not be what runs. */
export function parseHookEvent(text: string): unknown {
  const value = parseJson(text.replace(/^\uFEFF/, ''));
  if (value === undefined) throw new UserError("The hook's event is not valid JSON.");
  if (repeatsAName(text)) throw new UserError("The hook's event names a field twice.");
  return value;
}

/** Translates what any of the agents hands its hook. `projectOf` gives the project's top folder, if that is known. */
export function readHookEvent(value: unknown, projectOf?: (agent: CodingAgent) => string): HookEvent {
  const event = fieldsOf(value);
  if (!event) throw new UserError("The hook's event is not a JSON object.");
  const name = required(event, 'hook_event_name');
  if (!BEFORE.includes(name) && !AFTER.includes(name)) {
    throw new UserError(`This hook is only for the events ${[...BEFORE, ...AFTER].join(', ')}.`);
  }
  const agent = agentOf(event, name);
  const origin = { source: 'hook', agent, harness: agent, session_id: required(event, 'session_id') } as const;
  const { tool, server, alias } = toolOf(event);
  if (event.tool_input === undefined) throw new UserError("The hook's event has no tool_input.");
  const [{ input, project }, call_id] = [placed(event, projectOf?.(agent)), textOf(event.tool_use_id)];
  const request = { ...origin, tool, server, alias, input, project, call_id };
  if (BEFORE.includes(name)) {
    return { agent, request, canAsk: agent === 'claude-code' && MODES_THAT_ASK.includes(event.permission_mode) };
  }
  const named = call_id === undefined ? { tool, server, input } : { call_id };
  return { agent, request, outcome: { ...origin, ...named, ok: succeededIn(event, agent), result: resultOf(event) } };
}
