import type { Arguments } from '../arguments/read-arguments.js';
import type { CodeLiterals } from '../code-literals.js';
import { folderOf } from '../shell/read.js';
import type { Command, ShellReading } from '../shell/reading.js';
import { isRemote, type SqlFile } from '../sql/files.js';
import { FileAccess } from './access.js';
import { addCommandFiles, pathOfFileUrl } from './commands.js';
import { Files } from './files.js';
import { soughtBy } from './listings.js';
import { patchedPaths } from './patch.js';

/** Variables that point a program at a file, such as KUBECONFIG. */
const NAMES_FILE = /^\w{0,64}(?:CONFIG|CREDENTIALS|_FILE|CONFIG_PATH|BASH_ENV)=\S+$/;

const takesNames = ({ commands }: ShellReading, { reads, writes }: FileAccess): boolean =>
  (reads.unknown ?? writes.unknown) !== undefined ||
  commands.some(({ program }) => program === 'xargs' || program === 'parallel');

function addLineFiles(shell: ShellReading, commands: readonly Command[], access: FileAccess): void {
  for (const command of commands) if (!access.reads.isFull || !access.writes.isFull) addCommandFiles(command, access);
  if (takesNames(shell, access))
    for (const [at, command] of commands.entries())
      new Files(access, command.folder).read(soughtBy(command, commands[at - 1]));
  for (const assignment of shell.assignments) {
    const value = assignment.slice(assignment.indexOf('=') + 1);
    if (NAMES_FILE.test(assignment)) access.reads.addPath({ text: value }, undefined);
  }
  access.reads.doubt(shell.opaque);
  access.writes.doubt(shell.opaque);
  for (const { path, folder, writes } of shell.opened) (writes ? access.writes : access.reads).addPath(path, folder);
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
  // A search that names no path looks through the folder that it runs in.
  if (tool.searches && folder !== undefined && !all.some(({ role }) => role === 'read'))
    access.reads.addPath({ text: '.' }, folder, true);
  access.writesUnnamed =
    tool.alwaysChanges && !namesFile && input.command !== 'view' && !all.some(({ declared }) => declared);
  if (access.writesUnnamed) access.writes.doubt('it does not say which file it changes');
}

export function readPaths(
  args: Arguments,
  shell: ShellReading | undefined,
  commands: readonly Command[],
  inCode: CodeLiterals,
  inSql: readonly SqlFile[],
): FileAccess {
  const access = new FileAccess();
  const files = new Files(access, folderOf(args.input));
  for (const patch of inCode.patches) files.patch(patch);
  files.read(inCode.reads);
  files.write(inCode.writes);
  if (shell) addLineFiles(shell, commands, access);
  for (const file of inSql)
    if (!isRemote(file)) (file.writes ? access.writes : access.reads).addPath(file.path, file.folder ?? files.folder);
  addArgumentFiles(args, access);
  return access;
}
