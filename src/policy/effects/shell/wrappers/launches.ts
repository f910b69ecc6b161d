import { byName, splitArguments, valuesOf } from '../../operands.js';
import { readOptions } from '../options.js';
import { type Command, literal, setOf } from '../reading.js';
import { compose, docker, kubectl } from './containers.js';
import { fd, find, xargs } from './each.js';
import { git } from './git.js';
import { INTERPRETERS } from './interpreters.js';
import { parallel } from './parallel.js';
import { RUNNERS } from './runners.js';
import { sed } from './sed.js';
import { alias, env, exec, script, shell, su, trap, watch } from './shells.js';
import { SQL_CLIENTS } from './sql-clients.js';
import { type Launch, line, presumed, STDIN, subcommands, type Unwrap, wrapper } from './unwrap.js';

const SHELL = /^(?:\/(?:usr\/)?bin\/)?(?:ba|z|da)?sh$/;

const REMOTE_SHELL = setOf('-e --rsh');
const TAR_RUNS = /^--(?:checkpoint-action=exec|to-command|use-compress-program)=/;
const SEARCH_PATH = setOf('-p');

const plain = wrapper();
const inPane = wrapper({ valued: '-s -n -c -t -e -x -y -F', joins: true });

const PANE_VALUED = setOf('-t -N -c');
/** Keys need not make a line, so they are only taken for a program and its arguments. */
const typed: Unwrap = (args) => {
  const { rest } = readOptions(args, PANE_VALUED);
  const keys = rest.filter(({ text }) => !/^(?:Enter|[CM]-.)$/.test(text));
  return keys.length < rest.length && keys.length > 0
    ? presumed(keys.flatMap(({ text }) => text.split(' ', 64)).map(literal))
    : [];
};

/** `vagrant ssh -c` and its like. */
const lineOption: Unwrap = (args) =>
  args.some(({ text }) => text === 'ssh')
    ? args.flatMap((word, at) => {
        if (word.text.startsWith('--command=')) return line({ ...word, text: word.text.slice('--command='.length) });
        return /^(?:-[cC]|--command)$/.test(args[at - 1]?.text ?? '') ? line(word) : [];
      })
    : [];

