import { LRUCache } from 'lru-cache';
import type { ApprovalService } from '../../../../core/holds/approval-service.js';
import { byBridge, settle } from '../../../../core/holds/settlements.js';
import { inputHash } from '../../../../core/input/hash.js';
import type { Credentials } from '../../api/http.js';
import { CANCELLED } from '../../session/pause-guard.js';

const MOST_SESSIONS = 20_000;

/**
 * A cancel that meets a 401 is lost: the UI signs in again, and reopening the chat would run a call that was approved
 * meanwhile. So the credentials that started a turn can still deny its holds, and do nothing else, once they have expired.
 */
export class LostCancels {
  /** By session. Only hashes are kept, and only in memory. */
  readonly #starters = new LRUCache<string, string>({ max: MOST_SESSIONS });

  constructor(private readonly approvals: ApprovalService) {}

  remember(sessionId: string, credentials: Credentials): void {
    this.#starters.set(sessionId, inputHash(credentials));
  }

  /** Returns whether these were the credentials. */
  async denyHolds(sessionId: string, credentials: Credentials): Promise<boolean> {
    if (this.#starters.get(sessionId) !== inputHash(credentials)) return false;
    await this.approvals.transact(({ holds }, now) =>
      Object.values(holds).flatMap(({ verdict }) =>
        verdict.session_id === sessionId && verdict.source !== 'proxy' ? settle(verdict, byBridge(CANCELLED), now) : [],
      ),
    );
    return true;
  }
}
