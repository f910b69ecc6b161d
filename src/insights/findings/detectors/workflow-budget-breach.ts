import { type Detector, MEASURED } from '../detector.js';
import { add, emptyTotal, overrun, span, type RunningTotal } from '../tally.js';

/** A run over its budget. A run is all requests with one `x-loop-run-id`, or else a session with its sub-agents. */
export const workflowBudgetBreach: Detector<RunningTotal & { delegates?: true }> = {
  initial: emptyTotal,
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
