import { normalPath, withoutGlob } from './paths.js';
import { type Command, literal, setOf, type Word } from './reading.js';
import { gitSubcommand } from './wrappers/git.js';

/** Spellings that mean the same, by program or by program and subcommand. The first of each group stands for all. */
const SYNONYMS = new Map(
  Object.entries({
    rm: '-r -R --recursive, -f --force',
    cp: '-r -R --recursive, -f --force',
    mv: '-f --force',
    chmod: '-R --recursive',
    chown: '-R --recursive',
    kill: '-9 -KILL -SIGKILL',
    curl: '-X --request, -d --data, -k --insecure, -F --form, -T --upload-file',
    git: '-f --force',
    'git push': '-f --force, -d --delete',
    'git branch': '-f --force, -d --delete',
    'git commit': '-n --no-verify, -a --all',
    docker: '-f --force, -a --all',
    kubectl: '-n --namespace, -A --all-namespaces, -f --filename, namespace namespaces ns, pod pods po',
    helm: '-n --namespace',
    npm: '-g --global, -f --force, install i add',
  }).map(([program, groups]) => {
    const pairs = groups.split(', ').map((group) => group.split(' '));
    return [program, new Map(pairs.flatMap((group) => group.map((spelling) => [spelling, group[0] ?? spelling])))];
  }),
);

/** Short options whose value may be attached, as in `-XPOST`. */
const VALUED = new Map(Object.entries({ curl: 'XdHouFTAbe', kubectl: 'nolc', helm: 'n', git: 'm' }));
/** Programs whose long options have one dash. */
const ONE_DASH = setOf('find terraform tofu terragrunt go java openssl kill ffmpeg');

/**
 * A command's arguments as a set in which order, bundling and spelling no longer show.
 * With `implied`, it also holds what they amount to, such as `-f` for `git push +main`.
 */
export function termsOf(program: string, args: readonly Word[], implied: boolean): Set<string> {
  const subcommand = program === 'git' ? gitSubcommand(args) : undefined;
  const synonyms = SYNONYMS.get(subcommand ? `git ${subcommand}` : program) ?? SYNONYMS.get(program);
  const terms = new Set<string>();
  const add = (term: string): void => void terms.add(synonyms?.get(term) ?? term);
  const addOperand = (text: string): void => {
    const path = normalPath(text);
    add(path);
    if (implied && path.includes('*')) add(withoutGlob(path));
    if (implied && subcommand === 'push') for (const term of refspecTerms(text)) add(term);
  };

  let optionsEnded = false;
  for (const { text } of args) {
    if (optionsEnded || text.length < 2 || !text.startsWith('-')) addOperand(text);
    else if (text === '--' && program === 'rm') optionsEnded = true;
    else if (text.startsWith('--') || ONE_DASH.has(program)) {
      const equals = text.indexOf('=');
      add(longOption(program, equals < 0 ? text : text.slice(0, equals)));
      if (equals > 0) addOperand(text.slice(equals + 1));
    } else {
      const end = bundleEnd(text, VALUED.get(program) ?? '');
      for (const letter of text.slice(1, end)) add(`-${letter}`);
      if (end < text.length) addOperand(text.slice(text[end] === '=' ? end + 1 : end));
      else if (implied && end > 2) add(text.slice(2));
    }
  }
  if (subcommand === 'branch' && terms.delete('-D')) terms.add('-d').add('-f');
  return terms;
}

function longOption(program: string, option: string): string {
  if (ONE_DASH.has(program)) return option.replace(/^--/, '-');
  // GNU programs take any unambiguous start of a long option.
  return (program === 'rm' && ['--recursive', '--force'].find((whole) => whole.startsWith(option))) || option;
}

function bundleEnd(text: string, valued: string): number {
  let end = 1;
  while (/[a-z\d]/i.test(text.charAt(end))) if (valued.includes(text.charAt(end++))) break;
  return end;
}

function refspecTerms(refspec: string): string[] {
  const branch = refspec.slice(refspec.indexOf(':') + 1).replace(/^\+?(?:refs\/heads\/)?/, '');
  return [branch, ...(refspec.startsWith('+') ? ['-f'] : refspec.startsWith(':') ? ['-d'] : [])];
}

const withLikely = (word: Word): Word | Word[] =>
  word.likely ? [word, ...word.likely.flatMap((text) => text.split(/\s+/, 16)).map(literal)] : word;

const cache = new WeakMap<Command, ReadonlySet<string>>();

/** The terms of a command, worked out once however many rules ask. */
export function termsOfCommand(command: Command): ReadonlySet<string> {
  let terms = cache.get(command);
  if (!terms) cache.set(command, (terms = termsOf(command.family, command.args.flatMap(withLikely), true)));
  return terms;
}
