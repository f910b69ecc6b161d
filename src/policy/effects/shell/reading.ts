/** An argument, or what flows through a pipe, with its quotes removed. */
export interface Word {
  /** A variable stays as `$NAME`, and anything else that is computed as `${_}`. */
  readonly text: string;
  /** Some of it is known only at run time. */
  readonly computed?: boolean;
  /** It holds a glob or an unquoted expansion, so it may become any number of words. */
  readonly splits?: boolean;
  /** Some of it comes from the network. */
  readonly downloaded?: boolean;
  /** What the rest of the line suggests that a computed word will be. */
  readonly likely?: readonly string[];
}

/** One program that a line starts. `sudo rm x` is two: `sudo` and `rm`. */
export interface Command {
  /** In lower case, with no folder. */
  readonly program: string;
  /** The same without a version or variant: `python` for `python3.12`, `mkfs` for `mkfs.ext4`. */
  readonly family: string;
  /** The program as it was written. */
  readonly name: Word;
  readonly args: readonly Word[];
  readonly stdin: Word | undefined;
  /** The command that starts this one. */
  readonly wrapper: Command | undefined;
  /** The folder that the last `cd` named. */
  readonly folder: string | undefined;
  /** It stands in a branch, a function or a trap, so the line may succeed without running it. */
  readonly optional: boolean;
  /** It is only another name for what its wrapper does, as `prisma` is in `pnpm prisma`, and may be a script's. */
  readonly presumed: boolean;
}

export interface OpenedFile {
  readonly path: Word;
  readonly folder: string | undefined;
  readonly writes: boolean;
}

/** What a tool call's shell lines would do, as far as their text tells. */
export interface ShellReading {
  readonly commands: readonly Command[];
  /** The `program` and `family` of every command. */
  readonly programs: ReadonlySet<string>;
  /** Files read and written by redirection. */
  readonly reads: readonly string[];
  readonly writes: readonly string[];
  /** The same files, each with the folder that it is opened from. */
  readonly opened: readonly OpenedFile[];
  /** Each variable that is set, as `NAME=value`. */
  readonly assignments: readonly string[];
  /** It defines a function or evaluates a variable as code, so a name may not mean what it says. */
  readonly redefines: boolean;
  /** Text from the network is run as a program. */
  readonly runsDownload: boolean;
  /** A limit stopped the reading, so `commands` is incomplete. */
  readonly cutShort: boolean;
  /** Why the line may run more than `commands`, if it may. */
  readonly opaque?: string;
}

export const PLACEHOLDER = '${_}';
export const UNKNOWN: Word = { text: PLACEHOLDER, computed: true, splits: true };

export const literal = (text: string): Word => ({ text });

/** Names each field, since a spread that adds one is several times slower, and a long line has many such words. */
export const guessed = (
  { text, computed, splits }: Word,
  downloaded: Word['downloaded'],
  likely: Word['likely'],
): Word => ({ text, computed, splits, downloaded, likely });

export const joinWords = (words: readonly Word[]): Word => ({
  text: words.map((word) => word.text).join(' '),
  computed: words.some((word) => word.computed),
  downloaded: words.some((word) => word.downloaded),
});

export const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

export const quoted = (word: Word): Word => ({ ...word, text: quote(word.text) });

export const isOption = ({ text }: Word): boolean => text.length > 1 && text[0] === '-';

export const operandsOf = (args: readonly Word[]): string[] =>
  args.filter((word) => !isOption(word)).map((word) => word.text);

/** The set of the space-separated names in `text`. */
export const setOf = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));
