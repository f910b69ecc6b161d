import { answerTo, isDecided } from './answers.js';
import type { PauseContract } from './contract.js';

export const isSameTurnTarget = (target: string): boolean => target.includes('/');

/** From 0.185 a turn pauses in place, and its calls are answered one by one. */
export const sameTurn: PauseContract = {
  release: 'each',
  keepsTurn: true,
  refusesRepeats: true,
  targetOf: (_pause, { requestId, call }) => `${requestId}/${call.id}`,

  answersFor({ waiting }, statusOf) {
    const calls = waiting.filter(({ waitsFor }) => waitsFor !== 'reply');
    // Answering a message sets off its unlisted calls, so those must be decided first.
    const unsafe = new Set(
      calls.flatMap(({ call, waitsFor }) =>
        waitsFor === 'resume' && !isDecided(statusOf(call)) ? call.messageId : [],
      ),
    );
    return waiting
      .filter(
        ({ call, waitsFor, reply }) =>
          (waitsFor === 'reply' ? reply : isDecided(statusOf(call))) && !unsafe.has(call.messageId),
      )
      .flatMap((each) => answerTo(each, statusOf(each.call)));
  },

  send: (trueforge, sessionId, turnId, items) => trueforge.answerInTurn(sessionId, turnId, items).then(() => undefined),
};
