import { splitName } from '../../core/target.js';
import type { Call } from '../../policy/call.js';
import { footprintOf } from '../../policy/footprint.js';
import { begin, emptyHistory, finish, type History } from '../../policy/history.js';
import type { ProposedCall } from '../../policy/judgement.js';
import type { WrittenCall, WrittenExample } from './schema.js';

export const DEFAULT_HARNESS = 'trueforge-server';

/** A made-up call, and the session that it is made in. */
export interface Scenario {
  readonly call: Call & ProposedCall;
  readonly history: History;
}

/** The daemon sees a server and a plain name, so a qualified name is taken apart unless `server` is given. */
function targetOf({ command, tool = 'shell', server, input }: WrittenCall): Pick<Call, 'server' | 'tool' | 'input'> {
  const named = server === undefined ? splitName(tool) : { server, tool };
  return { server: named.server ?? null, tool: named.tool, input: input ?? (command === undefined ? {} : { command }) };
}

/** Each earlier call is taken to have been allowed, and to have finished before the next began. */
export function scenarioOf(written: WrittenCall & Pick<WrittenExample, 'agent' | 'harness' | 'after'>): Scenario {
  const { agent = null, harness = DEFAULT_HARNESS, after = [] } = written;
  let history = emptyHistory();
  for (const { times = 1, failed = false, ...earlier } of after) {
    const footprint = footprintOf(targetOf(earlier));
    for (let time = 0; time < times; time++) {
      history = finish(begin(history, 'earlier', footprint), 'earlier', { ok: !failed, at: 0 });
    }
  }
  return { call: { ...targetOf(written), agent, harness, proposedAt: 0, sessionId: null }, history };
}
