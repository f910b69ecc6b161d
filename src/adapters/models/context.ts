import type { Observable } from 'rxjs';
import type { Gatekeeper } from '../../core/gatekeeper.js';
import type { Governor } from '../../core/governor.js';
import type { ApprovalService } from '../../core/holds/approval-service.js';
import type { Limits } from '../../core/limits/limits.js';
import type { Vault, VaultOptions } from '../../core/secrets/vault.js';
import type { SessionLogs } from '../../core/sessions/session-logs.js';
import type { Budgets } from '../../insights/spend/budgets.js';
import type { Meter, MeteredRequest } from '../../insights/spend/meter.js';
import type { OnReach } from '../../journal/activity-events.js';
import type { Follower } from '../../journal/follower.js';
import type { Journal } from '../../journal/journal.js';
import type { Access } from './access.js';
import type { CallIds } from './call-ids.js';
import type { ContinuationCache } from './continuation-cache.js';
import type { Filters } from './filters/context.js';
import type { Ownership } from './passthrough/owners.js';
import type { OpenConversations } from './open-conversations.js';
import type { Send } from './provider.js';
import type { Upstreams } from './upstreams.js';

/** What the proxy shares with the rest of the bridge. */
export interface ProxyOptions {
  readonly upstreams: Upstreams;
  /** How long a provider may stay silent. */
  readonly idleMs: number;
  readonly secretHandling: VaultOptions['handling'];
  readonly holdTimeoutMs: number;
  /** How long after its arrival a request may still wait for a hold. */
  readonly holdWaitMs: number;
  readonly journal: Journal;
  /** Undefined until the rules have loaded. */
  readonly gate: () => Gatekeeper | undefined;
  readonly approvals: ApprovalService;
  readonly limits: Limits;
  readonly follower: Follower;
  readonly hashKey: Buffer;
  readonly access: Access;
  readonly budgets: Budgets;
  readonly meter: (request: MeteredRequest) => Meter;
  /** Whose the files at the providers are. Absent if all virtual keys share them. */
  readonly ownership: Ownership | undefined;
  readonly filters: Filters;
  readonly stopping: Observable<unknown>;
  readonly onReach: OnReach;
  readonly onError: (error: unknown) => void;
}

/** All that a request is served with. */
export interface ProxyContext extends ProxyOptions {
  readonly send: Send;
  readonly callIds: CallIds;
  readonly conversations: OpenConversations;
  readonly governor: Governor;
  readonly sessions: SessionLogs;
  readonly vault: Vault;
  readonly continuations: ContinuationCache;
}
