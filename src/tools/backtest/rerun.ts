import { isErased } from '../../journal/retention-events.js';
import { judgeByRules } from '../../core/judge.js';
import { LEAK_RULE } from '../../core/secrets/restored-judgement.js';
import { evolve, initialState } from '../../core/sessions/session-state.js';
import { callKey, type Finished, type Observed, type Verdict } from '../../journal/events.js';
import { emptyHistory, finish, type History } from '../../policy/history.js';
import type { Judgement, ProposedCall } from '../../policy/judgement.js';
import type { Policy } from '../../policy/policy.js';
import { RerunLimits } from './rerun-limits.js';
import type { SpillingMap } from './scratch.js';

/** Something that happened to a call. */
export interface Past {
  readonly event: Verdict | Observed | Finished;
  /** The call as it was before masking, which a recording has and the journal has not. */
  readonly original?: ProposedCall;
}

/** A session as it would have gone. */
export interface RerunState {
  readonly history: History;
  /** Calls that wait on a hold which these rules would not have made. */
  readonly freed: readonly string[];
}

const START: RerunState = { history: emptyHistory(), freed: [] };

/** The codes that rules give. Any other is a denial that would have come whatever the rules. */
const BY_RULES = new Set(['ALLOWED', 'SOP_RULE', 'HELD', 'HOLD_UNAVAILABLE', 'RULE_CRASHED']);

export const isByRules = ({ code }: Verdict): boolean => BY_RULES.has(code);

const callOf = (event: Verdict | Observed): ProposedCall => ({
  sessionId: event.session_id,
  server: event.server,
  tool: event.tool,
  input: event.input,
  project: event.project,
  agent: event.agent,
  harness: event.harnessType,
  proposedAt: Date.parse(event.proposed_at),
  // Older entries have only the member, who is the user of both the watcher and the proxy.
  user: event.user ?? event.member,
  groups: event.groups,
});

/** When the call was judged or, if it never was, when it ran. */
const timeOf = (event: Verdict | Observed): number =>
  Date.parse(event.event === 'observed' ? event.finished_at : event.at);

const folded = (history: History, event: Past['event']): History =>
  evolve({ ...initialState(), history }, event).history;

/** A repeat ends its hold under ids of its own. */
const firstKeyOf = (event: Past['event']): string => callKey(('repeat_of' in event && event.repeat_of) || event);

/** A call that was refused has no result, so it counts as run, and never as a passing test. */
const assumedRun = (history: History, event: Verdict): History =>
  finish(history, firstKeyOf(event), { ok: false, at: Date.parse(event.at) });

/** The past, lived again under one rule set. Order and count rules see the calls that this set lets through. */
export class Rerun {
  readonly #limits: RerunLimits | undefined;

  constructor(
    private readonly policy: Policy,
    private readonly sessions: SpillingMap<RerunState>,
  ) {
    this.#limits = policy.claimsOf && new RerunLimits(policy);
  }

  /** Takes each event in the journal's order. Gives a judgement when the event is the first word on a call. */
  next({ event, original }: Past): Judgement | undefined {
    const keepsState = this.policy.usesHistory || this.#limits !== undefined;
    const state = (keepsState && this.sessions.get(event.session_id)) || START;
    let judgement: Judgement | undefined;
    if (event.event === 'observed' || (event.event === 'verdict' && !event.settled_by && !event.allowed_at)) {
      const call = { ...(original ?? callOf(event)), now: timeOf(event) };
      const soFar = this.#judge(event, call, original !== undefined, state.history);
      judgement = this.#limits?.judge(event, call, soFar) ?? soFar;
    } else if (!state.freed.includes(firstKeyOf(event))) this.#limits?.follow(event);
    if (keepsState) this.sessions.set(event.session_id, advance(state, event, judgement));
    return judgement;
  }

  #judge(event: Verdict | Observed, call: ProposedCall, isOriginal: boolean, history: History): Judgement {
    const byRules = (): Judgement => judgeByRules(this.policy, call, history);
    if (event.event === 'observed') return byRules();
    // Nothing is left of an erased call to judge.
    if (!isByRules(event) || isErased(event)) return event;
    // These very rules saw more of the call then than they would now.
    if (event.masked && !isOriginal && event.policy_hash === this.policy.hash) return event;

    const judgement = byRules();
    if (judgement.decision === 'deny') return judgement;
    if (event.remote_rule || event.rule_id === LEAK_RULE) return event;
    // No request listed the call, so any hold of it is a denial.
    return event.code === 'HOLD_UNAVAILABLE' && judgement.decision === 'hold' ? event : judgement;
  }
}

function advance({ history, freed }: RerunState, event: Past['event'], judgement: Judgement | undefined): RerunState {
  if (event.event !== 'verdict') return { history: folded(history, event), freed };
  const key = firstKeyOf(event);
  if (judgement) {
    const { decision } = judgement;
    const begun = folded(history, { ...event, decision });
    if (event.decision === 'deny') return { history: assumedRun(begun, event), freed };
    return { history: begun, freed: event.decision === 'hold' && decision === 'allow' ? [...freed, key] : freed };
  }
  // A hold is settled, or an allow taken back. An approval changes nothing, as a held call already counts.
  const waiting = freed.filter((other) => other !== key);
  const isRenamed = event.repeat_of && history.running.some((call) => call.key === key);
  if (event.decision !== 'deny') return { history: isRenamed ? folded(history, event) : history, freed: waiting };
  return { history: freed.includes(key) ? assumedRun(history, event) : folded(history, event), freed: waiting };
}
