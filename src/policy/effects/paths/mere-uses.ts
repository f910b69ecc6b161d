// Ways to name a file of secrets that neither show it, copy it nor send it anywhere.
import { byName } from '../operands.js';
import { type Command, isOption, setOf, type Word } from '../shell/reading.js';

/** Gives the arguments that are left once those that are merely used are taken out. */
type Strip = (args: readonly Word[]) => readonly Word[];

/** The program loads the file that one of these options names, and keeps it to itself unless a word `shows` it. */
function loads(options: string, shows?: RegExp): Strip {
  const names = setOf(options);
  return (args) =>
    args.some(({ text }) => shows?.test(text))
      ? args
      : args.filter(({ text }, at) => !names.has(text.split('=', 1)[0]!) && !names.has(args[at - 1]?.text ?? ''));
}

const TEMPLATE = /(?:^|\/)[\w.-]{0,64}env[\w.-]{0,64}\.(?:example|sample|template|dist)$/;
const ENV_FILE = /(?:^|\/)(?:\.env(?:rc|\.[\w.-]{1,64})?|[\w-]{1,64}\.env)$/;

const fromTemplate: Strip = (args) => {
  const [source, target, ...more] = args.filter(({ text }) => !/^-[finpuv]+$|^--no-clobber$/.test(text));
  const creates = source && target && more.length === 0 && TEMPLATE.test(source.text) && ENV_FILE.test(target.text);
  return creates && !isOption(source) ? [] : args;
};

/** A virtual environment is often called `.env`. */
const makesVenv: Strip = (args) => args.filter(({ text }) => !ENV_FILE.test(text));

const STRIPS = byName<Strip>({
  'docker podman nerdctl docker-compose podman-compose': loads('--env-file', /^(?:config|convert)$/),
  'node nodejs tsx bun deno': loads('--env-file --env-file-if-exists', /^(?:-[ep]+|--eval|--print|eval)(?:=|$)/),
  'kubectl oc helm k9s flux': loads('--kubeconfig', /^config$/),
  'ssh scp sftp ssh-copy-id': loads('-i'),
  'ls ssh-add': () => [],
  chmod: (args) => (/^0?[46]00$/.test(args[0]?.text ?? '') ? [] : args),
  cp: fromTemplate,
  uv: (args) => (args[0]?.text === 'venv' ? makesVenv(args) : args),
  'venv virtualenv': makesVenv,
  'source .': (args) => args.filter(({ text }) => !/\.env\/(?:bin|Scripts)\/activate(?:\.\w+)?$/.test(text)),
});

/** As in `docker run --env-file .env app printenv`. */
const showsVariables = ({ program, args, wrapper }: Command): boolean =>
  wrapper !== undefined &&
  (/^(?:env|printenv|set|export|declare)$/.test(program) || args.some(({ text }) => text.includes('$')));

const takesComputedWord = ({ family, args }: Command): boolean =>
  family !== 'ls' && args.some(({ computed }) => computed);

/** The commands, without the files that they only list, load for their own use or create from a template. */
export function withoutMereUses(commands: readonly Command[]): readonly Command[] {
  const printsVariables = commands.some(showsVariables);
  // As in `upload $(ls .env)`.
  const mayTakeListing = commands.some(takesComputedWord);
  return commands.map((command) => {
    const { family, args, stdin } = command;
    const loadsVariables = args.some(({ text }) => text.startsWith('--env-file'));
    // Its input may be a program that prints them.
    const mayShow = loadsVariables ? printsVariables || stdin !== undefined : family === 'ls' && mayTakeListing;
    return mayShow ? command : { ...command, args: STRIPS.get(family)?.(args) ?? args };
  });
}
