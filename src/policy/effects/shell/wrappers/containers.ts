import { readOptions } from '../options.js';
import { setOf } from '../reading.js';
import { afterDashesOr, argv, subcommands, type Unwrap, wrapper } from './unwrap.js';

const SWITCHES =
  setOf(`--rm --detach --interactive --tty --no-TTY --no-tty --privileged --init --read-only --publish-all
  --quiet --no-deps --build --service-ports --use-aliases --remove-orphans --quiet-pull --no-healthcheck --replace
  --oom-kill-disable --sig-proxy --latest --help --disable-content-trust --use-api-socket --dry-run --rmi --no-hosts
  --env-host --http-proxy --tls-verify --read-only-tmpfs --quiet-build`);
/** `run` has about a hundred options, and all but a few take a value. */
const CONTAINER_OPTIONS = { has: (option: string) => /^-[acehlmpuvw]$|^--/.test(option) && !SWITCHES.has(option) };

const inContainer: Unwrap = (args) => {
  const { given, rest } = readOptions(args, CONTAINER_OPTIONS);
  const entrypoint = given.get('--entrypoint');
  return argv(entrypoint?.text ? [entrypoint, ...rest.slice(1)] : rest.slice(1));
};
const CONTAINERS = { 'exec run create': inContainer };
const COMPOSE_VALUED = '-f --file -p --project-name --profile --env-file --project-directory';
export const compose = subcommands(COMPOSE_VALUED, CONTAINERS);

export const DOCKER_VALUED = '-H --host -c --context --config -l --log-level --tlscacert --tlscert --tlskey';

export const docker = subcommands(DOCKER_VALUED, { ...CONTAINERS, container: subcommands('', CONTAINERS), compose });

const KUBECTL_VALUED = `-n --namespace --context --kubeconfig --cluster --user -s --server --token --as --as-group
  --as-uid --request-timeout --cache-dir --certificate-authority --client-certificate --client-key --tls-server-name
  --username --password --profile --profile-output -v --v --vmodule --log-flush-frequency --kuberc -c --container
  --pod-running-timeout`;
const inPod = afterDashesOr(wrapper({ valued: KUBECTL_VALUED, skip: 1 }));

export const kubectl = subcommands(KUBECTL_VALUED, { 'exec rsh': inPod, 'run debug create': afterDashesOr() });
