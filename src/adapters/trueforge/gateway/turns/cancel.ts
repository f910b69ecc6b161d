import { setTimeout as sleep } from 'node:timers/promises';
import { SessionReader } from '../../api/session-reader.js';
import type { AnswerItem } from '../../api/wire.js';
import { contractOf } from '../../contracts/index.js';
import { GatewayError } from '../errors.js';
import type { JsonObject } from '../json.js';
import type { Chain } from './chain.js';
import type { Driver } from './drivers.js';
import { turnFrames } from './turn-frames.js';
import { closingInput, isOfType } from './user-input.js';

/** A cancel that comes between an answer and the start of its tools leaves the chat unable to take another message. */
const TOOL_START_MS = 2000;
const CANCEL_MS = 15_000;
const POLL_MS = 50;

/** Returns once the turn is over, or waits only for the user. */
export async function cancelWhenRunning({ trueforge, sessionId }: Chain): Promise<void> {
  const reader = new SessionReader(trueforge, sessionId);
  let awaited = new Set<unknown>();
  let answeredAt = 0;
  for (const deadline = Date.now() + CANCEL_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const reading = await reader.read();
    reader.accept(reading);
    for (const stored of reading.events) {
      reader.transcript.apply(stored);
      const { type, input, tool_call_id } = stored.event as {
        type?: string;
        input?: JsonObject[];
        tool_call_id?: string;
      };
      if (type === 'tool.response') awaited.delete(tool_call_id);
      if (type !== 'turn.created') continue;
      awaited = new Set(input?.filter(isOfType('user.tool_approval')).map((answer) => answer.tool_call_id));
      answeredAt = Date.now();
    }
    const { turn } = reader.transcript;
    if (
      turn.status === 'over' ||
      (turn.status === 'waiting' && !contractOf(turn).keepsTurn && !reader.transcript.pause())
    )
      return;
    const isSafe = awaited.size === 0 || Date.now() - answeredAt > TOOL_START_MS;
    if (isSafe && (turn.status === 'running' || contractOf(turn).keepsTurn)) await trueforge.cancel(sessionId);
  }
  throw new GatewayError(409, 'The turn has not stopped yet. Look at how it stands, and cancel it again if need be.');
}

/**
 * A turn that was cancelled or failed with calls open leaves a chat that takes no message. This closes them unrun, in a turn
 * whose own calls are all denied. It returns false if that is not what stands in the way of a message after `parent`.
 */
export async function closeOpenCalls(chain: Chain, driver: Driver, parent: unknown = 'auto'): Promise<boolean> {
  const { trueforge, sessionId } = chain;
  const transcript = await chain.transcript();
  const { id, status } = transcript.turn;
  if (status !== 'over' || transcript.openCalls().length === 0 || (parent !== 'auto' && parent !== id)) return false;

  const input = closingInput([], transcript) as AnswerItem[];
  driver.start(turnFrames(trueforge, sessionId, await trueforge.answerWithTurn(sessionId, id, input)), false);
  await driver.resume('cancel');
  if (await Promise.race([driver.done, sleep(CANCEL_MS, undefined, { ref: false })])) return true;
  throw new GatewayError(409, 'The agent is still winding up its last turn. Send your message again in a moment.');
}
