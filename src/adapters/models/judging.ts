import { forkJoin, map, type Observable, of } from 'rxjs';
import type { Gatekeeper, ProposedCall } from '../../core/gatekeeper.js';
import type { Judgement } from '../../policy/judgement.js';
import { begin, type History } from '../../policy/history.js';
import { overtaken } from '../trueforge/session/holds.js';
import { footprintOfRead, judgeByAnyName, type ReadCall } from './calls.js';

/** A call of one answer, with all that it takes to judge it, now or after a hold. */
export interface Case {
  readonly call: ReadCall;
  readonly proposal: ProposedCall;
  /** Has the calls before it in the same answer. */
  readonly history: History;
}

export function casesOf(
  calls: readonly ReadCall[],
  from: Pick<ProposedCall, 'sessionId' | 'harness' | 'proposedAt'>,
  history: History,
  { usesHistory }: Gatekeeper,
): Case[] {
  return calls.map((call, place) => {
    const { bareNames, ...target } = call;
    const found = { call, proposal: { ...target, ...from, agent: null }, history };
    if (usesHistory && place < calls.length - 1) history = begin(history, `proposed/${place}`, footprintOfRead(call));
    return found;
  });
}

const byRules = (gate: Gatekeeper, { call, proposal, history }: Case): Judgement =>
  judgeByAnyName(gate, proposal, call.bareNames, history);

const byHookGate = (gate: Gatekeeper, { proposal }: Case, soFar: Judgement): Observable<Judgement> =>
  gate.byHookGate?.(proposal, soFar) ?? of(soFar);

export const judgeOne = (gate: Gatekeeper, found: Case): Observable<Judgement> =>
  byHookGate(gate, found, byRules(gate, found));

const isDenial = ({ decision }: Judgement): boolean => decision === 'deny';

/** A call may lean on the one beside it, as a deletion does on a backup, so an answer's calls stand or fall together. */
const together = (judgements: Judgement[]): Judgement[] =>
  judgements.some(isDenial) ? judgements.map((each) => (isDenial(each) ? each : overtaken(each))) : judgements;

/** Judges the calls of one answer. `refusalOf` can deny a call before the rules are asked. */
export function judgeAll(
  gate: Gatekeeper,
  cases: readonly Case[],
  refusalOf: (call: ReadCall) => Judgement | undefined,
): Observable<Judgement[]> {
  const soFar = cases.map((found) => refusalOf(found.call) ?? byRules(gate, found));
  if (soFar.some(isDenial)) return of(together(soFar));
  return forkJoin(cases.map((found, place) => byHookGate(gate, found, soFar[place]!))).pipe(map(together));
}
