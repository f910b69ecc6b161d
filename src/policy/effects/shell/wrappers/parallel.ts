import { abbreviating, hasAny, readOptions } from '../options.js';
import { joinWords, quoted, UNKNOWN, type Word } from '../reading.js';
import { fill, limited, linesOf } from './each.js';
import { argv, type Launch, line, type Unwrap } from './unwrap.js';

const PARALLEL = abbreviating(
  `-a -C -d -E -I -j -J -L -n -N -P -s -S --arg-file --basefile --bf --block --colsep --delay --delimiter --env --halt
    --header --jobs --joblog --load --max-args --max-procs --memfree --nice --profile --results --retries --return
    --sshlogin --sshloginfile --slf --tagstring --timeout --tmpdir --trim --wd --workdir`,
  '--tag --quote --dry-run',
);
const REPLACEMENT = /\{\d*(?:\.|\/[/.]?)?\}/;
const PERL = /\{=\d*([^]{0,1024}?)=\}/g;
const MOST_SOURCES = 8;

/** The lists of inputs that follow the command. Those after `::::` are in files. */
function sourcesOf(words: readonly Word[]): Word[][] {
  const sources: Word[][] = [];
  let inFiles = false;
  for (const word of words) {
    if (/^:{3,4}\+?$/.test(word.text)) {
      inFiles = word.text.startsWith('::::');
      sources.push([]);
    } else sources.at(-1)?.push(inFiles ? UNKNOWN : word);
  }
  return sources.filter((source) => source.length > 0);
}

/** A job takes one input from each source, in every combination. */
function jobsOf(sources: readonly Word[][], command: readonly Word[]): readonly (readonly Word[])[] {
  const most = [...command, ...sources];
  const rest = sources.length > MOST_SOURCES ? [[UNKNOWN]] : [];
  return [...sources.slice(0, MOST_SOURCES), ...rest].reduce<readonly (readonly Word[])[]>(
    (jobs, source) =>
      limited(
        jobs.flatMap((job) => limited(source, most.length, UNKNOWN).map((input) => [...job, input])),
        most.length,
        [UNKNOWN],
      ),
    [[]],
  );
}

function filled(command: readonly Word[], mark: string | RegExp, job: readonly Word[]): Word[] {
  if (!command.some(({ text }) => text.split(mark).length > 1)) return [...command, ...job];
  const numbered = job.reduce((words, input, at) => fill(words, `{${at + 1}}`, [input]), command);
  return fill(numbered, mark, job);
}

/** It gives a shell its command with each input, or each input alone if it has no command. */
export const parallel: Unwrap = (args, stdin = UNKNOWN) => {
  const options = readOptions(args, PARALLEL);
  // Perl between `{=` and `=}` runs even in a dry run.
  const perl = args.flatMap((word) =>
    Array.from(word.text.matchAll(PERL), ([, text = '']): Launch => ({
      kind: 'code',
      word: { text },
      language: 'perl',
    })),
  );
  if (hasAny(options, ['--dry-run', '--dryrun', '--version', '--help', '--citation', '--number-of-cores'])) return perl;
  const { rest } = options;
  const end = rest.findIndex(({ text }) => text.startsWith(':::'));
  const command = end < 0 ? rest : rest.slice(0, end);
  const piped = hasAny(options, ['-a', '--arg-file']) ? UNKNOWN : stdin;
  if (rest.length === 0) return line(piped);
  const sources = end < 0 ? [linesOf(piped)] : sourcesOf(rest.slice(end));
  if (command.length === 0)
    return sources.length === 1 ? sources.flat().flatMap(line) : jobsOf(sources, command).map(joinWords).flatMap(line);

  const mark = options.given.get('-I')?.text || REPLACEMENT;
  // Several words are mostly meant as they stand, as in `sh -c 'rm {}'`, and `-q` makes sure of it.
  const asWords = command.length > 1 && !command.some(({ text }) => /^[;|&<>]|;$/.test(text));
  const launches = jobsOf(sources, command).flatMap((job) => {
    const words = filled(command, mark, asWords ? job : job.map(quoted));
    return asWords && !/\s/.test(command[0]?.text ?? '') ? argv(words) : line(joinWords(words));
  });
  return [...launches, ...perl];
};
