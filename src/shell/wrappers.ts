import { hasAny, readOptions, valueOf } from './options.js';
import { type Command, isOption, joinWords, operandsOf, setOf, UNKNOWN, type Word } from './reading.js';

/** Something that a command starts in its turn. */
export type Launch =
  | { readonly kind: 'argv'; readonly words: readonly Word[] }
  | { readonly kind: 'line'; readonly word: Word; readonly deferred?: boolean }
  /** A shell that reads its commands from standard input. */
  | { readonly kind: 'stdin' }
  /** A program in a language other than the shell's. */
  | { readonly kind: 'code'; readonly word: Word };

type Unwrap = (args: readonly Word[], stdin: Word | undefined) => Launch[];

interface Syntax {
  /** Options that take a value. */
  readonly valued?: string;
  /** How many operands, such as a host or a duration, come before the command. */
  readonly skip?: number;
  /** Options whose value is a shell line. */
  readonly line?: string;
  /** Options with which nothing is started. */
  readonly inert?: string;
  /** The command's words are joined and given to a shell. */
  readonly joins?: boolean;
  /** With no command, it starts a shell. */
  readonly shell?: boolean;
}

const STDIN: Launch[] = [{ kind: 'stdin' }];
const argv = (words: readonly Word[]): Launch[] => [{ kind: 'argv', words }];
const line = (word: Word): Launch[] => [{ kind: 'line', word }];

/** A wrapper of the usual form: options, perhaps some operands, then the command. */
function wrapper(syntax: Syntax = {}): Unwrap {
  const lines = setOf(syntax.line ?? '');
  const valued = setOf(`${syntax.valued ?? ''} ${syntax.line ?? ''}`);
  const inert = setOf(`${syntax.inert ?? ''} --help --version`);
  return (args) => {
    let options = readOptions(args, valued);
    for (let skipped = 0; ; skipped++) {
      if (hasAny(options, inert)) return [];
      const text = valueOf(options, lines);
      if (text) return line(joinWords([text, ...options.rest]));
      if (skipped === (syntax.skip ?? 0)) break;
      options = readOptions(options.rest.slice(1), valued);
    }
    if (options.rest.length === 0) return syntax.shell ? STDIN : [];
    return syntax.joins ? line(joinWords(options.rest)) : argv(options.rest);
  };
}

/** A program that is a wrapper only under some subcommands, such as `docker exec`. */
function subcommands(valued: string, table: Record<string, Unwrap>): Unwrap {
  const globals = setOf(valued);
  const unwraps = new Map(Object.entries(table));
  return (args, stdin) => {
    const { rest } = readOptions(args, globals);
    return unwraps.get(rest[0]?.text ?? '')?.(rest.slice(1), stdin) ?? [];
  };
}

const SHELL_VALUED = setOf('-o -O --rcfile --init-file');

const shell: Unwrap = (args) => {
  const dashed = args.map((word) => (/^\+[a-z]+$/i.test(word.text) ? { text: `-${word.text.slice(1)}` } : word));
  const options = readOptions(dashed, SHELL_VALUED);
  const rest = options.rest[0]?.text === '-' ? options.rest.slice(1) : options.rest;
  if (options.given.has('-c')) return rest[0] ? line(rest[0]) : [];
  if (hasAny(options, ['--help', '--version'])) return [];
  return options.given.has('-s') || rest.length === 0 ? STDIN : script(rest);
};

function script(words: readonly Word[]): Launch[] {
  const path = words[0]?.text ?? '';
  if (/^\/(?:dev\/stdin|(?:dev|proc\/self)\/fd\/0)$/.test(path)) return STDIN;
  return /^\/(?:dev|proc\/self)\/fd\//.test(path) ? line(UNKNOWN) : argv(words);
}

const SU_VALUED = setOf('-c --command --session-command -s --shell -g --group -G -u --user -w');

/** `su` takes its options before or after the user's name. */
const su: Unwrap = (args) => {
  let rest = args;
  for (let operands = 0; operands < 3; operands++) {
    const options = readOptions(rest, SU_VALUED);
    const text = valueOf(options, ['-c', '--command', '--session-command']);
    if (text) return line(text);
    if (hasAny(options, ['-u', '--user'])) return argv(options.rest);
    rest = options.rest.slice(1);
  }
  return STDIN;
};

const XARGS_VALUED = setOf(`-a -d -E -I -J -L -n -P -R -s -S --arg-file --delimiter --max-args --max-procs --max-chars
  --process-slot-var`);

