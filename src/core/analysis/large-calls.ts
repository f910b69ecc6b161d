import { concatMap, defer, from, map, type Observable, of, toArray } from 'rxjs';
import type { ToolCall } from '../call.js';
import type { Gatekeeper } from '../gatekeeper.js';
import type { Session } from '../sessions/session.js';
import { areLarge, isPortable } from './size.js';

const isCurrent = ({ analysis }: ToolCall, gate: Gatekeeper): boolean => analysis?.policyHash === gate.policyHash;

/** An analysis under other rules may keep an argument that must no longer be stored. */
export const withoutStaleAnalysis = (call: ToolCall, gate: Gatekeeper): ToolCall =>
  call.analysis && !isCurrent(call, gate) ? { ...call, analysis: undefined } : call;

/** A call that has run must count as what it was, so if its analysis has failed it is read again on this thread. */
export const withSoundAnalysis = (call: ToolCall, gate: Gatekeeper): ToolCall =>
  call.analysis?.hasFailed ? { ...call, analysis: undefined } : withoutStaleAnalysis(call, gate);

export const needAnalysis = (calls: readonly ToolCall[], gate: Gatekeeper): boolean =>
  gate.analyse !== undefined && areLarge(calls);

/**
 * Emits the calls, each with its analysis under the rules that are in force at that moment. They go to the other
 * thread one by one, so that all who wait for it take turns.
 */
export function analysed(
  calls: readonly ToolCall[],
  rules: () => Gatekeeper,
  session: Session,
): Observable<ToolCall[]> {
  return defer(() => {
    const gate = rules();
    const analyse = async (call: ToolCall): Promise<ToolCall> =>
      isCurrent(call, gate) || !isPortable(call)
        ? call
        : { ...call, analysis: await gate.analyse?.(call, session.context()) };
    return from(calls).pipe(
      concatMap(analyse),
      toArray(),
      concatMap((all) => (rules().policyHash === gate.policyHash ? of(all) : analysed(calls, rules, session))),
    );
  });
}

/** Emits a call that has run, ready to be counted. */
export const readyToCount = (call: ToolCall, gate: Gatekeeper, session: Session): Observable<ToolCall> =>
  needAnalysis([call], gate)
    ? analysed([call], () => gate, session).pipe(map(([ready]) => withSoundAnalysis(ready!, gate)))
    : of(call);