const TABLE: Record<string, Unwrap> = {
  'sh bash zsh dash ash ksh mksh fish csh tcsh': shell,
  'source .': (args) => script(readOptions(args, SEARCH_PATH).rest),
  eval: wrapper({ joins: true }),
  trap,
  alias,
  'su runuser': su,
  xargs,
  find,
  'fd fdfind': fd,
  parallel,
  'sed gsed': sed,
  rsync: (args) =>
    valuesOf(splitArguments(args, REMOTE_SHELL), ...REMOTE_SHELL).flatMap((word) => (word.computed ? [] : line(word))),
  'tar gtar': (args) =>
    args.flatMap((word) => (TAR_RUNS.test(word.text) ? line({ ...word, text: word.text.replace(TAR_RUNS, '') }) : [])),
  'microk8s k3s k0s minikube': subcommands('-p --profile', {
    kubectl: (args) => presumed([{ text: 'kubectl' }, ...args.slice(args[0]?.text === '--' ? 1 : 0)]),
  }),
  'at batch': () => STDIN,
  screen: wrapper({ valued: '-S -c -t -p -X -r -x', inert: '-X -r -x -l' }),
  tmux: subcommands('-L -S -f', {
    'new new-session neww new-window splitw split-window run run-shell respawn-pane': inPane,
    'send send-keys': typed,
  }),
  'sudo doas pkexec run0': wrapper({
    valued: `-u --user -g --group -h --host -p --prompt -C --close-from -D --chdir -R --chroot -r --role -t --type
      -T --command-timeout -U --other-user -a --auth-type -c --login-class`,
    switches: '--login',
    inert: '-l --list -e --edit',
    shell: true,
  }),
  env,
  command: wrapper({ inert: '-v -V' }),
  exec,
  'builtin nohup setsid busybox toybox unbuffer chronic caffeinate fakeroot noglob cross-env valgrind nocache eatmydata torsocks catchsegv tini dumb-init':
    plain,
  time: wrapper({ valued: '-f --format -o --output' }),
  'timeout gtimeout': wrapper({ valued: '-s --signal -k --kill-after', skip: 1 }),
  'nice ionice': wrapper({ valued: '-n --adjustment -c --class --classdata' }),
  'proxychains proxychains4': wrapper({ valued: '-f' }),
  'firejail prlimit numactl entr': plain,
  setpriv: wrapper({ valued: '--reuid --regid --ruid --rgid --euid --egid --groups --inh-caps --bounding-set' }),
  sg: wrapper({ line: '-c', skip: 1, joins: true }),
  wsl: wrapper({ valued: '-d --distribution -u --user --cd' }),
  ip: subcommands('', { netns: subcommands('', { exec: wrapper({ skip: 1 }) }) }),
  stdbuf: wrapper({ valued: '-i -o -e --input --output --error' }),
  'taskset chrt gosu su-exec': wrapper({ skip: 1 }),
  chroot: wrapper({ valued: '--userspec --groups', skip: 1, shell: true }),
  nsenter: wrapper({ valued: '-t --target -S --setuid -G --setgid -W --wdns', switches: '--wd', shell: true }),
  unshare: wrapper({
    valued: '-S --setuid -G --setgid -R --root -w --wd --propagation --setgroups --map-user --map-group',
    shell: true,
  }),
  'strace ltrace': wrapper({ valued: '-a -b -e -I -o -O -p -s -S -u -E -P -X --output --trace --user --env --attach' }),
  'systemd-run': wrapper({
    valued: `-u --unit -p --property -E --setenv --uid --gid -H --host -M --machine --description --slice --nice
      --working-directory --service-type --on-active --on-boot --on-calendar`,
  }),
  'xvfb-run': wrapper({
    valued: '-s --server-args -n --server-num -e --error-file -f --auth-file -p --xauth-protocol -w --wait',
  }),
  sshpass: wrapper({ valued: '-p -f -d -P' }),
  flock: wrapper({ valued: '-w --wait --timeout -E --conflict-exit-code', line: '-c --command', skip: 1 }),
  script: wrapper({
    valued: '-B --log-io -I --log-in -O --log-out -T --log-timing -E --echo -m --logging-format -o --output-limit',
    line: '-c --command',
    skip: 1,
  }),
  watch,
  git,
  ssh: wrapper({
    valued: '-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w',
    skip: 1,
    joins: true,
    shell: true,
  }),
  'docker podman nerdctl': docker,
  'docker-compose podman-compose': compose,
  'kubectl oc': kubectl,
  'vagrant gcloud fly flyctl': lineOption,
  ...SQL_CLIENTS,
  ...RUNNERS,
  ...INTERPRETERS,
};

const WRAPPERS = byName(TABLE);

/** Their arguments are text or files' names. */
const START_NOTHING = setOf(`echo printf cat tac head tail less more wc ls grep egrep rg ag man info help tldr which
  whereis type whatis apropos history touch test [ :`);

/** Projects have wrappers of their own, as in `retry 3 make`. */
export const mayBeUnlistedWrapper = ({ family }: Command): boolean =>
  !WRAPPERS.has(family) && !START_NOTHING.has(family);

/** What `command` starts, or undefined if it is no wrapper. */
export function launchesOf(command: Command): Launch[] | undefined {
  const { program, family, args, stdin } = command;
  const unwrap = WRAPPERS.get(program) ?? WRAPPERS.get(family);
  if (unwrap) return unwrap(args, stdin);
  // Git's own folder has each subcommand as a program.
  if (program.startsWith('git-')) return presumed([literal('git'), literal(program.slice(4)), ...args]);
  // `sh -c` among any program's arguments is there to be run.
  const start = args.findIndex(({ text }, at) => SHELL.test(text) && /^-[a-z]*c$/.test(args[at + 1]?.text ?? ''));
  return start >= 0 && mayBeUnlistedWrapper(command) ? presumed(args.slice(start)) : undefined;
}
