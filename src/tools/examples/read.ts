import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../util/errors.js';
import { readText } from '../../policy/reading/files.js';
import { type RuleProblem, Report } from '../../policy/reading/problem.js';
import { nearest } from '../../policy/suggest.js';
import { ExampleList, type WrittenExample } from './schema.js';
import { readYaml } from './yaml.js';

const EXAMPLE_FILE = /(?:^|[._-])tests?\.(?:ya?ml|json)$/i;
const MAX_FILE_BYTES = 8 * 1024 * 1024;

export interface Example extends WrittenExample {
  readonly file: string;
  readonly line: number;
}

/** Looks where rules are looked for: in the folder and one level down, but not at dot-files. */
function exampleFiles(folder: string, levelsDown: number): string[] {
  return readdirSync(folder)
    .filter((name) => !name.startsWith('.'))
    .sort()
    .flatMap((name) => {
      const path = join(folder, name);
      if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return EXAMPLE_FILE.test(name) ? path : [];
      return levelsDown > 0 ? exampleFiles(path, levelsDown - 1) : [];
    });
}

function textOf({ file }: Report): string {
  const stats = statSync(file);
  if (!stats.isFile()) throw new Error('it is not a regular file');
  if (stats.size > MAX_FILE_BYTES) throw new Error('it is larger than 8 MiB; split it');
  return readText({ path: file, name: file, stamp: '' });
}

function readFile(report: Report, ruleNames: ReadonlyMap<string, unknown>): Example[] {
  let text: string;
  try {
    text = textOf(report);
  } catch (error) {
    report.error(1, `Cannot read it: ${messageOf(error)}.`);
    return [];
  }
  return readYaml(text, ExampleList, report).flatMap((read) =>
    read.value.map((example, index) => {
      if (example.rule !== undefined && !ruleNames.has(example.rule)) {
        const likely = nearest(example.rule, [...ruleNames.keys()]);
        const hint = likely ? ` Did you mean "${likely}"?` : '';
        report.error(read.lineOf([index, 'rule']), `rule: No rule or rule file has the id "${example.rule}".${hint}`);
      }
      return { ...example, file: report.file, line: read.lineOf([index]) };
    }),
  );
}

/** The examples kept in a rules folder. `ruleNames` holds what their `rule` fields may name. */
export function readExamples(
  folder: string,
  ruleNames: ReadonlyMap<string, unknown>,
): { examples: Example[]; problems: RuleProblem[] } {
  const reports = exampleFiles(folder, 1).map((file) => new Report(file));
  const examples = reports.flatMap((report) => readFile(report, ruleNames));
  return { examples, problems: reports.flatMap(({ problems }) => problems.sort((a, b) => a.line - b.line)) };
}
