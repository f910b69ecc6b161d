import { map, Observable } from 'rxjs';
import { judge } from '../../operators/judge.js';
import { Governor } from '../../src/core/governor.js';
import { JournalSession } from '../../src/core/sessions/journal-session.js';
import { SessionLog } from '../../src/core/sessions/session-log.js';
import { CALLER, given, JUDGEMENTS, NOW } from './steps.js';

/** A gate that judges each call as `decisions` says of its command, and otherwise allows it. */
export const gateOf = (decisions = {}, more = {}) => ({
  policyHash: JUDGEMENTS.allow.policy_hash,
  usesHistory: false,
  byRules: ({ input }) => JUDGEMENTS[decisions[input.command] ?? 'allow'],
  ...more,
});

export const governorOf = (gate = gateOf()) => new Governor(() => gate, { holdTimeoutMs: 60_000 });

/** A session whose journal holds `past`. What it records goes to `recorded`, and `stubs` replace its methods. */
export function sessionWith(past = [], { onRecord = (event) => event, ...stubs } = {}) {
  const recorded = [];
  const log = new SessionLog(given(...past).state, {
    append([event]) {
      onRecord(event);
      recorded.push(event);
      return Promise.resolve();
    },
  });
  return Object.assign(new JournalSession(CALLER, log, { now: () => NOW }), { recorded }, stubs);
}

/** What the daemon records of these updates, and the pauses that it passes on, each in a few words such as `a ALLOWED`. */
export function judged(updates, gate, stubs = {}) {
  return new Observable((subscriber) => {
    const onRecord = (event) => subscriber.next(event.type ?? `${event.tool_call_id} ${event.code ?? event.event}`);
    const pauses = updates.pipe(judge(governorOf(gate), sessionWith([], { ...stubs, onRecord })));
    return pauses.pipe(map(({ kind }) => kind)).subscribe(subscriber);
  });
}
