import { LRUCache } from 'lru-cache';
import { firstValueFrom } from 'rxjs';
import { messageOf } from '../../util/errors.js';
import type { Gatekeeper } from '../../core/gatekeeper.js';
import type { Judgement } from '../../policy/judgement.js';
import type { Footprint } from '../../policy/history.js';
import { type GuardedCall, jsonOf } from './call.js';
import { type Settled, settleHold } from './hold.js';
import { Rulebook } from './rulebook.js';
import { Session } from './session.js';
import type { Settings } from './settings.js';
import type { GateConfig, GateProblem } from './types.js';
import { verdictOf } from './verdict.js';

export const MAX_SESSIONS = 10_000;

interface Ruled {
  readonly judgement: Settled;
  /** Present once the call counts in its session. */
  readonly footprint?: Footprint;
  /** The copy of the call that was judged, if there was a wait. */
  readonly judged?: GuardedCall;
}

const INPUT_CHANGED = {
  decision: 'deny',
  code: 'INPUT_CHANGED',
  reason: "The call's arguments changed while it was being judged. Make the call again.",
} as const;

/** Takes a call past the rules, the hook gate and a person, and tells those who listen. */
export class Enforcer {
  readonly rulebook: Rulebook;
  readonly #ownSession = new Session();
  readonly #sessions = new LRUCache<string, Session>({ max: MAX_SESSIONS, memoMethod: () => new Session() });

  constructor(
    private readonly settings: Settings,
    private readonly callbacks: Pick<GateConfig, 'onVerdict' | 'onHold' | 'onProblem'>,
  ) {
    this.rulebook = new Rulebook(settings, (problem) => this.#problem(problem));
  }

  sessionOf({ sessionId }: Pick<GuardedCall, 'sessionId'>): Session {
    return sessionId === null ? this.#ownSession : this.#sessions.memo(sessionId);
  }

  async decide(call: GuardedCall): Promise<Judgement> {
    const session = this.sessionOf(call);
    const gatekeeper = this.rulebook.current;
    const atOnce = gatekeeper && !gatekeeper.byHookGate ? this.#byRules(gatekeeper, call, session) : undefined;
    // Even a ready answer is awaited, so that calls guarded together do not count as one after another.
    const {
      judgement,
      footprint,
      judged = call,
    } = await (atOnce && atOnce.judgement.decision !== 'hold' ? atOnce : this.#withWaiting(call, session, atOnce));

    if (footprint && judgement.decision !== 'allow') session.forget(call.key);
    else if (footprint && call.context.outcomeKey === undefined) session.release(call.key, footprint);
    this.#announce(judged, judgement);
    return judgement;
  }

  /** The caller can change its input during a wait, so a copy is judged and compared with the original at the end. */
  async #withWaiting(call: GuardedCall, session: Session, soFar?: Ruled): Promise<Ruled> {
    const json = jsonOf(call.input);
    const judged = json === undefined ? call : { ...call, input: JSON.parse(json) as unknown };
    const ruled = soFar ?? (await this.#byControlPlane(judged, session));
    const judgement = ruled.judgement.decision === 'hold' ? await this.#byPerson(judged, ruled) : ruled.judgement;
    const changed = judgement.decision === 'allow' && (json === undefined || jsonOf(call.input) !== json);
    if (!changed) return { ...ruled, judgement, judged };
    const { policy_hash, hold_id } = judgement;
    const settles = hold_id === undefined ? {} : { hold_id, settled_by: 'bridge' as const };
    return { ...ruled, judgement: { ...INPUT_CHANGED, policy_hash, ...settles }, judged };
  }

  /** A call that passes counts at once, so that the next one is judged with it in view. */
  #byRules(gatekeeper: Gatekeeper, call: GuardedCall, session: Session): Ruled {
    const judgement = gatekeeper.byRules(call, session.read());
    return judgement.decision === 'deny' ? { judgement } : { judgement, footprint: session.begin(call) };
  }

  async #byControlPlane(call: GuardedCall, session: Session): Promise<Ruled> {
    let gatekeeper: Gatekeeper;
    try {
      gatekeeper = this.rulebook.current ?? (await this.rulebook.loaded());
    } catch (error) {
      const reason = `The gate has no rules to judge by, so the call is denied. ${messageOf(error)}`;
      return { judgement: { decision: 'deny', code: 'HOOK_GATE', reason, policy_hash: '' } };
    }
    const judge = async (): Promise<Ruled> => {
      const ruled = this.#byRules(gatekeeper, call, session);
      if (!ruled.footprint || !gatekeeper.byHookGate) return ruled;
      const judgement = await firstValueFrom(gatekeeper.byHookGate(call, ruled.judgement));
      if (judgement.decision !== 'deny') return { ...ruled, judgement };
      session.forget(call.key);
      return { judgement };
    };
    // A count must not include a call that the hook gate goes on to refuse.
    return gatekeeper.usesHistory ? session.inTurn(judge) : judge();
  }

  async #byPerson(call: GuardedCall, { judgement }: Ruled): Promise<Settled> {
    const { onHold } = this.callbacks;
    if (!onHold) return judgement;
    const hold = verdictOf(call, judgement);
    this.#announce(call, { ...judgement, hold_id: hold.hold_id });
    return settleHold(hold, { onHold, timeoutMs: this.settings.holdTimeoutMs, signal: call.context.signal });
  }

  /** Masking costs more than judging, so a verdict is built only for a listener, and each gets its own. */
  #announce(call: GuardedCall, judgement: Settled): void {
    const { onVerdict } = this.callbacks;
    const { decision, warnings, shadow, hold_id } = judgement;
    const verdict = (): ReturnType<typeof verdictOf> => ({
      ...verdictOf(call, structuredClone(judgement)),
      ...(hold_id && { hold_id }),
    });
    if (decision !== 'allow' || warnings || shadow) this.rulebook.reporter?.report(verdict());
    if (!onVerdict) return;
    void (async () => await onVerdict(verdict()))().catch((error: unknown) =>
      this.#problem({ source: 'callback', message: `onVerdict threw: ${messageOf(error)}` }),
    );
  }

  #problem(problem: GateProblem): void {
    // There is nowhere left to report this callback's own failure.
    void (async () => await this.callbacks.onProblem?.(problem))().catch(() => undefined);
  }
}
