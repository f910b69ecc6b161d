import { filter, interval, map, merge, NEVER, type Observable, of, race, ReplaySubject, share, take } from 'rxjs';
import type { History } from '../policy/history.js';
import type { Judgement, ProposedCall } from '../policy/judgement.js';
import { distinctQuorums } from '../policy/quorum.js';
import { type Batch, type Caller, type Objection, proposed, type ToolCall } from './call.js';
import type { Gatekeeper } from './gatekeeper.js';
import { halted, OVERTAKEN } from './holds/settlements.js';
import { withLeakHeld, withoutSecrets } from './secrets/restored-judgement.js';
import type { Session } from './sessions/session.js';

/** How long a refused call may stay open to approval by hand while the hook gate is asked about its siblings. */
const URGENT_WAIT_MS = 2000;

const SEVERITY = { allow: 0, hold: 1, deny: 2 } as const;

export const denial = (objection: Objection, { policyHash }: Gatekeeper): Judgement => ({
  decision: 'deny',
  ...objection,
  policy_hash: policyHash,
});

/** A call as rules see it, under each name that its tool may have. */
export function proposalsOf(call: ToolCall, caller: Caller, now: number): ProposedCall[] {
  const proposal = proposed(call, caller, now);
  const { bareNames, analysis } = call;
  const proposals = bareNames?.length
    ? [{ ...proposal, alias: bareNames[0] }, ...bareNames.map((tool) => ({ ...proposal, tool, alias: call.tool }))]
    : [proposal];
  return analysis ? proposals.map((each, at) => ({ ...each, assessed: analysis.assessed[at] })) : proposals;
}

function stricter(one: Judgement, other: Judgement): Judgement {
  if (SEVERITY[other.decision] > SEVERITY[one.decision]) return other;
  if (one.decision !== 'hold' || !other.quorums) return one;
  return { ...one, quorums: distinctQuorums([...(one.quorums ?? []), ...other.quorums]) };
}

/** The strictest that the rules say of a call under any of its names. */
export function byRules(call: ToolCall, caller: Caller, gate: Gatekeeper, history: History, now: number): Judgement {
  const judgement = proposalsOf(call, caller, now)
    .map((proposal) => gate.byRules(proposal, history))
    .reduce(stricter);
  return withoutSecrets(withLeakHeld(judgement, call), call);
}

/** What denies a call whatever the rules say. */
export function objectionTo(call: ToolCall, batch: Batch, session: Session): Objection | undefined {
  const halt = session.halt();
  return halt ? halted(halt) : (call.objection ?? session.pairing?.objectionTo(call) ?? batch.objection?.());
}

/** Whether the batch must be answered now and whole, so that none of its calls can wait any longer. */
export const isUrgent = ({ release, calls }: Batch, session: Pick<Session, 'isDenied'>): boolean =>
  release !== 'each' && calls.some((call) => session.isDenied(call));

/** Emits, with the reason to deny them, once a batch's calls can wait for the hook gate no longer. */
export function patienceOf(batch: Batch, session: Session): Observable<Objection> {
  const isHalted = (): boolean => session.halt() !== undefined;
  const overtaken = merge(
    interval(URGENT_WAIT_MS).pipe(filter(() => isHalted() || isUrgent(batch, session))),
    session.changes.pipe(filter(isHalted)),
  ).pipe(map(() => OVERTAKEN));
  return merge(batch.interrupted ?? NEVER, overtaken).pipe(
    take(1),
    share({ connector: () => new ReplaySubject(), resetOnComplete: false }),
  );
}

/** Adds the hook gate's word to that of the rules. */
export const byHookGate = (
  call: ToolCall,
  soFar: Judgement,
  { gate, caller, patience }: { gate: Gatekeeper; caller: Caller; patience: Observable<Objection> },
): Observable<Judgement> =>
  soFar.decision === 'deny' || !gate.byHookGate
    ? of(soFar)
    : race(
        patience.pipe(map((objection) => denial(objection, gate))),
        gate.byHookGate(proposed(call, caller), soFar).pipe(map((judgement) => withoutSecrets(judgement, call))),
      );
