import { abbreviating, readOptions, valueOf } from './options.js';
import { normalPath } from './paths.js';
import { type Command, guessed, literal, operandsOf, type Word } from './reading.js';

const VARIABLE = /\$([A-Za-z_]\w*|[1-9@*])/;
const LONGEST_FOLDER = 256;
const LONGEST_VALUE = 256;
const MOST_VALUES = 8;

const CHDIR = { env: abbreviating('-C --chdir -u --unset'), sudo: abbreviating('-D --chdir -u --user -g --group') };

const folderOption = (program: keyof typeof CHDIR, args: readonly Word[]): Word | undefined =>
  valueOf(readOptions(args, CHDIR[program]), [program === 'env' ? '-C' : '-D', '--chdir']);

const likelyValues = (word: Word): Word | Word[] => word.likely?.map((text) => ({ ...word, text })) ?? word;

/** An unquoted value falls into words. It is kept whole too, since `<(…)` looks the same here and is one file. */
function wordsOf(text: string): string[] {
  const words = text.trim().split(/\s+/, 16);
  return words.length > 1 ? [...words, text] : words;
}

const filledIn = (word: Word): Word[] => word.likely?.flatMap(word.splits ? wordsOf : String).map(literal) ?? [word];

/** A command's words with their likely values. A name has one value, unless it is `"$@"`, whose values follow each other. */
export const likelyWords = (name: Word, args: readonly Word[]): Word[] => [
  ...filledIn(name.splits && /^\$[@*]$/.test(name.text) ? name : { ...name, likely: name.likely?.slice(0, 1) }),
  ...args.flatMap(filledIn),
];

/**
 * The folder, the variables and the files as the line last set them. Branches and loops are not followed, so these are guesses:
 * they can add an action, and never make a word count as known.
 */
export class Guesses {
  folder: string | undefined;
  #variables: Map<string, readonly Word[]> | undefined;

  #files: Map<string, string> | undefined;

  constructor(folder: string | undefined) {
    this.folder = folder?.slice(0, LONGEST_FOLDER);
  }

  /** A loop's variable has several values. */
  assign(name: string, values: readonly Word[]): void {
    const usable = values.flatMap(likelyValues).filter(({ text }) => text !== '' && text.length <= LONGEST_VALUE);
    (this.#variables ??= new Map()).set(name, usable.slice(0, MOST_VALUES));
  }

  /** As in `${NAME:-value}`. Unless the line has set the variable, it may also hold anything else. */
  assignDefault(name: string, values: readonly Word[]): void {
    if (!this.#variables?.get(name)?.length) this.assign(name, [{ text: `$${name}`, computed: true }, ...values]);
  }

  assignParameters(values: readonly Word[]): void {
    this.assign('@', values);
    this.assign('*', values);
    for (let at = 0; at < MOST_VALUES; at++) this.assign(String(at + 1), values.slice(at, at + 1));
  }

  observe({ program, args, stdin }: Command): void {
    if (program === 'cd' || program === 'pushd') {
      const target = operandsOf(args.some(({ likely }) => likely) ? args.flatMap(likelyValues) : args)[0] ?? '~';
      this.folder = target === '-' ? undefined : normalPath(target, this.folder).slice(0, LONGEST_FOLDER);
    } else if (program === 'popd') this.folder = undefined;
    else if (program === 'set' && args[0]?.text === '--') this.assignParameters(args.slice(1));
    else if (program === 'read') for (const name of operandsOf(args)) this.assign(name, stdin ? [stdin] : []);
  }

  /** Follows `env -C` and `sudo -D`, which start their command in another folder. */
  enterFolderOf({ program, args }: Command): void {
    const folder = program === 'env' || program === 'sudo' ? folderOption(program, args) : undefined;
    if (folder) this.folder = normalPath(folder.likely?.[0] ?? folder.text, this.folder).slice(0, LONGEST_FOLDER);
  }

  /** Notes what the line writes to a file. */
  write(path: string, text: string, appends: boolean): void {
    const before = appends ? (this.take(path) ?? '') : '';
    (this.#files ??= new Map()).set(normalPath(path, this.folder), `${before}${text}\n`);
  }

  /** What the line wrote to a file. It is given once, so that a script that starts itself is not read for ever. */
  take(path: string): string | undefined {
    if (!this.#files) return undefined;
    const key = normalPath(path, this.folder);
    const text = this.#files.get(key);
    this.#files.delete(key);
    return text;
  }

  /** The word with what its first variable is likely to hold. */
  annotate(word: Word): Word {
    const [variable, name = ''] = (word.computed && VARIABLE.exec(word.text)) || [];
    const values = name === 'PWD' && this.folder ? [{ text: this.folder }] : this.#variables?.get(name);
    if (!variable || !values?.length) return word;
    const downloaded = word.downloaded || values.some((value: Word) => value.downloaded);
    return guessed(
      word,
      downloaded,
      values.map(({ text }) => word.text.replace(variable, () => text)),
    );
  }
}
