import { join, sep } from 'node:path';
import { messageOf, UserError } from '../util/errors.js';
import { baselineIds } from './baseline.js';
import { packRules } from './packs.js';
import { type Listed, listSopFiles, listTexts, readText, type RuleTexts, stampOf } from './reading/files.js';
import { checkLinks } from './reading/links.js';
import { type RuleProblem, problemText, Report } from './reading/problem.js';
import { readSop, type Sop } from './reading/sop.js';

export { type RuleProblem, problemText, type Sop };

export interface LocalRules {
  /** What is in force for each file, drafts included. */
  readonly sops: readonly Sop[];
  readonly problems: readonly RuleProblem[];
  /** By path, the last version of each file that had no error. */
  readonly lastGood: ReadonlyMap<string, Sop>;
  /** `folderStamp`, as it was just before the files were read. */
  readonly stamp: string;
  readonly loadedAt: number;
  /** Why these are the rules of an earlier load, if the folder or all its rule files have gone since. */
  readonly vanished?: string;
  /** The rule files that were given as text, beside the folder's. */
  readonly texts?: RuleTexts | undefined;
}

/** Differs whenever loading the folder again could give something else. It reads no file. */
export const folderStamp = (dir: string): string => stampOf(listSopFiles(dir));

/** Never throws. Given the `previous` load, a file that has broken since keeps its last good version. */
export function loadSops(dir: string | undefined, previous?: LocalRules, texts = previous?.texts): LocalRules {
  const files = dir === undefined ? [] : listSopFiles(dir);
  const loads = [
    ...files.map((file) => (file.misplaced ? passOver(file) : loadFile(file, previous))),
    ...listTexts(texts ?? {}).map(loadText),
  ];
  const sops = loads.flatMap((load) => load.sops);
  return {
    sops,
    problems: [...loads.flatMap(({ report }) => report.problems.sort((a, b) => a.line - b.line)), ...checkLinks(sops)],
    lastGood: new Map(loads.flatMap(({ good }) => good).map((sop) => [sop.file, sop])),
    stamp: stampOf(files),
    loadedAt: Date.now(),
    ...(texts && { texts }),
  };
}

/** For start-up, when there is no good version to fall back on. */
export function loadSopsOrThrow(dir: string | undefined, texts?: RuleTexts): LocalRules {
  const local = loadSops(dir, undefined, texts);
  const errors = local.problems.filter(({ severity }) => severity === 'error');
  if (errors.length > 0) throw new UserError(['The rules cannot be loaded:', ...errors.map(problemText)].join('\n'));
  return local;
}

interface Load {
  readonly sops: Sop[];
  readonly good: Sop[];
  readonly report: Report;
}

function passOver(file: Listed): Load {
  const report = new Report(file.path);
  if (loadFile(file).sops.some(({ rules }) => rules.length > 0)) {
    report.warning(1, 'Its rules are not enforced: only files named *.md, at most one folder down, are read.');
  }
  return { sops: [], good: [], report };
}

/** A folder may hold a README, but text that is given as rules must be rules. */
function loadText(text: Listed): Load {
  const load = loadFile(text);
  if (load.sops.length === 0 && !load.report.hasErrors) {
    load.report.error(1, 'It has no front matter. Put the rules between two lines of ---.');
  }
  return load;
}

function loadFile(file: Listed, previous?: LocalRules): Load {
  const report = new Report(file.path);
  let sop: Sop | undefined;
  try {
    sop = readSop(readText(file), { name: file.name, baselineIds, packRules }, report);
    // This is what a file looks like halfway through being saved.
    if (!sop && previous?.sops.some((old) => old.file === file.path)) {
      throw new Error('it has lost its front matter. To drop its rules, delete the file');
    }
  } catch (error) {
    report.error(1, `Cannot read it: ${messageOf(error)}.`);
    // The path may be a whole folder's.
    const isHere = (old: Sop): boolean => old.file === file.path || old.file.startsWith(join(file.path, sep));
    return {
      sops: previous?.sops.filter(isHere) ?? [],
      good: [...(previous?.lastGood.values() ?? [])].filter(isHere),
      report,
    };
  }
  if (!sop) return { sops: [], good: [], report };
  if (!report.hasErrors) return { sops: [sop], good: [sop], report };
  const good = previous?.lastGood.get(file.path);
  return good ? { sops: [withStandIns(good, sop)], good: [good], report } : { sops: [sop], good: [], report };
}

/** The last good version of a file, plus what denies in place of the broken version's unreadable rules. */
function withStandIns(good: Sop, broken: Sop): Sop {
  const standIns = broken.enforcement === 'inactive' ? [] : broken.rules.filter(({ standIn }) => standIn);
  if (standIns.length === 0) return good;
  const texts = [good.source.text, broken.source.text] as const;
  return good.enforcement === 'inactive'
    ? { ...broken, texts, rules: standIns }
    : { ...good, texts, rules: [...good.rules, ...standIns] };
}

/** What an SOP was read from. */
export type SopText = Pick<Sop, 'file' | 'source' | 'texts'>;

export function sopFrom({ file, source, texts }: SopText): Sop {
  const name = source.name.slice(0, -'.md'.length);
  const read = (version: string): Sop => readSop(version, { name, baselineIds, packRules }, new Report(file))!;
  return texts ? withStandIns(read(texts[0]), read(texts[1])) : read(source.text);
}
