import { orphansIn } from '../../../streams/orphaned-holds.js';
import { DecisionService } from '../../adapters/agents/decision-service.js';
import type { AfterCall, BeforeCall } from '../../adapters/agents/hooks/events.js';
import { question, replyTo } from '../../adapters/agents/hooks/replies.js';
import { labelOf } from '../../adapters/agents/calls.js';
import { type Gatekeeper, localGatekeeper } from '../../core/gatekeeper.js';
import { Governor } from '../../core/governor.js';
import { ApprovalService } from '../../core/holds/approval-service.js';
import { type Controls, controlsFold, openHold } from '../../core/holds/controls.js';
import { abandoned, byBridge, decided, settle } from '../../core/holds/settlements.js';
import { hashKeyOf } from '../../core/input/hash.js';
import { JournalLimits } from '../../core/limits/limits.js';
import { iso } from '../../core/records.js';
import { recordRuleSet, ruleSetsFold } from '../../core/rule-sets.js';
import { SessionLogs } from '../../core/sessions/session-logs.js';
import type { Actor } from '../../journal/control-events.js';
import type { JournalEvent } from '../../journal/events.js';
import { Follower } from '../../journal/follower.js';
import type { Store } from '../../journal/store/open.js';
import { Views } from '../../journal/views.js';
import { compilePolicy } from '../../policy/compile.js';
import { loadSopsOrThrow, type LocalRules } from '../../policy/sop-folder.js';
import { refuseVanishedRules } from '../../service/integrity/vanished-rules.js';
import { holdTimeoutMs, ownWorkspace } from '../../service/settings/environment.js';
import { serviceToken } from '../../service/settings/token.js';
import { checkpointsOf, stamp } from '../access/store.js';

/** Every call starts anew, so few entries may lie after a saved view. */
const SAVE_EVERY = 32;
const TURN_RETRY_MS = 5;

const ASKED_AGAIN = abandoned('The agent made this call again before anyone had approved it, and was asked anew.');

const atKeyboard = (): Actor => ({ name: stamp().by.name, via: 'keyboard' });

/** The decision service for one event, on a store that no service need be running on. */
export class LocalHook {
  readonly #identity = { workspace: ownWorkspace() };
  readonly #decisions: DecisionService;
  readonly #firstSeq: number;
  #local: LocalRules | undefined;
  #gate: Gatekeeper | undefined;

  private constructor(
    private readonly store: Store,
    private readonly sopsDir: string,
    private readonly follower: Follower,
    private readonly views: Views,
    private readonly approvals: ApprovalService,
  ) {
    const hashKey = hashKeyOf(serviceToken());
    this.#firstSeq = follower.seq;
    this.#decisions = new DecisionService({
      governor: new Governor(() => this.#rules(), { holdTimeoutMs: holdTimeoutMs() }),
      journal: store,
      sessions: new SessionLogs(store, follower),
      limits: new JournalLimits(views.of, hashKey),
      approvals,
      hashKey,
    });
  }

  static async open(store: Store, sopsDir: string): Promise<LocalHook> {
    // A loss of entries is then a halt.
    await checkpointsOf(store).check();
    const head = await store.head();
    const follower = new Follower(store, head?.seq ?? 0, head?.hash);
    store.commits.subscribe((entries) => follower.offer(entries));
    const views = new Views(store, follower);
    const approvals = ApprovalService.following(store, await views.of(controlsFold), follower, store.commits);
    return new LocalHook(store, sopsDir, follower, views, approvals);
  }

  async before(event: BeforeCall, isAttended: boolean): Promise<object | undefined> {
    await refuseVanishedRules(this.store, this.views, { dir: this.sopsDir, local: this.#files() });
    if (this.#rules().usesHistory) await this.#takeTurn();
    await recordRuleSet(this.store, await this.views.of(ruleSetsFold), this.#rules());
    if (orphansIn(this.approvals.controls, Date.now()).length > 0) await this.approvals.transact(orphansIn);
    return this.#judge(event, isAttended);
  }

  async #judge(event: BeforeCall, isAttended: boolean): Promise<object | undefined> {
    const { agent, request, canAsk } = event;
    const verdict = await this.#decisions.decide(request, this.#identity);
    const hold = verdict.decision === 'hold' ? openHold(this.approvals.controls, verdict.hold_id)?.verdict : undefined;
    // A rule that names its approvers is not answered by whoever is at the keyboard.
    if (!hold || hold.quorums || !canAsk || !isAttended || !request.call_id) return replyTo(agent, verdict);

    // A person's yes shows only in the outcome, by the call's id. So each question needs a hold of its own.
    if (hold.tool_call_id === labelOf(verdict.call_id)) return question(verdict);
    await this.approvals.end([{ verdict: settle(hold, byBridge(ASKED_AGAIN), Date.now()) }]);
    return this.#judge(event, isAttended);
  }

  async after({ outcome }: AfterCall): Promise<undefined> {
    const approvalIn = (controls: Controls, now: number): JournalEvent[] => {
      const hold = Object.values(controls.holds).find(
        ({ verdict }) =>
          verdict.source === 'hook' &&
          verdict.agent === 'claude-code' &&
          !verdict.quorums &&
          verdict.session_id === labelOf(outcome.session_id) &&
          verdict.tool_call_id === labelOf(outcome.call_id),
      );
      if (!hold) return [];
      // The call has run, so this is recorded even if the hold has timed out or a halt has come since.
      const { hold_id = '', session_id, input_hash } = hold.verdict;
      const answer = { session_id, hold_id, input_hash, approved: true };
      const decision = { event: 'hold_decision', at: iso(now), by: atKeyboard(), ...answer } as const;
      return [decision, settle(hold.verdict, decided(decision), now)];
    };
    if (approvalIn(this.approvals.controls, Date.now()).length > 0) await this.approvals.transact(approvalIn);
    await this.#decisions.report(outcome, this.#identity);
  }

  async saveViews(): Promise<void> {
    const [from, to] = [this.#firstSeq, this.follower.seq + 1].map((seq) => Math.floor(seq / SAVE_EVERY));
    if (from !== to) await this.views.saveChanged();
  }

  #files(): LocalRules {
    return (this.#local ??= loadSopsOrThrow(this.sopsDir));
  }

  #rules(): Gatekeeper {
    return (this.#gate ??= localGatekeeper(compilePolicy({ local: this.#files(), baseline: true })));
  }

  /** An agent starts a hook for each of its parallel calls, and each must see the one before. Closing the store ends the turn. */
  async #takeTurn(): Promise<void> {
    while (!(await this.store.lease('hook'))) await new Promise((resolve) => setTimeout(resolve, TURN_RETRY_MS));
  }
}
