import { iso, verdictOn } from '../../src/core/records.js';
import { evolve, initialState } from '../../src/core/sessions/session-state.js';

export const NOW = Date.parse('2027-01-04T12:00:00Z');

/** A resolved call of the message `m1`. */
export const call = (id, more = {}) => ({
  turnId: 't1',
  threadId: 'main',
  messageId: 'm1',
  id,
  proposedAt: NOW,
  server: 'ops',
  tool: 'shell',
  input: { command: id },
  ...more,
});

export const waiting = (id, more = {}) => ({
  call: call(id),
  waitsFor: 'approval',
  requestId: 'r1',
  since: NOW,
  ...more,
});

/** A bare id stands for a call that waits for approval. */
export const pauseOf = (contract, calls, more = {}) => ({
  kind: 'pause',
  contract,
  turnId: 't1',
  resting: true,
  needsPerson: false,
  waiting: calls.map((each) => (typeof each === 'string' ? waiting(each) : each)),
  ...more,
});

export const JUDGEMENTS = {
  allow: { decision: 'allow', code: 'ALLOWED', policy_hash: 'h' },
  deny: { decision: 'deny', code: 'SOP_RULE', rule_id: 'no', reason: 'No.', policy_hash: 'h' },
  hold: { decision: 'hold', code: 'HELD', rule_id: 'ask', reason: 'Ask first.', policy_hash: 'h' },
};

export const CALLER = { source: 'watcher', sessionId: 's1', agent: null, harness: 'trueforge-server' };

/** The context of a session whose journal holds these events. */
export const given = (...events) => ({
  ...CALLER,
  state: events.reduce(evolve, initialState()),
  now: NOW,
});

const verdictOf = (decision) => (id, more) => ({ ...verdictOn(call(id), JUDGEMENTS[decision], given()), ...more });
export const [allowed, denied, held] = ['allow', 'deny', 'hold'].map(verdictOf);

export const intent = (targets, at = NOW) => ({
  event: 'intent',
  at: iso(at),
  session_id: 's1',
  turn_id: 't1',
  targets,
});

export const delivery = (targets, outcome, more) => ({ ...intent(targets), event: 'delivery', outcome, ...more });
