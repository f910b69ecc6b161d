// What well-known programs do with their operands and options, from their manuals.
import { byName } from '../operands.js';
import { setOf } from '../shell/reading.js';

export interface FileUse {
  /** `copy` reads all its operands but the last, and writes that. `update` reads and writes each. */
  readonly operands: 'read' | 'write' | 'update' | 'copy' | 'move' | 'text';
  /** Options whose value is a file that is read. */
  readonly reads?: string;
  readonly writes?: string;
  /** Other options that take a value. */
  readonly valued?: string;
  /** Present if the first operand is a pattern, a script or a mode: the options that give that in its place. */
  readonly script?: string;
  /** Options with which the operands are changed as well. */
  readonly inPlace?: string;
  /** Options with which an `update` changes nothing. */
  readonly showsOnly?: string;
  /** Options with which a folder is taken whole, or true if it always is. */
  readonly recursive?: string | true;
}

const RECURSIVE = '-r -R --recursive';
const TARGET = '-t --target-directory';
const CONTEXT = '-A -B -C -m -e --regexp --max-count --context --after-context --before-context';

export const FILE_USES = byName<FileUse>({
  [`cat tac nl less more bat batcat strings od hexdump rev cmp comm wc file md5sum sha1sum sha256sum sha512sum shasum
    cksum zcat zless base32 ls tree expand`]: { operands: 'read' },
  'head tail': { operands: 'read', valued: '-n -c --lines --bytes' },
  'cut paste join fold column': { operands: 'read', valued: '-d -f -c -b -w --delimiter --fields' },
  diff: { operands: 'read', valued: '-I -x --exclude -L --label', recursive: RECURSIVE },
  'sort shuf base64 iconv': {
    operands: 'read',
    reads: '--files0-from',
    writes: '-o --output',
    valued: '-k -t -S -w --key',
  },
  'grep egrep fgrep zgrep': {
    operands: 'read',
    script: '-e --regexp -f --file',
    reads: '-f --file --include --exclude-from',
    valued: `${CONTEXT} -d --exclude --exclude-dir --label`,
    recursive: RECURSIVE,
  },
  'rg ag ack': {
    operands: 'read',
    script: '-e --regexp -f --file --files',
    reads: '-f --file -g --glob --iglob',
    valued: `${CONTEXT} -t -T -r -j -M -G --type --type-not --replace --max-depth --ignore --ignore-dir`,
    recursive: true,
  },
  'sed gsed': {
    operands: 'read',
    script: '-e --expression -f --file',
    reads: '-f --file',
    valued: '-e --expression -l',
    inPlace: '-i -I --in-place',
  },
  'awk gawk mawk': {
    operands: 'read',
    script: '-f --file -e',
    reads: '-f --file',
    valued: '-F -v -e -i',
    inPlace: '-i',
  },
  'jq yq': {
    operands: 'read',
    script: '-f --from-file',
    reads: '-f --from-file',
    valued: '--indent -o',
    inPlace: '-i --inplace --in-place',
  },
  'vi vim nvim view nano emacs ed ex gzip gunzip bzip2 bunzip2 xz unxz zstd dos2unix': {
    operands: 'update',
    showsOnly: '-c --stdout -t -l -R',
  },
  'black isort rustfmt': {
    operands: 'update',
    reads: '--config --config-path --settings-path',
    valued: '-l --line-length -t --target-version --exclude --extend-exclude --include --profile --skip --edition',
    showsOnly: '--check --check-only --diff',
  },
  'rm srm rimraf trash': { operands: 'write', recursive: true },
  'rmdir unlink tee sponge mkfifo': { operands: 'write' },
  'venv virtualenv': { operands: 'write', valued: '-p --python --prompt' },
  rename: { operands: 'write', script: '-e -E', valued: '-e -E' },
  mkdir: { operands: 'write', valued: '-m --mode' },
  touch: { operands: 'write', valued: '-d -t -r --date --reference' },
  'truncate fallocate': { operands: 'write', valued: '-s --size -r --reference -l --length --offset' },
  shred: { operands: 'write', valued: '-n --iterations -s --size' },
  'chmod chown chgrp chattr': { operands: 'write', script: '--reference -x -w -r', recursive: '-R --recursive' },
  setfacl: { operands: 'write', valued: '-m -x --modify --remove' },
  cp: { operands: 'copy', writes: TARGET, valued: '-S --suffix', recursive: `${RECURSIVE} -a --archive` },
  ln: { operands: 'copy', writes: TARGET, valued: '-S --suffix', recursive: true },
  install: { operands: 'copy', writes: TARGET, valued: '-m -o -g -S --mode --owner --group' },
  mv: { operands: 'move', writes: TARGET, valued: '-S --suffix', recursive: true },
  scp: { operands: 'copy', reads: '-i -F', valued: '-P -o -c -J -l -S', recursive: '-r' },
  rsync: {
    operands: 'copy',
    reads: '--files-from --exclude-from --include-from --password-file',
    writes: '--log-file --backup-dir',
    valued: '-e --rsh -f --filter --exclude --include --port --chmod --chown',
    recursive: true,
  },
  'uniq xxd split': { operands: 'copy', valued: '-f -s -w -l -b -n -a -g' },
  [`echo printf cd pushd popd test [ [[ true false : export unset set read local declare alias which type command basename
    dirname realpath readlink stat du df pwd tr expr seq sleep kill pgrep pkill man fd fdfind locate logger`]: {
    operands: 'text',
  },
  date: { operands: 'text', reads: '-f --file', valued: '-d --date' },
  'psql pgcli': {
    operands: 'text',
    reads: '-f --file',
    writes: '-o --output -L --log-file',
    valued: '-c -h -p -d -U -v',
  },
  wget: {
    operands: 'text',
    reads: '-i --input-file --post-file --body-file --load-cookies --private-key',
    writes: '-O --output-document -o --output-file -a --append-output -P --directory-prefix --save-cookies',
  },
});

