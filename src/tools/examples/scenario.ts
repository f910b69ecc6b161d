import { splitName } from '../../core/target.js';
import type { Call } from '../../policy/call.js';
import type { Declaration } from '../../policy/effects/arguments/declared.js';
import { footprintOf } from '../../policy/footprint.js';
import { begin, emptyHistory, finish, type History } from '../../policy/history.js';
import type { ProposedCall } from '../../policy/judgement.js';
import type { WrittenCall, WrittenExample } from './schema.js';

export const DEFAULT_HARNESS = 'trueforge-server';

export interface Earlier {
  readonly call: ProposedCall;
  /** Empty for the example's own. */
  readonly session: string;
  readonly times: number;
  readonly agoMs: number;
}

/** A made-up call, and what came before it. */
export interface Scenario {
  readonly call: Call & ProposedCall;
  readonly history: History;
  readonly earlier: readonly Earlier[];
}

type Setting = Pick<WrittenExample, 'agent' | 'harness' | 'after' | 'user' | 'groups' | 'now' | 'effects'>;

/** The daemon sees a server and a plain name, so a qualified name is taken apart unless `server` is given. */
function targetOf({ command, tool = 'shell', server, input }: WrittenCall): Pick<Call, 'server' | 'tool' | 'input'> {
  const named = server === undefined ? splitName(tool) : { server, tool };
  return { server: named.server ?? null, tool: named.tool, input: input ?? (command === undefined ? {} : { command }) };
}

/** Each earlier call is taken to have been allowed, and to have finished before the next began. */
export function scenarioOf(written: WrittenCall & Setting, toolArguments?: readonly Declaration[]): Scenario {
  const { agent = null, harness = DEFAULT_HARNESS, after = [], user, groups, now, effects } = written;
  const common = { agent, harness, user, groups, proposedAt: 0, sessionId: null };
  let history = emptyHistory();
  const earlier = after.map(({ times = 1, failed = false, session = '', ago = 0, ...past }): Earlier => {
    const target = targetOf(past);
    const footprint = footprintOf(target, toolArguments);
    for (let time = 0; time < times && session === ''; time++) {
      history = finish(begin(history, 'earlier', footprint), 'earlier', { ok: !failed, at: 0 });
    }
    const call = { ...common, ...past, ...target, now: now === undefined ? now : now - ago };
    return { call, session, times, agoMs: ago };
  });
  return { call: { ...targetOf(written), ...common, now, assumedEffects: effects }, history, earlier };
}
