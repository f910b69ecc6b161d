import { readOptions } from '../options.js';
import { isOption, setOf } from '../reading.js';
import { node } from './interpreters.js';
import { afterDashesOr, line, presumed, subcommands, type Unwrap, wrapper } from './unwrap.js';

const plain = wrapper();
const afterDashes = afterDashesOr();

const WORKSPACE_VALUED = '--prefix -C --dir --cwd -F --filter --workspace --registry --cache --loglevel --reporter';
const npx = wrapper({
  valued: `${WORKSPACE_VALUED} -p --package -w --userconfig --node-options --script-shell --resume-from`,
  line: '-c --call',
});
const NPX = { 'exec exe dlx x': npx };

/** Under these names a package manager does its own work, and starts no program that is called so. */
const OWN_COMMANDS =
  setOf(`add approve-builds audit bin build cache config create dedupe deploy env fetch i import info init install
  licenses link list ln login logout ls npm outdated pack patch pm prune publish rb rebuild remove rm root set setup
  start store t tag test un uninstall unlink up update upgrade version view why`);
const MANAGER_OPTIONS = setOf(WORKSPACE_VALUED);
const scriptOrProgram: Unwrap = (args) => presumed(readOptions(args, MANAGER_OPTIONS).rest);

/** pnpm, Yarn and Bun take a name that is not one of their own for a script or an installed program. */
const packageManager: Unwrap = subcommands(
  WORKSPACE_VALUED,
  {
    ...NPX,
    'run run-script': scriptOrProgram,
    'recursive multi m': (args, stdin) => nested(args, stdin),
    workspace: (args, stdin) => nested(args.slice(1), stdin),
    workspaces: subcommands('', {
      run: scriptOrProgram,
      foreach: (args, stdin) => nested(readOptions(args, setOf('-j --jobs --from --include --exclude')).rest, stdin),
    }),
  },
  (args) => (OWN_COMMANDS.has(args[0]?.text ?? '') ? [] : presumed(args)),
);
const nested = subcommands(WORKSPACE_VALUED, { ...NPX, run: scriptOrProgram }, (args, stdin) =>
  OWN_COMMANDS.has(args[0]?.text ?? '') ? [] : scriptOrProgram(args, stdin),
);

const bun: Unwrap = (args, stdin) =>
  (/^(?:-[ep]|--eval|--print)$/.test(args[0]?.text ?? '') ? node : packageManager)(args, stdin);

const inEnvironment = wrapper({
  valued: `--with -w --with-editable --with-requirements --from --python -p --project --directory --package --extra
    --group --only-group --no-group --env-file -n --name --prefix --spec --cwd --index --index-url -i --default-index
    --extra-index-url --config-file --cache-dir --color -e --environment --manifest-path --pip-args`,
});
const RUN = { run: inEnvironment };

/** Programs that start another in a project's environment, or with its packages. */
export const RUNNERS: Record<string, Unwrap> = {
  'npx pnpx bunx': npx,
  npm: subcommands(`${WORKSPACE_VALUED} -w`, NPX),
  'pnpm yarn yarnpkg': packageManager,
  bun,
  corepack: presumed,
  'uv poetry pipenv pipx pdm hatch rye pixi conda mamba micromamba': subcommands('--directory --project -C -P', {
    ...RUN,
    tool: subcommands('', RUN),
  }),
  uvx: inEnvironment,
  'bundle bundler': subcommands('', { 'exec exe ex e': wrapper({ valued: '--gemfile' }) }),
  'composer asdf rbenv pyenv nodenv goenv stack cabal opam carton': subcommands('', { exec: plain }),
  'go volta devbox railway heroku foreman honcho spring': subcommands('', {
    run: (args) => presumed(readOptions(args, setOf('-a --app -e -s --service --node --npm --yarn -tags')).rest),
  }),
  dotnet: subcommands('', { tool: subcommands('', { 'run exec': plain }) }),
  'direnv nvm': subcommands('', { exec: wrapper({ skip: 1 }) }),
  fnm: subcommands('', { exec: wrapper({ valued: '--using' }) }),
  'lerna nx': subcommands('', { exec: afterDashesOr(wrapper({ valued: '--scope --concurrency' })) }),
  concurrently: (args) => args.flatMap((word) => (isOption(word) || !word.text.includes(' ') ? [] : line(word))),
  'nix-shell': (args) =>
    args.flatMap((word, at) => (/^--(?:run|command)$/.test(args[at - 1]?.text ?? '') ? line(word) : [])),
  nix: (args, stdin) => {
    const start = args.findIndex(({ text }) => text === '-c' || text === '--command');
    return start < 0 ? [] : plain(args.slice(start + 1), stdin);
  },
  'dotenv env-cmd': afterDashesOr(wrapper({ valued: '-e -f -v --file --environments' })),
  'aws-vault doppler op mise dotenvx infisical chamber': afterDashes,
};
