import { CURL_VALUED } from '../hosts/programs.js';
import { byName, isGiven, type SplitArguments, splitArguments, valuesOf } from '../operands.js';
import { abbreviating } from '../shell/options.js';
import { type Command, isOption, setOf, type Word } from '../shell/reading.js';
import { FD_EXEC } from '../shell/wrappers/each.js';
import type { FileAccess } from './access.js';
import { type AddFiles, byAppearance, byTable, Files, HERE, looksLikePath, part } from './files.js';
import { soughtByFd } from './listings.js';
import { FILE_USES, REWRITES_WITH } from './programs.js';

const dd: AddFiles = ({ args }, files) => {
  const given = (name: string): Word[] =>
    args.flatMap((word) => (word.text.startsWith(name) ? part(word, word.text.slice(3)) : []));
  files.read(given('if='));
  files.write(given('of='));
};

const TAR_VALUED = abbreviating(
  '-f --file -C --directory -T --files-from -X --exclude-from --exclude -I --strip-components',
  '--create --append --update --extract --get --to-stdout',
);

const tar: AddFiles = ({ args: [first, ...rest] }, files) => {
  if (!first) return;
  // In the old style, as in `tar xfC a.tar out`, the values follow in the order of their letters.
  const leading = isOption(first)
    ? [first]
    : [...first.text.slice(0, 16)].flatMap((letter) => [
        { text: `-${letter}` },
        ...(TAR_VALUED.has(`-${letter}`) ? rest.splice(0, 1) : []),
      ]);
  const split = splitArguments([...leading, ...rest], TAR_VALUED);
  const archive = valuesOf(split, '-f', '--file');
  const folders = valuesOf(split, '-C', '--directory');
  files.read(valuesOf(split, '-T', '--files-from'));
  if (isGiven(split, '-c', '--create', '-r', '--append', '-u', '--update')) {
    files.write(archive);
    files.in(folders[0]).read(split.operands, true);
    return;
  }
  files.read(archive);
  if (!isGiven(split, '-x', '--extract', '--get') || isGiven(split, '-O', '--to-stdout')) return;
  files.write(folders.length > 0 ? folders : [HERE]);
  files.in(folders[0]).write(split.operands);
};

const zip: AddFiles = ({ args }, files) => {
  const end = args.findIndex(({ text }) => text === '-x' || text === '--exclude');
  const { operands } = splitArguments(end < 0 ? args : args.slice(0, end), setOf('-P -b -n -t'));
  files.write(operands.slice(0, 1));
  files.read(operands.slice(1), true);
};

const unzip: AddFiles = ({ args }, files) => {
  const split = splitArguments(args, setOf('-d -P -x'));
  files.read(split.operands.slice(0, 1));
  if (!isGiven(split, '-l', '-p', '-t', '-v', '-Z')) files.write([valuesOf(split, '-d')[0] ?? HERE]);
};

const sevenZip: AddFiles = (command, files) => {
  const [verb, ...rest] = command.args;
  if (verb?.text === 'a' || verb?.text === 'u') return zip({ ...command, args: rest }, files);
  const split = splitArguments(rest, setOf('-o -p'));
  files.read(split.operands.slice(0, 1));
  if (verb?.text === 'x' || verb?.text === 'e') files.write([valuesOf(split, '-o')[0] ?? HERE]);
};

const curl: AddFiles = ({ args }, files) => {
  const split = splitArguments(args, CURL_VALUED);
  const [folder] = valuesOf(split, '--output-dir');
  files.in(folder).write(valuesOf(split, '-o', '--output'));
  files.write(valuesOf(split, '-D', '--dump-header', '-c', '--cookie-jar', '--trace', '--trace-ascii', '--stderr'));
  if (isGiven(split, '-O', '--remote-name', '--remote-name-all')) files.write([folder ?? HERE]);
  files.read(valuesOf(split, '-T', '--upload-file', '-K', '--config', '--key', '-E', '--cert', '--netrc-file'));
  for (const [name, value] of split.options) {
    const mark = /^(?:-F|--form)$/.test(name)
      ? /^[^=]*=[@<]([^;]*)/
      : /^(?:-[dH]|--(?:data(?!-raw)|json|header))/.test(name)
        ? /^\w*@(.*)/
        : undefined;
    const path = value && mark?.exec(value.text)?.[1];
    if (path) files.read([part(value, path)]);
  }
  files.read(split.operands.flatMap((word) => (/^file:/i.test(word.text) ? part(word, pathOfFileUrl(word.text)) : [])));
};

