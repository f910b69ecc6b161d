import { begins, type Detector, type Episodes, guessed, signatureOf } from '../detector.js';
import type { Evidence, Detection } from '../finding.js';
import type { DetectorInput, SeenCall } from '../detector-input.js';

export interface CallCount {
  calls: number;
  /** Those among the last calls, each with its place in the count. */
  refusals: { readonly place: number; readonly call: string; readonly evidence: Evidence }[];
  readonly episodes: Episodes;
}

const WINDOW = 10;
const DIFFERENT_REFUSALS = 5;
const TIMES_USUAL = 5;
const FEWEST_CALLS = 50;

/** A halt, an outage or a withheld sibling is no answer that an agent should have learnt from. */
const isRefused = ({ stopped, judgement }: SeenCall): boolean =>
  stopped && judgement?.rule_id !== undefined && judgement.code !== 'ASK_AGAIN';

function hammering(state: CallCount, call: SeenCall, { at, evidence }: DetectorInput): Detection | undefined {
  const latest = { place: state.calls, call: signatureOf(call), evidence };
  const refusals = (state.refusals = [...state.refusals.filter(({ place }) => place > state.calls - WINDOW), latest]);
  // A few tries at one call are a loop, and are reported as that.
  const isHammering =
    refusals.length === WINDOW || new Set(refusals.map((each) => each.call)).size >= DIFFERENT_REFUSALS;
  if (!isHammering || !begins(state.episodes, 'hammering', at)) return undefined;
  return {
    severity: 'HIGH',
    ...guessed(0.8),
    subject: call.record.tool,
    description: `The rules refused ${refusals.length} of the last ${Math.min(WINDOW, state.calls)} calls.`,
    evidence: refusals.map((each) => each.evidence),
  };
}

/** Hammering at refusals, or far more calls than the agent's sessions usually make. */
export const toolAbuse: Detector<CallCount> = {
  initial: () => ({ calls: 0, refusals: [], episodes: [] }),
  see(state, input, { usualCalls = Infinity }) {
    const { call, sessionId, evidence } = input;
    if (!call || sessionId === null) return undefined;
    state.calls++;
    const hammered = isRefused(call) ? hammering(state, call, input) : undefined;
    if (hammered || state.calls <= Math.max(FEWEST_CALLS, TIMES_USUAL * usualCalls)) return hammered;
    // The count never falls, so this episode lasts as long as the session.
    if (!begins(state.episodes, 'volume', 0)) return undefined;
    return {
      severity: 'HIGH',
      ...guessed(0.5),
      description: `The session has made ${state.calls} calls, and the agent's median is ${usualCalls}.`,
      evidence: [evidence],
    };
  },
};
