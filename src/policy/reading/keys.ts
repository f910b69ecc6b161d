import { KINDS } from '../rules/kinds.js';
import { nearest } from '../suggest.js';
import type { Entry } from './entry.js';
import type { Report } from './problem.js';

/** Keys that can make a file stop less. They count only unindented, and are never guessed from a misspelling. */
const WEAKENING = new Set([
  ...['mode', 'status', 'intutic_enforced', 'roles', 'when', 'risk_tier'],
  ...['open_actions', 'allow_commands', 'baseline_off', 'sql_allow_dsns', 'tool_arguments'],
]);
const SETTINGS = ['packs', 'id', 'reason', 'complexity_tier', 'dependencies', 'scope_paths_mode', 'plan_steps_mode'];
const RECORDING = ['never_store'];
const APPROVING = ['approvers', 'approvals'];
const COUNTING = ['per', 'window'];
const INERT = ['version', 'source', 'cite', 'content_hash', 'intutic_id', 'intutic_revision', 'intutic_draft'];
const UNSUPPORTED = new Set([
  ...['decide', 'plan_approval'],
  ...['node_kind', 'node_kind_allow', 'context_isolation', 'on_reask_exhausted'],
]);
export const KNOWN_KEYS = [
  ...new Set([...KINDS.keys(), ...WEAKENING, ...SETTINGS, ...RECORDING, ...COUNTING, ...APPROVING, ...INERT]),
];

export const isKey = (word: string): boolean => KNOWN_KEYS.includes(word) || UNSUPPORTED.has(word);

/** Reports each entry that cannot count, and returns the rest. A misspelt rule is reported and also kept, as a guess. */
export function checkKeys(entries: readonly Entry[], report: Report): Entry[] {
  return entries.flatMap((entry) => {
    const { key, line } = entry;
    if (UNSUPPORTED.has(key)) {
      report.error(line, `${key} is not supported: it needs Intutic's own proxy. Take it out of this file.`);
      return [];
    }
    if (!KNOWN_KEYS.includes(key)) {
      const likely = nearest(key, KNOWN_KEYS);
      report.error(
        line,
        `Unknown key "${key}". ${likely ? `Did you mean "${likely}"?` : 'See docs/rule-keys.md for the keys.'}`,
      );
      return likely && KINDS.has(likely) && !WEAKENING.has(likely) ? [{ ...entry, key: likely, guessed: true }] : [];
    }
    if (entry.indent > 0 && WEAKENING.has(key)) {
      report.warning(line, `${key} can weaken a file, so it is ignored when indented. Start it at the margin.`);
      return [];
    }
    return [entry];
  });
}
