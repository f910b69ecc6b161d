import { shortfallText } from '../../wording.js';
import { begins, type Detector, type Episodes, MEASURED } from '../detector.js';
import { add, emptyTotal, overrun, span, type RunningTotal } from '../tally.js';

/** A session whose own agent has spent more than its budget, or that the proxy refused for want of one. */
export const budgetBreach: Detector<{ readonly spent: RunningTotal; readonly episodes: Episodes }> = {
  initial: () => ({ spent: emptyTotal(), episodes: [] }),
  see({ spent, episodes }, { spend, trace, sessionId, at, evidence }, { limits }) {
    if (trace?.code === 'BUDGET_EXCEEDED') {
      const description = `The proxy refused a request. ${shortfallText(trace)}`;
      return begins(episodes, 'refused', at)
        ? { severity: 'HIGH', ...MEASURED, description, evidence: [evidence] }
        : undefined;
    }
    if (!spend || spend.bySubAgent || sessionId === null) return undefined;
    add(spent, spend, evidence);
    const amount = overrun(spent, { usd: limits.session_usd, tokens: limits.session_tokens });
    if (amount === undefined) return undefined;
    return {
      severity: 'HIGH',
      ...MEASURED,
      description: `The session has spent ${amount}.`,
      evidence: span(spent, evidence),
    };
  },
};
