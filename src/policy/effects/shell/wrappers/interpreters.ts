import type { Language } from '../code/tokens.js';
import { readOptions } from '../options.js';
import { PLACEHOLDER, setOf, type Word } from '../reading.js';
import { argv, type Launch, presumed, subcommands, type Unwrap } from './unwrap.js';

interface Syntax {
  readonly language?: Language;
  /** Options whose value is code. Given several times, each adds a line. */
  readonly inline: string;
  /** Other options that take a value. */
  readonly valued?: string;
  /** Spells an option that getopt would misread in the usual way. */
  readonly respell?: (option: string) => string;
}

const codeOf = (lines: readonly Word[], language: Language | undefined): Launch[] =>
  lines.map((word) => ({ kind: 'code', word, language }));

/** The values of every use of these options, where `readOptions` keeps only the last. */
const valuesOf = (all: readonly (readonly [string, Word])[], names: ReadonlySet<string>): Word[] =>
  all.filter(([name]) => names.has(name)).map(([, value]) => value);

/** `node_modules/prisma/build/index.js` is the program `prisma`. */
function installedName(file: Word): Word {
  const [, name] = /node_modules\/([^.@/][^/]*)\/(?!.*node_modules)/.exec(file.text.slice(0, 4096)) ?? [];
  return name ? { text: name } : file;
}

/** A module that is loaded first is code too, and what it is matters if it comes from a pipe. */
const PRELOADS = setOf('-r --require --import --loader -M');

function interpreter({ language, inline, valued = '', respell }: Syntax): Unwrap {
  const inlines = setOf(inline);
  const all = setOf(`${inline} ${valued}`);
  const last = language === 'python' ? ['-m', '-c'] : [];
  const usual = (word: Word): Word =>
    respell && /^-\w[^]{0,64}$/.test(word.text) ? { ...word, text: respell(word.text) } : word;
  return (args, stdin) => {
    const { given, values, rest } = readOptions(args.map(usual), all, last);
    const module = language === 'python' && given.get('-m');
    if (module) return argv([module, ...rest]);
    const lines = [
      ...valuesOf(values, inlines),
      ...valuesOf(values, PRELOADS).filter(({ text }) => text === PLACEHOLDER),
    ];
    if (lines.length > 0) return codeOf(lines, language);
    const [file] = rest;
    if (file && file.text !== '-' && file.text !== '/dev/stdin')
      return file.computed ? codeOf([file], language) : presumed([installedName(file), ...rest.slice(1)]);
    return stdin ? codeOf([stdin], language) : [];
  };
}

const AWK_VALUED = setOf('-F -v -f -e -i -l -E -W --field-separator --assign --file --source --include --load --exec');
const AWK_INLINE = setOf('-e --source');
const AWK_FILES = setOf('-f -E --file --exec');

const AWK_ASSIGNS = setOf('-v --assign');

/** `-v name=value` as a statement, if it is plain enough to be a file's name. */
const asAssignment = ({ text, computed }: Word): string =>
  !computed && /^\w+=[\w./~-]{1,256}$/.test(text) ? `${text.replace('=', '="')}";` : '';

const awk: Unwrap = (args) => {
  const { values, rest } = readOptions(args, AWK_VALUED);
  const given = [...valuesOf(values, AWK_INLINE), ...valuesOf(values, AWK_FILES).filter((file) => file.computed)];
  const hasProgram = values.some(([name]) => AWK_INLINE.has(name) || AWK_FILES.has(name));
  const start = valuesOf(values, AWK_ASSIGNS).slice(0, 16).map(asAssignment).join('');
  const programs = (hasProgram ? given : rest.slice(0, 1)).map((word) =>
    word.computed ? word : { ...word, text: start + word.text },
  );
  return codeOf(programs, 'awk');
};

export const node = interpreter({
  language: 'javascript',
  inline: '-e --eval -p --print',
  valued: `-r --require --import --loader --experimental-loader -C --conditions --input-type --title --env-file
    --inspect-port --test-reporter --test-name-pattern --watch-path --disable-warning`,
  respell: (option) => (option === '-pe' ? '-p' : option),
});

/** The value of `-i`, `-F` or `-x` is optional, so it is whatever else the word holds. */
const withoutAttached = (option: string): string => option.replace(/^(-[^eEIMmr]*?[iFxCdD])[^]*$/, '$1');

export const INTERPRETERS: Record<string, Unwrap> = {
  'python py pypy pypy3 ipython': interpreter({
    language: 'python',
    inline: '-c',
    valued: '-m -W -X --check-hash-based-pycs',
  }),
  'node nodejs tsx ts-node zx': node,
  perl: interpreter({
    language: 'perl',
    inline: '-e -E',
    valued: '-I -M -m',
    respell: withoutAttached,
  }),
  'ruby jruby': interpreter({ language: 'ruby', inline: '-e', valued: '-I -r -C -E --encoding' }),
  php: interpreter({ language: 'php', inline: '-r', valued: '-d -c' }),
  'lua luajit rscript r': interpreter({ inline: '-e', valued: '-l' }),
  'pwsh powershell': interpreter({ inline: '-Command' }),
  deno: subcommands('', {
    eval: (args) => codeOf(readOptions(args, setOf('--ext')).rest.slice(0, 1), 'javascript'),
    'run x': (args) => presumed(readOptions(args, setOf('-c --config')).rest),
  }),
  'awk gawk mawk nawk': awk,
};
