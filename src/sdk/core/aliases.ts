// Mastra shows the model `ops_shell` for the tool `shell` of the server `ops`, and a rule may use either name.
import type { Gatekeeper } from '../../gate/gatekeeper.js';
import type { Judgement } from '../../gate/judgement.js';
import type { History } from '../../policy/history.js';
import type { GuardedCall } from './call.js';

const STRICTNESS = { allow: 0, hold: 1, deny: 2 };

/** The rules' word on a call under each of its names. The stricter stands. */
export function judgeByEitherName(gatekeeper: Gatekeeper, call: GuardedCall, history: History): Judgement {
  const judgement = gatekeeper.byRules(call, history);
  const { alias } = call.context;
  if (alias === undefined || judgement.decision === 'deny') return judgement;

  const named = (tool: string): Judgement => gatekeeper.byRules({ ...call, tool }, history);
  const byAlias = named(alias);
  if (STRICTNESS[byAlias.decision] <= STRICTNESS[judgement.decision]) return judgement;
  // A rule that refuses any stranger is an allow list, and the first name has already passed it.
  return byAlias.rule_id !== undefined && named('?').rule_id === byAlias.rule_id ? judgement : byAlias;
}

/** Lets order and count rules find a running call by its alias too. */
export const withAlias = (history: History, key: string, alias: string): History => ({
  ...history,
  running: history.running.map((call) =>
    call.key === key ? { ...call, steps: call.steps.with(0, [...(call.steps[0] ?? []), alias.toLowerCase()]) } : call,
  ),
});