export const pathOfFileUrl = (url: string): string =>
  url
    .replace(/^file:(?:\/\/[^/]*)?(?:\/(?=[a-z]:))?|[?#].*/gi, '')
    .replace(/%([2-7][\da-f])/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)));

const find: AddFiles = ({ args }, files) => {
  const after = (option: RegExp): Word[] => args.filter((_, at) => option.test(args[at - 1]?.text ?? ''));
  const end = args.findIndex(({ text }) => /^(?:-[a-z]{2}|[(!]$)/.test(text));
  const given = (end < 0 ? args : args.slice(0, end)).filter((word) => !isOption(word));
  const folders = given.length > 0 ? given : [HERE];
  files.write(after(/^-f(?:print[0f]?|ls)$/));
  files.read(given.map(({ text }) => ({ text })));
  if (!args.some(({ text }) => text === '-delete')) return;
  const named = after(/^-i?name$/).slice(0, 8);
  files.write(folders, named.length === 0);
  for (const folder of folders) files.in(folder).write(named);
};

/** What it finds is read only if it runs a command on it. */
const fd: AddFiles = ({ args }, files) => {
  if (args.some(({ text }) => FD_EXEC.test(text))) files.read(soughtByFd(args));
};

const patch: AddFiles = ({ args, stdin }, files) => {
  const split = splitArguments(args, setOf('-p -d -i -o -r -F --directory --input --output --strip'));
  const inFolder = files.in(valuesOf(split, '-d', '--directory')[0]);
  const targets = [...valuesOf(split, '-o', '--output'), ...split.operands.slice(0, 1)];
  if (isGiven(split, '--dry-run')) return;
  if (targets.length > 0) inFolder.write(targets);
  else inFolder.patch(stdin);
};

const GIT_GLOBALS = setOf('-C -c --git-dir --work-tree --namespace --config-env');
const GIT_VALUED = setOf('-b -B -o -e -S -G -s --source --branch --origin --depth --author --reference --filter -c');
const GIT_CHANGES = setOf('checkout switch reset clean pull merge rebase stash cherry-pick revert am commit init');

const git: AddFiles = ({ args, stdin }, outer) => {
  const at = args.findIndex((word, place) => !isOption(word) && !GIT_GLOBALS.has(args[place - 1]?.text ?? ''));
  if (at < 0) return;
  const folders = valuesOf(splitArguments(args.slice(0, at), GIT_GLOBALS), '-C', '--work-tree');
  const files = outer.in(folders[0]);
  const subcommand = args[at]!.text;
  const rest = args.slice(at + 1);
  const split = splitArguments(rest, GIT_VALUED);
  if (GIT_CHANGES.has(subcommand)) outer.write(folders);
  if (subcommand === 'apply' && !isGiven(split, '--check', '--stat')) files.patch(stdin);
  files.write(changedByGit(subcommand, split, rest));
  if (/^(?:check-ignore|status|ls-files|rm|restore)$/.test(subcommand)) return;
  const paths =
    subcommand === 'grep' && !isGiven(split, '-e') ? rest.filter((word) => word !== split.operands[0]) : rest;
  byAppearance(
    {
      family: `git-${subcommand}`,
      args: paths.filter((_, place) => !/^-(?:[eSG]|[a-z]*m)$/.test(paths[place - 1]?.text ?? '')),
    },
    files,
  );
};

function changedByGit(subcommand: string, split: SplitArguments, args: readonly Word[]): readonly Word[] {
  const { operands } = split;
  switch (subcommand) {
    case 'rm':
    case 'mv':
    case 'init':
      return isGiven(split, '--cached') ? [] : operands;
    case 'restore':
      return isGiven(split, '--staged', '-S') && !isGiven(split, '--worktree', '-W') ? [] : operands;
    case 'checkout':
      return args.slice(args.findIndex(({ text }) => text === '--') + 1 || args.length);
    case 'clone':
      return [operands[1] ?? HERE];
    case 'worktree':
      return /^(?:add|remove)$/.test(operands[0]?.text ?? '') ? operands.slice(1, 2) : [];
    case 'config':
      return isGiven(split, '--global') && operands.length > 1 ? [{ text: '~/.gitconfig' }] : [];
    default:
      return [];
  }
}

/** `perl -pi -e …` and `ruby -i -pe …` */
const inPlaceScript: AddFiles = (command, files) => {
  const split = splitArguments(command.args, setOf('-e -E -I -M -r'));
  const scripts = isGiven(split, '-e', '-E') ? 0 : 1;
  byAppearance({ family: command.family, args: split.operands }, files);
  if (command.args.some(({ text }) => /^-[\dalnpsw]*i/.test(text))) files.write(split.operands.slice(scripts));
};

const COPY_VALUED = setOf('-n --namespace -c --container --profile --region --exclude --include');

/** `docker cp` and `aws s3 cp` write to their last operand if it is on this machine. */
const copiesDown: AddFiles = (command, files) => {
  const { operands } = splitArguments(command.args, COPY_VALUED);
  const verb = operands.slice(0, 2).findIndex(({ text }) => /^(?:cp|sync|rsync|mv|copy)$/.test(text));
  const [source, target] = verb < 0 ? [] : operands.slice(verb + 1);
  if (source && target && !target.text.includes(':')) files.write([target]);
  byAppearance(command, files);
};

const wget: AddFiles = (command, files) => {
  const placesFile = /^-[a-z]*[OP]|^--(?:output-document|directory-prefix|spider|version|help)/;
  if (!command.args.some(({ text }) => placesFile.test(text))) files.write([HERE]);
  wgetOptions(command, files);
};
const wgetOptions = byTable(FILE_USES.get('wget')!);

const KEYGEN_VALUED = setOf('-a -b -C -E -f -F -I -m -n -N -O -P -R -s -t -V -Y -z');

/** Its `-f` names the key that it makes, unless it is asked only to show something of one. */
const sshKeygen: AddFiles = ({ args }, files) => {
  const split = splitArguments(args, KEYGEN_VALUED);
  const keys = valuesOf(split, '-f');
  files.read([...valuesOf(split, '-s'), ...split.operands]);
  if (isGiven(split, '-l', '-L', '-B', '-y', '-e', '-i', '-F', '-Y')) files.read(keys);
  else files.write(keys);
};

/** These write their last operand. */
const writesLast: AddFiles = (command, files) => {
  byAppearance(command, files);
  files.write(command.args.slice(-1).filter(({ text }) => command.args.length > 1 && looksLikePath(text)));
};

const FORMATTER_VALUED = setOf('-c --config --config-path --ignore-path --ignore-pattern --exclude --ext --plugin');

const formatter: AddFiles = (command, files) => {
  const { family, args } = command;
  const says = (word: RegExp | undefined): boolean => args.some(({ text }) => word?.test(text));
  byAppearance(command, files);
  if (says(REWRITES_WITH.get(family)) && !says(/^--(?:check|diff|dry-run)$/))
    files.write(splitArguments(args, FORMATTER_VALUED).operands.filter(({ text }) => looksLikePath(text)));
};

const PACKAGE_FOLDER = ['--prefix', '--dir', '--cwd', '-C'];

/** A package manager installs into the folder that it is pointed at. */
const packageManager: AddFiles = (command, files) => {
  const split = splitArguments(command.args, new Set(PACKAGE_FOLDER));
  byAppearance(command, files);
  if (/^(?:i|install|ci|add|update|uninstall|remove)$/.test(split.operands[0]?.text ?? ''))
    files.write(valuesOf(split, ...PACKAGE_FOLDER));
};

const OWN_SYNTAX = byName<AddFiles>({
  [[...REWRITES_WITH.keys()].join(' ')]: formatter,
  'npm pnpm yarn': packageManager,
  dd,
  'ffmpeg convert magick sox ditto': writesLast,
  'tar bsdtar gtar': tar,
  zip,
  unzip,
  '7z 7za': sevenZip,
  curl,
  wget,
  'ssh-keygen': sshKeygen,
  find,
  'fd fdfind': fd,
  patch,
  git,
  'apply_patch applypatch': ({ args, stdin }, files) => files.patch(args[0] ?? stdin),
  'perl ruby': inPlaceScript,
  'docker podman kubectl aws gsutil rclone': copiesDown,
});
const BY_PROGRAM = new Map([...Array.from(FILE_USES, ([name, use]) => [name, byTable(use)] as const), ...OWN_SYNTAX]);

/** Whether it is known which of the program's arguments are files. */
export const takesFiles = ({ family }: Command): boolean => FILE_USES.has(family);

export function addCommandFiles(command: Command, access: FileAccess): void {
  const files = new Files(access, command.folder);
  const { text } = command.name;
  // A script is read by whatever runs it.
  if (looksLikePath(text) && text !== '.' && !text.includes('bin/')) files.read([{ text }]);
  (BY_PROGRAM.get(command.family) ?? byAppearance)(command, files);
}