const xargs: Unwrap = (args, stdin = UNKNOWN) => {
  const options = readOptions(args, XARGS_VALUED);
  if (options.rest.length === 0) return [];
  const mark = valueOf(options, ['-I', '-J', '--replace'])?.text ?? (hasAny(options, ['-i', '--replace']) && '{}');
  if (mark) return argv(fill(options.rest, mark, { ...stdin, text: stdin.text.trim() }));
  const items = hasAny(options, ['-0', '--null', '-d']) ? [stdin.text] : (stdin.text.match(/\S+/g) ?? []);
  // xargs has quoting rules of its own.
  return argv([
    ...options.rest,
    ...items.map((text) => ({ ...stdin, text, computed: stdin.computed || /['"\\]/.test(text) })),
  ]);
};

const fill = (words: readonly Word[], mark: string, value: Word): Word[] =>
  words.map((word) => {
    if (word.text === mark) return value;
    return word.text.includes(mark) ? { ...word, computed: true, downloaded: value.downloaded } : word;
  });

const FIND_RUNS = setOf('-exec -execdir -ok -okdir');
const FIND_TEST = /^-(?:i?(?:name|path|wholename|regex|lname)|[acm](?:time|min)|newer\w*|size|empty|user|group|perm)$/;

/** The folders that a `find` walks whole, which is none if a test narrows it. */
export function foundWhole(args: readonly Word[]): string[] {
  if (args.some(({ text }) => FIND_TEST.test(text))) return [];
  const end = args.findIndex(({ text }) => /^(?:-[a-z]{2}|[(!]$)/.test(text));
  const folders = operandsOf(end < 0 ? args : args.slice(0, end));
  return folders.length ? folders : ['.'];
}

const find: Unwrap = (args) => {
  const [folder] = foundWhole(args);
  const found = folder === undefined ? UNKNOWN : { ...UNKNOWN, text: `${folder}/*` };
  const runs: Word[][] = [];
  let open: Word[] | undefined;
  for (const word of args) {
    if (!open) {
      if (FIND_RUNS.has(word.text)) runs.push((open = []));
    } else if (word.text === ';' || (word.text === '+' && open.at(-1)?.text === '{}')) open = undefined;
    else open.push(word);
  }
  return runs.flatMap((words) => argv(fill(words, '{}', found)));
};

const PARALLEL_VALUED = setOf('-j --jobs -n -N -I -S -a --colsep --delay --timeout --joblog --halt');

/** With no command of its own, `parallel` runs each of its inputs as one. */
const parallel: Unwrap = (args) => {
  const { rest } = readOptions(args, PARALLEL_VALUED);
  if (rest.length === 0) return STDIN;
  return rest[0]?.text === ':::' ? rest.slice(1).flatMap(line) : line(joinWords(rest));
};

const trap: Unwrap = (args) => {
  const word = args.find((arg) => !isOption(arg));
  return word ? [{ kind: 'line', word, deferred: true }] : [];
};

const alias: Unwrap = (args) =>
  args
    .filter(({ text }) => text.includes('='))
    .map((word) => ({
      kind: 'line',
      // Whatever follows the alias where it is used becomes part of the command.
      word: { text: word.text.slice(word.text.indexOf('=') + 1), computed: true },
      deferred: true,
    }));

/** `inline` names the options whose value is the program. */
function interpreter(inline: string, valued = ''): Unwrap {
  const inlines = setOf(inline);
  const all = setOf(`${inline} ${valued} -m`);
  return (args, stdin) => {
    const options = readOptions(args, all);
    const module = options.given.get('-m');
    if (module) return argv([module, ...args.slice(args.includes(module) ? args.indexOf(module) + 1 : 1)]);
    const [file] = options.rest;
    const word = valueOf(options, inlines) ?? (file && file.text !== '-' ? file : stdin);
    return word ? [{ kind: 'code', word }] : [];
  };
}

const CONTAINER_VALUED = `-e --env --env-file -u --user -w --workdir -v --volume --name -p --publish --network --net
  --mount --platform -l --label -h --hostname -m --memory --cpus --gpus --restart --add-host --cap-add --cap-drop
  --device --pull --index --pid --ipc --shm-size --security-opt --tmpfs --ulimit --volumes-from --log-driver
  --log-opt --dns --link --expose --group-add --runtime --detach-keys --entrypoint`;
const CONTAINER_OPTIONS = setOf(CONTAINER_VALUED);
const inContainer: Unwrap = (args) => {
  const { given, rest } = readOptions(args, CONTAINER_OPTIONS);
  const entrypoint = given.get('--entrypoint');
  return argv(entrypoint?.text ? [entrypoint, ...rest.slice(1)] : rest.slice(1));
};
const CONTAINERS = { exec: inContainer, run: inContainer };
const compose = subcommands('-f --file -p --project-name --profile --env-file --project-directory', CONTAINERS);

const KUBECTL_VALUED = '-n --namespace --context --kubeconfig --cluster --user -s --server --token --as -c --container';
const afterDashes: Unwrap = (args) => {
  const dashes = args.findIndex(({ text }) => text === '--');
  return dashes < 0 ? [] : argv(args.slice(dashes + 1));
};
const podCommand = wrapper({ valued: KUBECTL_VALUED, skip: 1 });
const inPod: Unwrap = (args, stdin) => (args.some(({ text }) => text === '--') ? afterDashes : podCommand)(args, stdin);

const plain = wrapper();
const npx = wrapper({ valued: '-p --package -w --workspace --prefix --registry --cache', line: '-c --call' });
const runner = wrapper({
  valued: '--with --from --python -p --project --directory --package --extra --group --env-file -n --name --spec',
});

const TABLE: Record<string, Unwrap> = {
  'sh bash zsh dash ash ksh mksh fish csh tcsh': shell,
  'source .': (args) => script(args[0]?.text === '--' ? args.slice(1) : args),
  eval: wrapper({ joins: true }),
  trap,
  alias,
  'su runuser': su,
  xargs,
  find,
  parallel,
  'sudo doas pkexec run0': wrapper({
    valued: `-u --user -g --group -h --host -p --prompt -C --close-from -D --chdir -R --chroot -r --role -t --type
      -T --command-timeout -U --other-user`,
    inert: '-l --list -e --edit',
    shell: true,
  }),
  env: wrapper({ valued: '-u --unset -C --chdir -P -a --argv0', line: '-S --split-string' }),
  command: wrapper({ inert: '-v -V' }),
  exec: wrapper({ valued: '-a' }),
  'builtin nohup setsid busybox toybox unbuffer chronic caffeinate fakeroot noglob cross-env valgrind': plain,
  time: wrapper({ valued: '-f --format -o --output' }),
  'timeout gtimeout': wrapper({ valued: '-s --signal -k --kill-after', skip: 1 }),
  'nice ionice': wrapper({ valued: '-n --adjustment -c --class --classdata' }),
  stdbuf: wrapper({ valued: '-i -o -e --input --output --error' }),
  'taskset chrt gosu su-exec': wrapper({ skip: 1 }),
  chroot: wrapper({ valued: '--userspec --groups', skip: 1, shell: true }),
  'nsenter unshare': wrapper({ valued: '-t --target -S --setuid -G --setgid', shell: true }),
  'strace ltrace': wrapper({ valued: '-e -o -p -s -u -E -P' }),
  'systemd-run': wrapper({ valued: '-u --unit -p --property -E --setenv --uid --gid' }),
  'xvfb-run': wrapper({ valued: '-s --server-args -n --server-num -e -f' }),
  sshpass: wrapper({ valued: '-p -f -d -P' }),
  flock: wrapper({ valued: '-w --wait --timeout -E --conflict-exit-code', line: '-c --command', skip: 1 }),
  script: wrapper({ line: '-c --command', skip: 1 }),
  watch: (args, stdin) =>
    (args.some(({ text }) => text === '-x' || text === '--exec') ? watchArgv : watch)(args, stdin),
  ssh: wrapper({
    valued: '-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w',
    skip: 1,
    joins: true,
    shell: true,
  }),
  'docker podman nerdctl': subcommands('-H --host -c --context --config -l --log-level', {
    ...CONTAINERS,
    container: subcommands('', CONTAINERS),
    compose,
  }),
  'docker-compose podman-compose': compose,
  'kubectl oc': subcommands(KUBECTL_VALUED, { exec: inPod, run: afterDashes, debug: afterDashes }),
  'npx pnpx bunx': npx,
  'npm pnpm yarn bun': subcommands('--prefix -C --dir --cwd -F --filter --workspace', { exec: npx, dlx: npx, x: npx }),
  'uv poetry pipenv pipx pdm hatch conda mamba micromamba': subcommands('--directory --project -C', { run: runner }),
  uvx: runner,
  bundle: subcommands('', { exec: plain }),
  'dotenv aws-vault doppler op mise': afterDashes,
  python: interpreter('-c', '-W -X'),
  'node nodejs': interpreter('-e --eval -p --print', '-r --require --import'),
  'perl ruby': interpreter('-e -E', '-I'),
  php: interpreter('-r', '-d'),
};
const watch = wrapper({ valued: '-n --interval', joins: true });
const watchArgv = wrapper({ valued: '-n --interval' });

const WRAPPERS = new Map(
  Object.entries(TABLE).flatMap(([names, unwrap]) => names.split(' ').map((name) => [name, unwrap] as const)),
);

/** What `command` starts, or undefined if it is no wrapper. */
export const launchesOf = ({ family, args, stdin }: Command): Launch[] | undefined =>
  WRAPPERS.get(family)?.(args, stdin);
