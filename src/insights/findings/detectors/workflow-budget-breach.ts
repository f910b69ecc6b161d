import { type Detector, MEASURED } from '../detector.js';
import { add, emptyTally, overrun, span, type Tally } from '../tally.js';

/** A run over its budget. A run is all requests with one `x-loop-run-id`, or else a session with its sub-agents. */
export const workflowBudgetBreach: Detector<Tally & { delegates?: true }> = {
  initial: emptyTally,
  see(session, { spend, evidence }, { limits, run }) {
    if (!spend) return undefined;
    const spent = run ?? session;
    add(spent, spend, evidence);
    if (spend.bySubAgent) session.delegates = true;
    const amount = (run ?? session.delegates) && overrun(spent, { usd: limits.run_usd, tokens: limits.run_tokens });
    if (!amount) return undefined;
    const description = `The run, with its sub-agents, has spent ${amount}.`;
    return { severity: 'HIGH', ...MEASURED, description, evidence: span(spent, evidence) };
  },
};