/** For a program that is not listed: the usual names of an option that says where output goes. */
export const OUTPUT_OPTION =
  /^(?:-o|--?(?:out|output|out-?(?:file|dir|path)|output-(?:file|dir|directory|path)|log-?file|dest|destination|target-dir|result-file|keyout))$/i;

/** More such options, which mean something else to other programs. */
export const OWN_OUTPUTS = byName({
  'pg_dump pg_dumpall': /^(?:-f|--file)$/,
  'pip pip3': /^(?:-t|--target|--prefix|--root|-d)$/,
  'npm pnpm yarn': /^--pack-destination$/,
  csplit: /^(?:-f|--prefix)$/,
  cpio: /^(?:-[DO]|--directory)$/,
  mktemp: /^(?:-p|--tmpdir)$/,
});

/** Formatters and linters, and the word with which each changes the files that it is given. */
export const REWRITES_WITH = byName({
  'prettier biome gofmt goimports shfmt': /^(?:-w|--write)$/,
  'eslint stylelint': /^--fix$/,
  ruff: /^(?:format|--fix)$/,
  'clang-format autopep8 yapf': /^(?:-i|--in-place)$/,
  rubocop: /^(?:-[aA]|--autocorrect(?:-all)?)$/,
});

/** Options whose value is prose or a pattern, whatever the program. */
const TEXT_OPTION =
  /^(?:-m|--(?:message|title|body|notes|description|summary|comment|reason|subject|grep|regexp?|pattern|filter|query|search|format|pretty|exclude(?:-dir)?|ignore(?:-pattern)?|testNamePattern))$/;
const TEST_RUNNERS = setOf('jest vitest mocha pytest playwright go');

/** Words after which a dotted name, such as `app.env`, is a setting's or a resource's, and no file's. */
export const BEFORE_NAME = byName({
  'git-config': /^(?:(?:--(?:global|local|system|get(?:-all)?|unset|add)|get|set|unset)(?: |$))*$/,
  'npm pnpm yarn': /^config (?:get|set|delete)$/,
  'terraform tofu terragrunt': /^(?:state (?:show|list)|taint|untaint|import)$/,
  'redis-cli valkey-cli': /^(?:h?get|hgetall|h?set|del|exists|type|ttl)$/i,
});

/** Options of one program whose value is a name or an expression. */
const OWN_TEXT_OPTIONS = byName({
  'terraform tofu terragrunt': /^--?(?:target|replace)$/,
});

export const takesText = (family: string, option: string): boolean =>
  TEXT_OPTION.test(option) ||
  OWN_TEXT_OPTIONS.get(family)?.test(option) === true ||
  (TEST_RUNNERS.has(family) && /^-(?:[tkg]|run)$/.test(option));
