import { sha256 } from '../../core/input/hash.js';
import { cutText } from '../../core/input/mask.js';
import { stringifyJson } from '../../util/json.js';

export const MAX_TOOL_NAME = 128;
export const MAX_REASON = 512;
const MAX_ID = 64;
const MAX_INPUT_LENGTH = 8 * 1024;

/** Who made a call, within the control plane's limits. A long session id is hashed: cut, it might equal another. */
export const callerFields = (
  sessionId: string | null,
  harness: string,
): { sessionId?: string; harnessType: string } => ({
  harnessType: cutText(harness, MAX_ID),
  ...(sessionId ? { sessionId: sessionId.length > MAX_ID ? sha256(sessionId) : sessionId } : {}),
});

/** Masked arguments, or the start of them if they are long. */
export function shownInput(input: unknown): unknown {
  const json = stringifyJson(input ?? null);
  return json.startsWith('{') && json.length <= MAX_INPUT_LENGTH ? input : { excerpt: cutText(json, MAX_INPUT_LENGTH) };
}
