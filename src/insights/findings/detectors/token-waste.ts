import { begins, type Detector, type Episodes, guessed, type DetectorContext } from '../detector.js';
import { mayBeSeenTwice, type RequestUsage } from '../detector-input.js';
import { wasteOf } from '../trace-score.js';

const TIMES_USUAL = 3;

export const excessOf = ({ input }: RequestUsage, { usualInput }: DetectorContext): number =>
  usualInput ? Math.max(0, Math.ceil(input - TIMES_USUAL * usualInput)) : 0;

/** A request whose input is over three times the workspace's median. What lies above that is the waste. */
export const tokenWaste: Detector<{ readonly episodes: Episodes; proxied?: true }> = {
  initial: () => ({ episodes: [] }),
  markOf: (input) => (mayBeSeenTwice(input) ? String(input.spend?.input) : undefined),
  see(state, { call, spend, at, evidence }, context) {
    // Then the proxy measures the session's requests, those with no call too.
    if (call?.echo) state.proxied = true;
    const excess = spend && !state.proxied ? excessOf(spend, context) : 0;
    if (!spend || excess === 0 || !begins(state.episodes, 'oversized', at)) return undefined;
    return {
      severity: 'MEDIUM',
      ...guessed(0.6),
      description: `A request had ${spend.input} input tokens, and the workspace's median is ${context.usualInput}.`,
      evidence: [evidence],
      waste: wasteOf(excess, spend.input + spend.output, spend.usd),
    };
  },
};
