import type { ApprovalService } from '../../../core/holds/approval-service.js';
import { decideHold, Declined } from '../../../core/holds/commands.js';
import type { SessionState } from '../../../core/sessions/session-state.js';
import { asksUser } from '../contracts/answers.js';
import type { UserInput } from './pause-guard.js';

/** Records the chat user's approval of each hold that they were asked about. TrueForge lets only its owner into a session. */
export async function approveAsRequester(
  { confirmed }: UserInput,
  state: SessionState,
  approvals: ApprovalService,
): Promise<void> {
  for (const key of confirmed) {
    const { hold_id: id, user: name } = state.open[key] ?? {};
    if (!asksUser(state.statuses[key]) || id === undefined || name === undefined) continue;
    await approvals.run(decideHold, { id, approved: true, by: { name, via: 'chat' } }).catch((error: unknown) => {
      // Whatever came first, such as a denial or the hold's timeout, is carried out instead.
      if (!(error instanceof Declined)) throw error;
    });
  }
  await approvals.awaitOwnWrites();
}
