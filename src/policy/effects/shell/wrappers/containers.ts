import { readOptions } from '../options.js';
import { setOf } from '../reading.js';
import { afterDashes, argv, subcommands, type Unwrap, wrapper } from './unwrap.js';

const SWITCHES =
  setOf(`--rm --detach --interactive --tty --no-TTY --no-tty --privileged --init --read-only --publish-all
  --quiet --no-deps --build --service-ports --use-aliases --remove-orphans --quiet-pull --no-healthcheck --replace
  --oom-kill-disable --sig-proxy --latest --help`);
/** `run` has about a hundred options, and all but a few take a value. */
const CONTAINER_OPTIONS = { has: (option: string) => /^-[acehlmpuvw]$|^--/.test(option) && !SWITCHES.has(option) };

const inContainer: Unwrap = (args) => {
  const { given, rest } = readOptions(args, CONTAINER_OPTIONS);
  const entrypoint = given.get('--entrypoint');
  return argv(entrypoint?.text ? [entrypoint, ...rest.slice(1)] : rest.slice(1));
};
const CONTAINERS = { exec: inContainer, run: inContainer };
export const compose = subcommands('-f --file -p --project-name --profile --env-file --project-directory', CONTAINERS);

const KUBECTL_VALUED = '-n --namespace --context --kubeconfig --cluster --user -s --server --token --as -c --container';
const podCommand = wrapper({ valued: KUBECTL_VALUED, skip: 1 });
const inPod: Unwrap = (args, stdin) => (args.some(({ text }) => text === '--') ? afterDashes : podCommand)(args, stdin);

export const docker = subcommands('-H --host -c --context --config -l --log-level', {
  ...CONTAINERS,
  container: subcommands('', CONTAINERS),
  compose,
});
export const kubectl = subcommands(KUBECTL_VALUED, { exec: inPod, run: afterDashes, debug: afterDashes });
