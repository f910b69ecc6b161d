import type { TrueForgeCall, Verdict } from '../../journal/events.js';
import { type Caller, type Objection, placeOf, type Target, type ToolCall } from '../call.js';
import { APPROVAL_USED, NOTICE } from '../holds/settlements.js';
import { inputHash, keyedHash, plainHashOf } from '../input/hash.js';
import { leakOf } from '../secrets/destinations.js';
import {
  type EarlierVerdict,
  holdsKey,
  idAt,
  indexed,
  type RecentVerdicts,
  type Stage,
  STAGES,
  verdictAt,
  verdictOf,
} from './recent-verdicts.js';
import { isSameCaller, isSameTool, mayShareSession, withoutFolder } from './same-call.js';

/** How long a verdict can be taken up by a call with its id, and by one that only has the same tool and arguments. */
const BY_ID_MS = 24 * 60 * 60 * 1000;
const BY_ARGUMENTS_MS = 10 * 60 * 1000;

const ALREADY_RUN = {
  code: 'ALREADY_RUN',
  reason: `${NOTICE} This call was answered twice in TrueForge. It was let through for the first answer, so check whether it has run before you make it again.`,
};

/** Those whose pairing has not reached the journal yet, which is what takes them out of the fold. */
const taken = new WeakSet<EarlierVerdict>();

const isFree = (verdict: EarlierVerdict): boolean =>
  verdict.decision === 'allow' && verdict.usedBy === undefined && !taken.has(verdict);

const isAllow = ({ decision }: EarlierVerdict): boolean => decision === 'allow';

/** Finds other adapters' verdicts on one caller's calls, so that a call which crosses several is one call. */
export class Pairing {
  readonly #stage: Stage;

  constructor(
    private readonly verdicts: RecentVerdicts,
    private readonly caller: Caller,
    private readonly hashKey?: Buffer,
    private readonly now: () => number = Date.now,
  ) {
    this.#stage = STAGES[caller.source];
  }

