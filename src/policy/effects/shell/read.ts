import type { ToolInput } from '../../call.js';
import { callsTools } from '../arguments/guess.js';
import { type Argument, Arguments, wordOf } from '../arguments/read-arguments.js';
import { forEachCall } from './code/calls.js';
import { Reader } from './reader.js';
import { PLACEHOLDER, quote, type ShellReading } from './reading.js';

const RUNS = new Set(['command', 'lines', 'code']);

/** The folder that a call asks to be run in. */
export function folderOf(input: ToolInput): string | undefined {
  const named = input.cwd ?? input.workdir ?? input.working_directory ?? input.workingDirectory ?? input.working_dir;
  // Without a command, Gemini CLI's `dir_path` is the folder to list or search.
  const folder = named ?? (input.command === undefined ? undefined : input.dir_path);
  return typeof folder === 'string' && folder !== '' ? folder : undefined;
}

/** Reads every command among a call's arguments, or returns undefined if it has none. */
export function readShell(
  input: ToolInput,
  args = new Arguments({ server: null, tool: '', input }),
): ShellReading | undefined {
  if (args.all.length === 0 && !args.tool.wrapsProgram) return undefined;
  const given = args.all.filter(({ role }) => RUNS.has(role));
  if (given.length === 0) return readNamedCommand(args) ?? readLooseLines(args);
  const reader = readerFor(input);
  for (const argument of given) {
    if (reader.reading.cutShort) break;
    if (argument.role === 'code') readCode(reader, String(argument.value));
    else readCommand(reader, argument, args);
  }
  return reader.reading;
}

const SHELL_TOOL_CALL = /^tools\.(?:exec_command|shell_command|shell|write_stdin)$/;

function readCode(reader: Reader, source: string): void {
  reader.readCode(source);
  if (!callsTools(source)) return;
  // Code that calls the agent's own shell is no more than a way to write a line, so what it computes is in doubt.
  forEachCall(source, 'javascript', ({ callee, args }) => {
    if (!SHELL_TOOL_CALL.test(callee) || reader.reading.cutShort) return;
    const line = args[0]?.items?.find(({ key }) => key === 'cmd' || key === 'command' || key === 'chars');
    if (line?.key === 'chars') reader.read(line.text);
    else if (!callee.endsWith('stdin') && (line?.items ?? [line]).some((word) => word?.computed ?? !word))
      reader.read(PLACEHOLDER);
  });
}

function readCommand(reader: Reader, { role, value, holder }: Argument, { tool }: Arguments): void {
  const more = role === 'lines' ? undefined : (holder.args ?? holder.arguments ?? holder.argv);
  const words = Array.isArray(more) ? more.map(wordOf) : [];
  const [program = ''] = tool.commandWords;
  // A tool named `git` may take `push` or `git push`.
  const lacksProgram =
    tool.wrapsProgram && (typeof value === 'string' ? value.trim().split(/\s/, 1) : value)[0] !== program;
  if (typeof value === 'string') {
    const tail = typeof more === 'string' && more !== value ? [more] : words.map(quote);
    const line = tail.length ? [value.trimEnd(), ...tail].join(' ') : value;
    reader.read(line);
    if (lacksProgram) reader.read([...tool.commandWords, line].join(' '));
  } else if (/\s/.test(value[0] ?? '') && !/^(?:\/|[A-Za-z]:\\)/.test(value[0] ?? '')) {
    // No program is called `git push`, so a tool that takes this array runs it as a list of lines.
    reader.read([...value, ...words].join('\n'));
  } else {
    reader.read([...value, ...words]);
    if (lacksProgram) reader.read([...tool.commandWords, ...value, ...words]);
  }
}

/** A tool that is given a program apart from its arguments, or is named after the program. */
function readNamedCommand({ all, tool, input }: Arguments): ShellReading | undefined {
  const given = all.find(({ role }) => role === 'args');
  if (!given && !tool.wrapsProgram) return undefined;
  const { value = [], holder = input } = given ?? {};
  const program = holder.program ?? holder.executable ?? holder.binary ?? holder.bin;
  const start =
    typeof program === 'string' ? [program] : tool.isShell && !tool.wrapsProgram ? [] : [...tool.commandWords];
  if (typeof holder.subcommand === 'string') start.push(...holder.subcommand.split(' '));
  if (holder.force === true) start.push('--force');

  const reader = readerFor(input);
  if (typeof value === 'string') {
    if (!tool.isShell && !tool.wrapsProgram && program === undefined) return undefined;
    reader.read(value.startsWith(`${start[0]} `) ? value : [...start.map(quote), value].join(' '));
  } else if (start.length > 0) reader.read(value[0] === start[0] ? value : [...start, ...value]);
  else if (value[0]?.startsWith('-')) reader.read(['sh', ...value]);
  else reader.read(/\s/.test(value[0] ?? '') ? value.join('\n') : value);
  return reader.reading;
}

/** A shell tool with no `command` keeps its line under some other name. */
function readLooseLines(args: Arguments): ShellReading | undefined {
  const lines = args.tool.isShell ? args.texts('loose') : [];
  if (lines.length === 0 || (!args.tool.onlyRunsLines && args.texts('sql').length > 0)) return undefined;
  const reader = readerFor(args.input);
  for (const line of lines) if (!reader.reading.cutShort) reader.read(line);
  const { reading } = reader;
  // A tool named `execute` may as well run a workflow, so text that is no command line raises no doubt, and lifts nothing.
  return args.tool.onlyRunsLines || reading.cutShort ? reading : { ...reading, opaque: undefined, redefines: true };
}

const readerFor = (input: ToolInput): Reader => new Reader(folderOf(input), environmentOf(input.env));

function environmentOf(env: unknown): string[] {
  if (typeof env !== 'object' || env === null) return typeof env === 'string' && env !== '' ? env.split(/\s+/) : [];
  return Object.entries(env).map(([name, value]) => `${name}=${typeof value === 'string' ? value : ''}`);
}
