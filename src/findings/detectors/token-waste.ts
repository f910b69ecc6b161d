import { begins, type Detector, type Episodes, guessed, type Surroundings } from '../detector.js';
import type { Spend } from '../moment.js';
import { wasteOf } from '../trace-score.js';

const TIMES_USUAL = 3;

export const excessOf = ({ input, echo }: Spend, { usualInput }: Surroundings): number =>
  echo || !usualInput ? 0 : Math.max(0, Math.ceil(input - TIMES_USUAL * usualInput));

/** A request whose input is over three times the workspace's median. What lies above that is the waste. */
export const tokenWaste: Detector<Episodes> = {
  initial: () => [],
  see(episodes, { spend, at, evidence }, around) {
    const excess = spend ? excessOf(spend, around) : 0;
    if (!spend || excess === 0 || !begins(episodes, 'oversized', at)) return undefined;
    return {
      severity: 'MEDIUM',
      ...guessed(0.6),
      description: `A request had ${spend.input} input tokens, and the workspace's median is ${around.usualInput}.`,
      evidence: [evidence],
      waste: wasteOf(excess, spend.input + spend.output, spend.usd),
    };
  },
};