  /** The verdict on this very call, if there is one that no other has taken. */
  find(call: ToolCall): EarlierVerdict | undefined {
    // Nobody who approved it earlier was told that it would send a secret elsewhere.
    if (this.#stage === 'proxy' || leakOf(call) !== undefined) return undefined;
    if (call.restored) return this.find({ ...call, ...call.restored.masked, restored: undefined });
    if (call.fault !== undefined) return undefined;
    if (this.#stage === 'pause') return this.#atMcpGateway(call).find(isAllow) ?? this.#atProxy(call, call.id);
    if (call.trueforgeCall) return this.#atPause(call) ?? this.#atProxy(call, call.trueforgeCall.tool_call_id);

    const proposal = this.caller.source === 'hook' ? withoutFolder(call) : undefined;
    return this.#ofSameCaller(call) ?? (proposal && this.#ofSameCaller(proposal));
  }

  /** Like `find`, but a verdict is given out once. */
  take(call: ToolCall): EarlierVerdict | undefined {
    const earlier = this.find(call);
    if (earlier) taken.add(earlier);
    return earlier;
  }

  /** Whoever answers a pause in TrueForge can neither undo its denial, nor run its call a second time. */
  objectionTo(call: ToolCall): Objection | undefined {
    if (!call.trueforgeCall) return undefined;
    const atPause = this.#atPause(call);
    if (atPause?.decision === 'deny')
      return { code: 'DENIED_AT_PAUSE', reason: atPause.reason ?? 'This call was denied at its pause.' };
    const first = this.carryingOut(call.trueforgeCall).find(isAllow);
    return first && idAt('mcp', first) !== this.#idOf(call) ? ALREADY_RUN : undefined;
  }

  /** Two processes may each give out one verdict. Both read in the journal who was first, before either acts. */
  raceLostBy(call: ToolCall, { paired_call: from, approver, settled_by }: Verdict): Objection | undefined {
    const usedBy =
      from && approver && settled_by !== 'person' && verdictOf(this.verdicts, STAGES[from.source], from)?.usedBy;
    return usedBy && usedBy !== this.#idOf(call) ? APPROVAL_USED : this.objectionTo(call);
  }

  /** Whether the MCP gateway kept TrueForge's call from its tool, so that the result which TrueForge has is a refusal. */
  wasStopped(call: ToolCall): boolean {
    if (this.#stage !== 'pause' || !this.verdicts.mcp) return false;
    const verdicts = this.#atMcpGateway(call);
    if (verdicts.length > 0) return !verdicts.some(isAllow);
    // A call that joins an open hold has no verdict of its own.
    return indexed(this.verdicts, 'mcp', holdsKey(this.caller.sessionId)).some(
      (hold) => hold.decision === 'hold' && !hold.isOver && this.#isOn(call, hold),
    );
  }

  /** The MCP gateway's verdicts on a call of this caller's session in TrueForge, oldest first. */
  carryingOut(call: TrueForgeCall): EarlierVerdict[] {
    return indexed(this.verdicts, 'mcp', idAt('pause', { session_id: this.caller.sessionId, ...call }));
  }

  /** The pauses, of any session, at which such a call has just been allowed. */
  allowedAtPauses(target: Target): EarlierVerdict[] {
    return this.#alike('pause', target, () => true);
  }

  #idOf(call: ToolCall): string {
    return idAt(this.#stage, placeOf(call, this.caller));
  }

  #ofSameCaller(call: ToolCall): EarlierVerdict | undefined {
    const byId = this.#atProxy(call, call.id);
    if (byId && !byId.isOver && isSameCaller(byId, this.caller)) return byId;
    const stages: Stage[] = this.#stage === 'mcp' ? ['agent', 'proxy'] : ['proxy'];
    const alike = stages.flatMap((stage) => this.#alike(stage, call, (each) => isSameCaller(each, this.caller)));
    return alike.find(({ approver }) => approver) ?? alike[0];
  }

  #atMcpGateway(call: ToolCall): EarlierVerdict[] {
    if (!this.verdicts.mcp) return [];
    const verdicts = this.carryingOut({ source_event_id: call.messageId, tool_call_id: call.id });
    return verdicts.filter((verdict) => isSameTool(verdict, call));
  }

  #atPause(call: ToolCall): EarlierVerdict | undefined {
    const id = idAt('pause', { session_id: this.caller.sessionId, ...call.trueforgeCall! });
    const verdict = verdictAt(this.verdicts, 'pause', id);
    // A denial stands whatever has become of the arguments.
    return verdict && (verdict.decision === 'deny' || this.#isOn(call, verdict)) ? verdict : undefined;
  }

  #atProxy(call: ToolCall, id: string): EarlierVerdict | undefined {
    const verdict = verdictAt(
      this.verdicts,
      'proxy',
      idAt('proxy', { ...placeOf(call, this.caller), tool_call_id: id }),
    );
    const fits =
      verdict && isFree(verdict) && this.#isWithin(BY_ID_MS, verdict) && mayShareSession(verdict, this.caller);
    return fits && this.#isOn(call, verdict) ? verdict : undefined;
  }

  /** Newest first. */
  #alike(stage: Stage, target: Target, fits: (verdict: EarlierVerdict) => boolean): EarlierVerdict[] {
    if (!this.verdicts[stage]?.added) return [];
    const hash = inputHash(target.input);
    return [hash, ...(this.hashKey ? [keyedHash(hash, this.hashKey)] : [])]
      .flatMap((key) => indexed(this.verdicts, stage, key))
      .filter((each) => isFree(each) && !each.isOver && fits(each) && this.#isWithin(BY_ARGUMENTS_MS, each))
      .filter((each) => this.#isOn(target, each, hash))
      .reverse();
  }

  #isOn(target: Target, verdict: EarlierVerdict, hash = inputHash(target.input)): boolean {
    return isSameTool(verdict, target) && plainHashOf(verdict, this.hashKey) === hash;
  }

  #isWithin(ms: number, { at }: EarlierVerdict): boolean {
    return this.now() - Date.parse(at) <= ms;
  }
}
