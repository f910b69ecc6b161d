import { sha256 } from '../gate/input-hash.js';
import { cutText } from '../gate/mask.js';

export const MAX_TOOL_NAME = 128;
export const MAX_REASON = 512;
const MAX_ID = 64;

/** Who made a call, within the control plane's limits. A long session id is hashed: cut, it might equal another. */
export const callerFields = (
  sessionId: string | null,
  harness: string,
): { sessionId?: string; harnessType: string } => ({
  ...(sessionId ? { sessionId: sessionId.length > MAX_ID ? sha256(sessionId) : sessionId } : {}),
  harnessType: cutText(harness, MAX_ID),
});
