import type { Observable } from 'rxjs';
import type { LiveApprovalService } from '../../core/holds/approval-service.js';
import type { Filters } from './filters/context.js';
import type { Gatekeeper } from '../../core/gatekeeper.js';
import type { Judgement } from '../../policy/judgement.js';
import type { OnReach } from '../../journal/activity-events.js';
import type { Verdict } from '../../journal/events.js';
import type { Journal } from '../../journal/journal.js';
import type { Access } from './access.js';
import type { Budgets } from '../../insights/spend/budgets.js';
import type { Meter, MeteredRequest } from '../../insights/spend/meter.js';
import type { CallIds } from './call-ids.js';
import type { Sessions } from './histories.js';
import type { ContinuationCache } from './continuation-cache.js';
import type { Send } from './provider.js';
import type { Upstreams } from './upstreams.js';

/** What the proxy shares with the rest of the bridge. */
export interface ProxyOptions {
  readonly upstreams: Upstreams;
  /** How long a provider may stay silent. */
  readonly idleMs: number;
  readonly holdTimeoutMs: number;
  readonly journal: Journal;
  /** Undefined until the rules have loaded. */
  readonly gate: () => Gatekeeper | undefined;
  readonly approvals: LiveApprovalService;
  /** Emits the verdict that ends a hold, once that is on disk. Unsubscribing abandons the hold. */
  readonly settlementOf: (hold: Verdict, judgeAgain: () => Observable<Judgement>) => Observable<Verdict>;
  readonly access: Access;
  readonly budgets: Budgets;
  readonly meter: (request: MeteredRequest) => Meter;
  readonly filters: Filters;
  readonly stopping: Observable<unknown>;
  readonly onReach: OnReach;
  readonly onError: (error: unknown) => void;
}

/** All that a request is served with. */
export interface ProxyContext extends ProxyOptions {
  readonly send: Send;
  readonly callIds: CallIds;
  readonly sessions: Sessions;
  readonly continuations: ContinuationCache;
}
