import { answerTo, isDecided } from './answers.js';
import type { PauseContract } from './contract.js';

/** Up to 0.184 a pause ends its turn, and is answered whole by starting another. A second answer runs the tools again. */
export const newTurn: PauseContract = {
  release: 'together',
  keepsTurn: false,
  refusesRepeats: false,
  targetOf: ({ turnId }) => turnId,

  answersFor({ waiting, needsPerson, guarded }, statusOf) {
    const statuses = waiting.flatMap(({ call, waitsFor }) => (waitsFor === 'reply' ? [] : [statusOf(call)]));
    // A refused call forces the answer now, before anyone can approve it by hand.
    const isForced = !guarded && statuses.some((status) => status?.decision === 'deny') && statuses.every(Boolean);
    const isComplete =
      waiting.every(({ waitsFor, reply }) => waitsFor !== 'reply' || reply) &&
      statuses.every(isDecided) &&
      !needsPerson;
    return isForced || isComplete ? waiting.flatMap((each) => answerTo(each, statusOf(each.call))) : [];
  },

  // The reply streams the new turn, which saves subscribing to it and, on a hosted server, up to a second.
  send: (trueforge, sessionId, turnId, items) => trueforge.answerWithTurn(sessionId, turnId, items),
};
