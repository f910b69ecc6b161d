import { UserError } from '../util/errors.js';
import { baselineSops } from '../policy/baseline.js';
import { compilePolicy } from '../policy/compile.js';
import type { Policy } from '../policy/policy.js';
import type { Sop } from '../policy/sop-folder.js';
import { suggestion } from '../policy/suggest.js';

/** A rule set that is being tried out. */
export interface Candidate {
  readonly policy: Policy;
  /** The folder's own files, drafts included, each enforced or not as it is in this run. */
  readonly sops: readonly Sop[];
}

const asIfEnforced = (sop: Sop): Sop => ({
  ...sop,
  enforcement: 'enforced',
  rules: sop.rules.map((rule) => ({ ...rule, shadow: false })),
});

/** `enforce` holds the ids of SOPs to try as if they were enforced, whatever their status and mode. */
export function candidateOf(
  loaded: readonly Sop[],
  { baseline, enforce = [] }: { baseline: boolean; enforce?: readonly string[] },
): Candidate {
  const ids = loaded.map(({ id }) => id);
  const unknown = enforce.find((id) => !ids.includes(id));
  if (unknown !== undefined) {
    const fix = ids.length > 0 ? suggestion(unknown, ids) : 'The folder has no rule file.';
    throw new UserError(`--enforce: No rule file has the id "${unknown}". ${fix}`);
  }
  const sops = loaded.map((sop) => (enforce.includes(sop.id) ? asIfEnforced(sop) : sop));
  return { policy: compilePolicy({ local: { sops }, baseline }), sops };
}

/** The ids of the rules that each name stands for. A name is the id of a rule, or of its SOP. */
export function ruleNames(sops: readonly Sop[]): ReadonlyMap<string, ReadonlySet<string>> {
  const names = new Map<string, Set<string>>();
  for (const sop of [...sops, ...baselineSops()]) {
    for (const { id } of sop.rules) {
      for (const name of [sop.id, id]) names.set(name, (names.get(name) ?? new Set<string>()).add(id));
    }
  }
  return names;
}
