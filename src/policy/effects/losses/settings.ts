// Settings that make a harmless-looking command run code that it does not name.
import { GIT_CONTACTS, gitEnvironmentSettings, gitOptionSettings, pairOf, type Setting } from '../git-settings.js';
import { programOf } from '../shell/paths.js';
import { type Command, PLACEHOLDER, setOf, type ShellReading } from '../shell/reading.js';
import { gitWords } from '../shell/wrappers/git.js';

const SHELLS = setOf('sh bash zsh dash ash ksh mksh');
const TRANSPORT = /^(?:GIT_(?:SSH|SSH_COMMAND|PROXY_COMMAND)|core\.(?:sshCommand|gitProxy))$/i;
const SSH_CLIENTS = setOf('ssh plink tortoiseplink');

const replacesSsh = ([key, value]: Setting): boolean =>
  TRANSPORT.test(key) && value !== '' && !SSH_CLIENTS.has(programOf(value.trim().split(/\s/, 1).join('')));

function connects({ args }: Command): boolean {
  const [subcommand = '', ...rest] = gitWords(args).map(({ text }) => text);
  return subcommand === 'remote'
    ? rest.some((text) => /^(?:update|show|prune|-f)$/.test(text))
    : GIT_CONTACTS.has(subcommand);
}

/** `ENV` also names a deployment, and only an interactive shell takes it for a file. */
function runsStartupFile({ program, args }: Command, variables: ReadonlyMap<string, string>): boolean {
  const isInteractive = (): boolean => args.some(({ text }) => /^-[a-z]*i[a-z]*$/.test(text));
  const isSet = (name: string): boolean => !/^(?:\/dev\/null)?$/.test(variables.get(name) ?? '');
  return (program === 'bash' && isSet('BASH_ENV')) || (SHELLS.has(program) && isSet('ENV') && isInteractive());
}

/** Whether a shell is given a start-up file, or git another transport or configuration that cannot be read. */
export function runsBySetting({ assignments, commands, programs }: ShellReading): boolean {
  if (assignments.length === 0 && !programs.has('git')) return false;
  const variables = new Map(assignments.map(pairOf));
  const inherited = gitEnvironmentSettings(assignments);
  // An alias in an option is read as the command that it stands for, and one in a variable is not.
  const hidesConfig = inherited.some(([key, value]) => /\$|^alias\./i.test(key) || value === PLACEHOLDER);
  const hasTransport = [...variables, ...inherited].some(replacesSsh);
  return commands.some((command) => {
    if (command.program !== 'git') return runsStartupFile(command, variables);
    const own = gitOptionSettings(command);
    if (hidesConfig || own.some(([key, value]) => /^\$/.test(key) || (/^alias\./i.test(key) && /^\$/.test(value))))
      return true;
    return (hasTransport || own.some(replacesSsh)) && connects(command);
  });
}
