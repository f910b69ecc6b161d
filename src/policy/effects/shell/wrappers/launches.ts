import type { Command } from '../reading.js';
import { compose, docker, kubectl } from './containers.js';
import { fd, find, parallel, xargs } from './each.js';
import { git } from './git.js';
import { INTERPRETERS } from './interpreters.js';
import { alias, env, exec, script, shell, su, trap, watch } from './shells.js';
import { afterDashes, type Launch, STDIN, subcommands, type Unwrap, wrapper } from './unwrap.js';

const plain = wrapper();
const npx = wrapper({ valued: '-p --package -w --workspace --prefix --registry --cache', line: '-c --call' });
const runner = wrapper({
  valued: '--with --from --python -p --project --directory --package --extra --group --env-file -n --name --spec',
});

const inPane = wrapper({ valued: '-s -n -c -t -e -x -y -F', joins: true });

const TABLE: Record<string, Unwrap> = {
  'sh bash zsh dash ash ksh mksh fish csh tcsh': shell,
  'source .': (args) => script(args[0]?.text === '--' ? args.slice(1) : args),
  eval: wrapper({ joins: true }),
  trap,
  alias,
  'su runuser': su,
  xargs,
  find,
  'fd fdfind': fd,
  parallel,
  'at batch': () => STDIN,
  screen: wrapper({ valued: '-S -c -t -p -X -r -x', inert: '-X -r -x -l' }),
  tmux: subcommands('-L -S -f', { new: inPane, 'new-session': inPane, 'new-window': inPane, 'split-window': inPane }),
  'sudo doas pkexec run0': wrapper({
    valued: `-u --user -g --group -h --host -p --prompt -C --close-from -D --chdir -R --chroot -r --role -t --type
      -T --command-timeout -U --other-user`,
    inert: '-l --list -e --edit',
    shell: true,
  }),
  env,
  command: wrapper({ inert: '-v -V' }),
  exec,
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
  'npx pnpx bunx': npx,
  'npm pnpm yarn bun': subcommands('--prefix -C --dir --cwd -F --filter --workspace', { exec: npx, dlx: npx, x: npx }),
  'uv poetry pipenv pipx pdm hatch conda mamba micromamba': subcommands('--directory --project -C', { run: runner }),
  uvx: runner,
  bundle: subcommands('', { exec: plain }),
  'dotenv aws-vault doppler op mise': afterDashes,
  ...INTERPRETERS,
};

const WRAPPERS = new Map(
  Object.entries(TABLE).flatMap(([names, unwrap]) => names.split(' ').map((name) => [name, unwrap] as const)),
);

/** What `command` starts, or undefined if it is no wrapper. */
export const launchesOf = ({ family, args, stdin }: Command): Launch[] | undefined =>
  WRAPPERS.get(family)?.(args, stdin);
