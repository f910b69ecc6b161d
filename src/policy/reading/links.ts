import { nearest } from '../suggest.js';
import type { RuleProblem } from './problem.js';
import type { Sop } from './sop.js';

/** What is wrong between files: an id used twice, a missing dependency or a cycle. */
export function checkLinks(sops: readonly Sop[]): RuleProblem[] {
  const problems: RuleProblem[] = [];
  const error = ({ file }: Sop, line: number, message: string): void => {
    problems.push({ file, line, severity: 'error', message });
  };

  const byId = new Map<string, Sop>();
  for (const sop of sops) {
    const other = byId.get(sop.id);
    if (other) error(sop, 1, `The id "${sop.id}" is also that of ${other.file}. Give one of them another "id:".`);
    else byId.set(sop.id, sop);
  }

  const visited = new Set<Sop>();
  const trail: string[] = [];
  function visit(sop: Sop): void {
    if (visited.has(sop)) return;
    visited.add(sop);
    trail.push(sop.id);
    for (const { value: id, line } of sop.dependencies) {
      const needed = byId.get(id);
      if (!needed) {
        const likely = nearest(id, [...byId.keys()]);
        error(sop, line, `dependencies: No rule file has the id "${id}".${likely ? ` Did you mean "${likely}"?` : ''}`);
      } else if (trail.includes(id)) {
        error(sop, line, `dependencies: They form a cycle: ${[...trail.slice(trail.indexOf(id)), id].join(' -> ')}.`);
      } else {
        visit(needed);
      }
    }
    trail.pop();
  }
  sops.forEach(visit);
  return problems;
}
