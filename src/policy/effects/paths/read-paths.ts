import type { Arguments } from '../arguments/read-arguments.js';
import { folderOf } from '../shell/read.js';
import type { Command, ShellReading, Word } from '../shell/reading.js';
import { FileAccess, type PathCollector } from './access.js';
import { addCommandFiles, Files, pathOfFileUrl } from './commands.js';
import { patchedPaths } from './patch.js';

const MAX_FOLDERS = 8;
/** Variables that point a program at a file, such as KUBECONFIG. */
const NAMES_FILE = /^\w{0,64}(?:CONFIG|CREDENTIALS|_FILE|CONFIG_PATH|BASH_ENV)=\S+$/;

function addLineFiles(shell: ShellReading, commands: readonly Command[], access: FileAccess): void {
  for (const command of commands) if (!access.reads.isFull || !access.writes.isFull) addCommandFiles(command, access);
  for (const assignment of shell.assignments) {
    const value = assignment.slice(assignment.indexOf('=') + 1);
    if (NAMES_FILE.test(assignment)) access.reads.addPath({ text: value }, undefined);
  }
  access.reads.doubt(shell.opaque);
  access.writes.doubt(shell.opaque);
  if (shell.reads.length + shell.writes.length === 0) return;

  // A reading does not say which command a redirection is part of, so it may be in any folder that the line works in.
  const folders = [...new Set(commands.filter(({ program }) => program !== 'cd').map(({ folder }) => folder))];
  const starts = folders.length > MAX_FOLDERS ? ['$PWD'] : folders.length > 0 ? folders : [commands[0]?.folder];
  const add = (paths: readonly string[], to: PathCollector): void => {
    for (const text of paths) for (const folder of starts) to.addPath({ text, computed: true }, folder);
  };
  add(shell.reads, access.reads);
  add(shell.writes, access.writes);
}

function addArgumentFiles({ all, input, tool }: Arguments, access: FileAccess): void {
  const folder = folderOf(input);
  const whole = tool.searches || tool.transfers !== undefined || input.recursive === true;
  let namesFile = false;
  for (const { role, value } of all) {
    if (typeof value !== 'string') continue;
    const isFileUrl = /^file:/i.test(value);
    const text = isFileUrl ? pathOfFileUrl(value) : value.trim();
    if (role === 'patch') {
      const paths = patchedPaths(value);
      for (const path of paths) access.writes.addPath({ text: path }, folder);
      namesFile ||= paths.length > 0;
    } else if (
      role === 'url' ? isFileUrl || (tool.showsFiles && /^[./~]/.test(text)) : role === 'read' || role === 'write'
    ) {
      if (/^\w{2,}:\/\//.test(text)) continue;
      (role === 'write' ? access.writes : access.reads).addPath({ text }, folder, whole);
      namesFile ||= role === 'write';
    } else if (role === 'glob' && !text.startsWith('!')) access.reads.addPath({ text }, folder);
  }
  access.writesUnnamed =
    tool.alwaysChanges && !namesFile && input.command !== 'view' && !all.some(({ declared }) => declared);
  if (access.writesUnnamed) access.writes.doubt('it does not say which file it changes');
}

export function readPaths(
  args: Arguments,
  shell: ShellReading | undefined,
  commands: readonly Command[],
  patches: readonly Word[],
): FileAccess {
  const access = new FileAccess();
  for (const patch of patches) new Files(access, undefined).patch(patch);
  if (shell) addLineFiles(shell, commands, access);
  addArgumentFiles(args, access);
  return access;
}
