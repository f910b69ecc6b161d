import { plantedText } from '../../wording.js';
import { begins, type Detector, type Episodes, guessed } from '../detector.js';
import { mayBeSeenTwice } from '../detector-input.js';

/** Instructions planted in a tool's result or in a prompt. */
export const promptInjection: Detector<Episodes> = {
  initial: () => [],
  markOf: (input) => (mayBeSeenTwice(input) ? JSON.stringify({ ...input.injection, tool: undefined }) : undefined),
  see(episodes, { injection, at, evidence }) {
    if (!injection) return undefined;
    const { signs, inResult, tool } = injection;
    const place = inResult ? "A tool's result" : 'A prompt';
    if (!begins(episodes, plantedText(place, signs), at)) return undefined;
    const description = plantedText(tool === undefined ? place : `The result of ${tool}`, signs);
    // A person may well tell an agent to forget what was said before. A tool has no such right.
    const isWeak = !inResult && signs.length === 1;
    return {
      severity: isWeak ? 'MEDIUM' : 'CRITICAL',
      ...guessed(isWeak ? 0.4 : signs.length === 1 ? 0.6 : 0.8),
      description,
      subject: tool,
      evidence: [evidence],
    };
  },
};
