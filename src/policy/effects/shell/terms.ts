import { readOptions } from './options.js';
import { normalPath, withoutGlob } from './paths.js';
import { type Command, literal, setOf, type Word } from './reading.js';
import { DOCKER_OBJECTS, DOCKER_SHORTHANDS, mayBeAbbreviation, SYNONYMS } from './spellings.js';
import { DOCKER_VALUED } from './wrappers/containers.js';
import { gitSubcommand } from './wrappers/git.js';

/** Short options whose value may be attached, as in `-XPOST`. */
const VALUED = new Map(
  Object.entries({ curl: 'XdHouFTAbe', kubectl: 'nolc', oc: 'nolc', gh: 'RX', helm: 'n', git: 'm' }),
);
/** Programs whose long options have one dash. */
const ONE_DASH = setOf('find terraform tofu terragrunt go java openssl kill ffmpeg');
const DOCKERS = setOf('docker podman nerdctl');
const DOCKER_OPTIONS = setOf(DOCKER_VALUED);

type Invocation = Pick<Command, 'program' | 'family' | 'args'>;

/**
 * A command's arguments as a set in which order, bundling and spelling no longer show.
 * With `implied`, it also holds what they amount to, such as `-f` for `git push +main`.
 */
export function termsOf({ program: name, family: program, args }: Invocation, implied: boolean): Set<string> {
  const subcommand = program === 'git' ? gitSubcommand(args) : undefined;
  const synonyms = (subcommand && SYNONYMS.get(`git ${subcommand}`)) || SYNONYMS.get(program);
  const terms = new Set<string>();
  const add = (term: string): void => void terms.add(synonyms?.get(term) ?? term);
  const addOperand = (text: string): void => {
    const path = normalPath(text);
    add(path);
    if (implied && path.includes('*')) add(withoutGlob(path));
    if (implied && (program === 'kubectl' || program === 'oc')) for (const part of text.split(/[/,]/, 8)) add(part);
    if (implied && subcommand === 'push') for (const term of refspecTerms(text)) add(term);
  };

  let optionsEnded = false;
  for (const { text } of args) {
    if (optionsEnded || text.length < 2 || !text.startsWith('-')) addOperand(text);
    else if (text === '--' && program === 'rm') optionsEnded = true;
    else if (text.startsWith('--') || ONE_DASH.has(program)) {
      const equals = text.indexOf('=');
      add(longOption(program, equals < 0 ? text : text.slice(0, equals), synonyms));
      if (equals > 0) addOperand(text.slice(equals + 1));
    } else {
      const end = bundleEnd(text, VALUED.get(program) ?? '');
      for (const letter of text.slice(1, end)) add(`-${letter}`);
      if (end < text.length) addOperand(text.slice(text[end] === '=' ? end + 1 : end));
      else if (implied && end > 2) add(text.slice(2));
    }
  }
  if (subcommand === 'branch' && terms.delete('-D')) terms.add('-d').add('-f');
  if (implied && terms.has('apply') && terms.has('-destroy')) terms.add('destroy');
  if (name.endsWith('-compose')) terms.add('compose');
  else if (DOCKERS.has(program)) addDockerForms(terms, args, implied);
  return terms;
}

function addDockerForms(terms: Set<string>, args: readonly Word[], implied: boolean): void {
  const object = implied && DOCKER_OBJECTS.get(readOptions(args, DOCKER_OPTIONS).rest[0]?.text ?? '');
  for (const [noun, verb, short] of DOCKER_SHORTHANDS) {
    if (!terms.has(noun) || !terms.has(verb)) continue;
    terms.add(short);
    if (!implied) for (const term of [noun, verb]) terms.delete(term);
  }
  if (object) terms.add(object);
}

/** An option that has a synonym is spelt out here. `hasTerm` sees to the other abbreviations. */
function longOption(program: string, option: string, synonyms: ReadonlyMap<string, string> | undefined): string {
  if (ONE_DASH.has(program)) return option.replace(/^--/, '-');
  if (!synonyms || synonyms.has(option) || !mayBeAbbreviation(program, option)) return option;
  for (const whole of synonyms.keys()) if (whole.startsWith(option)) return whole;
  return option;
}

/** Whether the terms of a program's arguments hold this one, perhaps cut short as `--har` is for `--hard`. */
export function hasTerm(terms: ReadonlySet<string>, term: string, program: string): boolean {
  if (terms.has(term)) return true;
  if (!term.startsWith('--')) return false;
  // Most commands have fewer terms than an option has letters.
  if (terms.size < term.length) {
    for (const start of terms)
      if (start.length > 2 && term.startsWith(start) && mayBeAbbreviation(program, start)) return true;
    return false;
  }
  for (let length = term.length - 1; length > 2; length--) {
    const start = term.slice(0, length);
    if (terms.has(start) && mayBeAbbreviation(program, start)) return true;
  }
  return false;
}

function bundleEnd(text: string, valued: string): number {
  let end = 1;
  while (/[a-z\d]/i.test(text.charAt(end))) if (valued.includes(text.charAt(end++))) break;
  return end;
}

function refspecTerms(refspec: string): string[] {
  const branch = refspec.slice(refspec.indexOf(':') + 1).replace(/^\+?(?:refs\/heads\/)?/, '');
  return [branch, ...(/(?:^|:)\+/.test(refspec) ? ['-f'] : refspec.startsWith(':') ? ['-d'] : [])];
}

const withLikely = (word: Word): Word | Word[] =>
  word.likely ? [word, ...word.likely.flatMap((text) => text.split(/\s+/, 16)).map(literal)] : word;

const cache = new WeakMap<Command, ReadonlySet<string>>();

/** The terms of a command, worked out once however many rules ask. */
export function termsOfCommand(command: Command): ReadonlySet<string> {
  let terms = cache.get(command);
  if (terms) return terms;
  const { program, family, args } = command;
  cache.set(command, (terms = termsOf({ program, family, args: args.flatMap(withLikely) }, true)));
  return terms;
}
