import { concatMap, identity, type MonoTypeOperatorFunction, of } from 'rxjs';
import type { PauseGuard } from '../src/adapters/trueforge/session/pause-guard.js';
import type { SessionUpdate } from '../src/adapters/trueforge/transcript/updates.js';
import type { ToolCall } from '../src/core/call.js';
import type { JournalSession } from '../src/core/sessions/journal-session.js';

/** Has each pause of a gateway's session prepared before it is judged. All else passes unchanged, and in order. */
export const guardPauses = (
  guard: PauseGuard,
  session: JournalSession,
): MonoTypeOperatorFunction<SessionUpdate<ToolCall>> =>
  session.state.gateway
    ? concatMap((update) => (update.kind === 'pause' ? guard.prepare(update, session) : of(update)))
    : identity;
