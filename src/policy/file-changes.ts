import { posix } from 'node:path';
import type { ShellReading } from './effects/shell/index.js';
import { type Command, operandsOf } from './effects/shell/reading.js';
import { isObject, type ToolInput } from './call.js';

const CHANGE_VERBS =
  /(?:^|_)(?:write|edit|multiedit|patch|replace|append|create|delete|remove|rm|move|rename|copy|mkdir)(?:_|$|file|dir)/;
/** Names that change files even when no argument names one. */
const FILE_TOOLS =
  /(?:^|__)(?:write|edit|multiedit|apply_patch|str_replace|notebook_?edit|rename)$|(?:write|edit|create|delete|remove|rm|move|rename)_?files?$/;
const PATH_KEY = /(?:^|_)(?:paths?|filepath|file_?names?|files?|dir|directory)$/;
const MOVE_KEY = /^(?:source|src|from|destination|dest|dst|to|target)$/;
const PATCH_HEADER = /^(?:\*\*\* (?:(?:Add|Update|Delete) File|Move to): |(?:---|\+\+\+) [ab]\/)(.+)$/gm;
const CHANGES_EVERY_OPERAND = new Set(['rm', 'rmdir', 'unlink', 'mv', 'touch', 'mkdir', 'tee']);
const IN_PLACE = /^(?:-[Enprs]*i|--in-place)/;
const NOT_A_FILE = /^\/dev\/(?:null|stdout|stderr)$/;

const snakeCase = (name: string): string => name.replace(/(?<=[a-z])(?=[A-Z])|[-.]/g, '_').toLowerCase();

/**
 * The paths that a call writes, edits, deletes or moves. Undefined if it is not known to change any,
 * and empty for a file tool that names no path.
 */
export function changedPaths(tool: string, input: ToolInput, shell: ShellReading | undefined): string[] | undefined {
  const byLine = shell ? [...changedByRedirection(shell), ...shell.commands.flatMap(changedByCommand)] : [];
  const byTool = changedByTool(tool, input);
  return byLine.length > 0 ? [...byLine, ...(byTool ?? [])] : byTool;
}

const isFile = (path: string): boolean => path !== '' && !NOT_A_FILE.test(path);

const inFolder = (folder: string | undefined, path: string): string =>
  folder && !/^[/~$]/.test(path) ? posix.join(folder, path) : path;

/** A reading does not say which command a redirection is part of, so after a change of folder it could be anywhere. */
function changedByRedirection({ writes, commands }: ShellReading): string[] {
  const folders = new Set(commands.filter(({ program }) => program !== 'cd').map(({ folder }) => folder));
  const [folder] = folders.size > 1 ? ['$PWD'] : folders;
  return writes.filter(isFile).map((path) => inFolder(folder, path));
}

function changedByCommand({ program, args, folder }: Command): string[] {
  const operands = operandsOf(args)
    .filter(isFile)
    .map((path) => inFolder(folder, path));
  if (CHANGES_EVERY_OPERAND.has(program)) return operands;
  if (program === 'cp' || program === 'ln') return operands.slice(-1);
  const inPlace = (program === 'sed' || program === 'perl') && args.some(({ text }) => IN_PLACE.test(text));
  // The first operand is the script.
  return inPlace ? operands.slice(1) : [];
}

/** Goes by the tool's name and the names of its arguments. */
function changedByTool(tool: string, input: ToolInput): string[] | undefined {
  const name = snakeCase(tool);
  const isFileTool = FILE_TOOLS.test(name);
  // Editor tools that take a sub-command also read.
  if (!(isFileTool || CHANGE_VERBS.test(name)) || input.command === 'view') return undefined;
  const moves = /(?<!re)move|rename|copy/.test(name) && (isFileTool || /dir|folder|file/.test(name));
  const paths = [...namedPaths(input, moves), ...(name.includes('patch') ? patchedPaths(input) : [])];
  return isFileTool || paths.length > 0 ? paths : undefined;
}

/** Looks at the arguments, and at the objects in a list of edits. */
function namedPaths(input: ToolInput, moves: boolean): string[] {
  const edits = Object.values(input).flatMap((value) => (Array.isArray(value) ? value.filter(isObject) : []));
  return [input, ...edits]
    .flatMap((fields) => Object.entries(fields))
    .filter(([key]) => PATH_KEY.test(snakeCase(key)) || (moves && MOVE_KEY.test(key)))
    .flatMap(([, value]) => value)
    .filter((value) => typeof value === 'string');
}

const patchedPaths = (input: ToolInput): string[] =>
  Object.values(input).flatMap((value) =>
    typeof value === 'string' ? Array.from(value.matchAll(PATCH_HEADER), ([, path = '']) => path.trim()) : [],
  );
