import { messageOf } from '../../util/errors.js';
import { BLOCKED_PREFIX } from '../../policy/judgement.js';
import { maskText } from '../../core/input/mask.js';
import { IntuticGateRefusal } from '../gate/errors.js';

export const HARNESS = 'trueforge';

/** What the agent is told, or undefined for an allow. It never rejects, since a pause needs an answer. */
export async function refusalFrom(guard: () => Promise<void>): Promise<string | undefined> {
  try {
    await guard();
    return undefined;
  } catch (error) {
    if (error instanceof IntuticGateRefusal) return error.message;
    return `${BLOCKED_PREFIX}gate crashed (${maskText(messageOf(error))}), so the call was not judged.`;
  }
}
