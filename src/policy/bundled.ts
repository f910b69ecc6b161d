import { bundledFiles } from './bundled-files.js';
import { readText } from './reading/files.js';
import { problemText, Report } from './reading/problem.js';
import { readSop, type Sop } from './reading/sop.js';

const loaded = new Map<string, readonly Sop[]>();

/** The SOPs in a folder that ships with the package. Any fault in them is a broken install, and throws. */
export function bundledSops(name: string): readonly Sop[] {
  const sops = loaded.get(name) ?? load(name);
  loaded.set(name, sops);
  return sops;
}

function load(name: string): Sop[] {
  const broken = (fault: string): Error =>
    new Error(`The ${name} rules are broken; install the package again. ${fault}`);
  const sops = bundledFiles(name).flatMap((file) => {
    if (file.fault !== undefined) throw broken(file.fault);
    const report = new Report(file.path);
    const sop = readSop(readText(file), { name: file.name }, report);
    if (report.problems.length > 0) throw broken(report.problems.map(problemText).join('\n'));
    return sop ?? [];
  });
  if (sops.length === 0) throw broken('Their folder holds none.');
  return sops;
}
