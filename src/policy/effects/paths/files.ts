import { isGiven, splitArguments, valuesOf } from '../operands.js';
import { abbreviating } from '../shell/options.js';
import { mayBeAbbreviation } from '../shell/spellings.js';
import { normalPath } from '../shell/paths.js';
import { type Command, isOption, type Word } from '../shell/reading.js';
import type { FileAccess } from './access.js';
import { patchedPaths } from './patch.js';
import { BEFORE_NAME, type FileUse, OUTPUT_OPTION, OWN_OUTPUTS, takesText } from './programs.js';

/** Notes the files of one command, from the folder that it runs in. */
export class Files {
  constructor(
    readonly access: FileAccess,
    readonly folder: string | undefined,
  ) {}

  in(folder: Word | undefined): Files {
    return folder ? new Files(this.access, normalPath(folder.text, this.folder)) : this;
  }

  read(words: readonly Word[], whole = false): void {
    for (const word of words) this.access.reads.addPath(word, this.folder, whole);
  }

  write(words: readonly Word[], whole = false): void {
    for (const word of words) this.access.writes.addPath(word, this.folder, whole);
  }

  patch(patch: Word | undefined): void {
    const paths = patch ? patchedPaths(patch.text) : [];
    this.write(paths.map((text) => ({ text, computed: patch?.computed })));
    if (paths.length === 0) this.access.writes.doubt('it applies a patch that is not in the call');
  }
}

export type AddFiles = (command: Command, files: Files) => void;

export const HERE: Word = { text: '.' };
export const part = (word: Word, text: string): Word => ({ ...word, text });
const names = (list: string | true | undefined): string[] => (typeof list === 'string' ? list.split(' ') : []);

export function byTable(use: FileUse): AddFiles {
  const [reads, writes, script, inPlace, recursive] = [
    use.reads,
    use.writes,
    use.script,
    use.inPlace,
    use.recursive,
  ].map(names) as [string[], string[], string[], string[], string[]];
  const valued = new Set([...reads, ...writes, ...names(use.valued)]);
  if (use.operands === 'text' && valued.size === 0) return () => undefined;
  const spelt = abbreviating('', [...valued, ...script, ...inPlace, ...recursive].join(' '));
  return ({ family, args }, files) => {
    const split = splitArguments(withoutNamedValues(family, args), {
      has: (option) => valued.has(option),
      complete: (option) => (mayBeAbbreviation(family, option) ? spelt.complete!(option) : option),
    });
    const whole = use.recursive === true || isGiven(split, ...recursive);
    const targets = valuesOf(split, ...writes);
    files.read(valuesOf(split, ...reads).filter(({ text }) => !text.startsWith('!')));
    files.write(targets);
    // BSD's `sed -i ''` has an empty operand before its script.
    const given = split.operands.filter(({ text }) => text !== '');
    const operands = use.script === undefined || isGiven(split, ...script) ? given : given.slice(1);
    const kind = family === 'install' && isGiven(split, '-d', '--directory') ? 'write' : use.operands;
    if (kind === 'copy' || kind === 'move') {
      const hasTarget = operands.length > 1 && !isGiven(split, '-t', '--target-directory');
      const sources = hasTarget || family === 'rsync' ? operands.slice(0, -1) : operands;
      files.read(sources.map(onThisSide), whole);
      if (kind === 'move' || isGiven(split, '--remove-source-files')) files.write(sources, whole);
      if (hasTarget || family === 'rsync') files.write(operands.slice(-1).filter(({ text }) => !REMOTE.test(text)));
    } else if (kind !== 'text') {
      if (kind !== 'write') files.read(whole && operands.length === 0 ? [HERE] : operands, whole);
      const changes =
        kind === 'update' ? !isGiven(split, ...names(use.showsOnly)) && family !== 'view' : isGiven(split, ...inPlace);
      if (kind === 'write' || changes) files.write(operands, whole);
    }
  };
}

const REMOTE = /^[^/:]{2,}:/;
const onThisSide = (word: Word): Word => part(word, word.text.replace(REMOTE, ''));

/** jq's `--arg` takes two words, and neither is a file. */
const withoutNamedValues = (family: string, args: readonly Word[]): readonly Word[] =>
  family === 'jq'
    ? args.filter((_, at) => ![1, 2].some((back) => /^--arg(?:json)?$/.test(args[at - back]?.text ?? '')))
    : args;

export const looksLikePath = (text: string): boolean =>
  /[./~]/.test(text) && !/[\s(){}|^\\]|:\/\/|^[\d.]+$/.test(text.replaceAll('${_}', '$'));

/** The last value in a word, and the source in a list such as `type=bind,source=.env,target=/a`. */
function pathsAmongSettings(text: string): string {
  const last = text.slice(text.lastIndexOf('=') + 1);
  const [, source] = /(?:^|[,=])(?:source|src)=([^,=]+),/.exec(text) ?? [];
  return source === undefined ? last : `${source},${last}`;
}

const DOTTED_NAME = /^\w[\w-]*(?:\.[\w-]+)+$/;

function dottedNameAmong(family: string, args: readonly Word[]): Word | undefined {
  const before = BEFORE_NAME.get(family);
  if (!before) return undefined;
  const leading = args.slice(0, 5).map(({ text }) => text);
  const at = leading.findIndex((text) => DOTTED_NAME.test(text));
  return at >= 0 && before.test(leading.slice(0, at).join(' ')) ? args[at] : undefined;
}

/** Any argument of an unlisted program that looks like a path is taken to be one that it reads. */
export function byAppearance({ family, args }: Pick<Command, 'family' | 'args'>, files: Files): void {
  const ownOutput = OWN_OUTPUTS.get(family);
  let previous = '';
  const name = dottedNameAmong(family, args);
  for (const word of args) {
    if (word === name) continue;
    if (/^-o[/~]|^-o\.\.?\//.test(word.text)) files.write([part(word, word.text.slice(2))]);
    const equals = word.text.indexOf('=');
    const option = isOption(word) && equals > 0 ? word.text.slice(0, equals) : previous;
    const value = equals < 0 ? word.text : pathsAmongSettings(word.text);
    previous = isOption(word) && equals < 0 ? word.text : '';
    if (previous !== '' || !looksLikePath(value) || takesText(family, option)) continue;
    if ((equals < 0 || isOption(word)) && (OUTPUT_OPTION.test(option) || ownOutput?.test(option)))
      files.write([part(word, value)]);
    // As in `-v ~/.ssh:/keys`, `HEAD:.env` and `@.env`. It is only a guess, so a variable in it raises no doubt.
    else
      files.read(
        value
          .split(/[:,]/, 8)
          .filter(looksLikePath)
          .map((text) => ({ text: text.replace(/^\w*@(?=[./~])|^@/, '') })),
      );
  }
}
