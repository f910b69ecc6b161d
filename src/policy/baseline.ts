import { fileURLToPath } from 'node:url';
import { listSopFiles, readText } from './reading/files.js';
import { problemText, Report } from './reading/problem.js';
import { readSop, type Sop } from './reading/sop.js';

let loaded: readonly Sop[] | undefined;

/** The SOPs that ship with the package. Any fault in them is a broken install, and throws. */
export const baselineSops = (): readonly Sop[] =>
  (loaded ??= load(fileURLToPath(new URL('./baseline/', import.meta.url))));

export const baselineIds = (): string[] => baselineSops().map(({ id }) => id);

function load(folder: string): Sop[] {
  const broken = (fault: string): Error =>
    new Error(`The baseline rules are broken; install the package again. ${fault}`);
  const sops = listSopFiles(folder).flatMap((file) => {
    if (file.fault !== undefined) throw broken(file.fault);
    const report = new Report(file.path);
    const sop = readSop(readText(file), { name: file.name }, report);
    if (report.problems.length > 0) throw broken(report.problems.map(problemText).join('\n'));
    return sop ?? [];
  });
  if (sops.length === 0) throw broken(`${folder} holds none.`);
  return sops;
}
