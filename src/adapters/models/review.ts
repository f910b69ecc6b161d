import { lastValueFrom, defer, ignoreElements, map, merge, ReplaySubject, timer, toArray } from 'rxjs';
import { readyToCount } from '../../core/analysis/large-calls.js';
import { type Batch, footprintOfCall, type Objection, type ToolCall } from '../../core/call.js';
import { JournalSession } from '../../core/sessions/journal-session.js';
import { SessionLog } from '../../core/sessions/session-log.js';
import { initialState } from '../../core/sessions/session-state.js';
import type { Footprint } from '../../policy/history.js';
import type { Judgement } from '../../policy/judgement.js';
import { giveWay } from '../../util/slices.js';
import type { ConversationItem, WireCall } from './api.js';
import { readCall } from './calls.js';
import type { Client } from './client.js';
import type { ProxyContext } from './context.js';
import { unreadableAnswer } from './failures.js';
import type { FilterObjection } from './filters/context.js';
import { historyOf } from './histories.js';
import type { RequestSecrets } from './secrets/request-secrets.js';
import { holdWaitMs, isRetry } from './hold-wait.js';
import type { Reviewed } from './refusals.js';
import type { Tracing } from './tracing.js';

const MOST_CALLS = 1000;

const UNJUDGED = { code: 'ASK_AGAIN', reason: 'The request ended before this call was judged.' };

interface Judged {
  readonly batch: Batch;
  readonly session: JournalSession;
  readonly ruled: Reviewed[];
}

const objectionOf = ({ effect, filter, reason }: FilterObjection): Objection => ({
  code: effect === 'failed' ? 'GOVERNANCE_UNAVAILABLE' : 'FILTER',
  rule_id: filter,
  reason,
});

/** Puts the calls in each answer to one request to the governor. */
export class Review {
  /** The session of a request that names none. */
  #ownLog: SessionLog | undefined;
  readonly #interrupted = new ReplaySubject<unknown>(1);

  constructor(
    private readonly parts: ProxyContext,
    private readonly tracing: Tracing,
    private readonly client: Client,
    private readonly secrets: RequestSecrets,
    /** What the client's request holds. */
    private readonly conversation: () => readonly ConversationItem[],
  ) {}

  /**
   * Resolves with the last word on each call, all of them on disk. The calls may go only if every one is allowed.
   * If the client can wait no longer, some are still held.
   */
  async verdictsOn(calls: readonly WireCall[], objection: FilterObjection | undefined): Promise<Reviewed[]> {
    if (calls.length > MOST_CALLS) throw unreadableAnswer(`it has over ${MOST_CALLS} tool calls`);
    const { governor, sessions } = this.parts;
    const { client, tracing } = this;
    client.onInterrupt = (reason) => this.#interrupted.next(reason);
    if (client.interruption) this.#interrupted.next(client.interruption);

    const judge = (log: SessionLog): Promise<Judged> => this.#judge(calls, objection, log);
    const { batch, session, ruled } = await (tracing.sessionId === undefined
      ? judge((this.#ownLog ??= new SessionLog(initialState(), this.parts.journal)))
      : sessions.exclusively(tracing.caller, judge));

    // A client that leaves may come back, so its holds stay open, and no approval is used up for it.
    const later = client.interruption
      ? session.committed().pipe(ignoreElements())
      : governor.awaitHolds({ ...batch, interrupted: undefined }, session);
    await later.forEach((verdict) => {
      for (const [at, { call }] of ruled.entries())
        if (call.id === verdict.tool_call_id) ruled[at] = { call, ruling: verdict };
    });

    const allowed = ruled.filter(({ ruling }) => ruling.decision === 'allow');
    if (allowed.length < ruled.length || client.interruption) {
      for (const [at, { call, ruling }] of ruled.entries())
        if (ruling.decision !== 'deny') ruled[at] = { call, ruling, verdict: session.openVerdict(call) };
      for (const { call } of allowed) governor.recordOutcome(call, { ran: false, ok: false, at: Date.now() }, session);
      await lastValueFrom(session.committed());
    }
    return ruled;
  }

  /** The client's clock has run since it sent the request, so all of a request's holds share one wait with the model. */
  #waitLeftMs(calls: readonly ToolCall[], session: JournalSession): number {
    const { request, isStreaming, arrivedAt } = this.client;
    const wasHeldBefore = (call: ToolCall): boolean => Date.parse(session.openVerdict(call)?.at ?? '') < arrivedAt;
    // This client has given up on the hold once, after a time that it did not announce, and would again.
    if (isRetry(request.headers) && calls.some(wasHeldBefore)) return 0;
    return Math.max(0, arrivedAt + holdWaitMs(request.headers, isStreaming, this.parts.holdWaitMs) - Date.now());
  }

  /** Gives a request that names no session the history that its own conversation shows. */
  async #recallConversation(session: JournalSession, read: (call: WireCall) => ToolCall): Promise<void> {
    const { gate } = this.parts.governor;
    const { toolArguments } = gate;
    const footprintOf = async (call: WireCall): Promise<Footprint> =>
      footprintOfCall(await lastValueFrom(readyToCount(read(call), gate, session)), toolArguments);
    session.state.history = await historyOf(this.conversation(), {
      harness: this.tracing.harness,
      toolArguments,
      footprintOf,
    });
  }

  async #judge(wire: readonly WireCall[], objection: FilterObjection | undefined, log: SessionLog): Promise<Judged> {
    const { governor, callIds, approvals, hashKey, limits } = this.parts;
    const { id: turnId, harness, attempts, caller } = this.tracing;
    const session = new JournalSession(caller, log, { approvals, hashKey, limits });
    const proposedAt = Date.now();
    const place = { turnId, threadId: 'main', messageId: `${turnId}/${attempts}`, proposedAt };
    const read = (call: WireCall): ToolCall => ({ id: '', ...place, ...readCall(call, harness) });
    const conversation = (): ToolCall[] =>
      this.conversation().flatMap((item) => (item.kind === 'call' ? read(item.call) : []));
    if (this.tracing.sessionId === undefined && governor.gate.usesHistory)
      await this.#recallConversation(session, read);
    const proposals: ToolCall[] = [];
    for (const call of wire) {
      if (proposals.length > 0) await giveWay();
      proposals.push({ id: '', ...place, ...this.secrets.readCall(call, this.conversation) });
    }
    const unnamed: Batch = {
      calls: await lastValueFrom(governor.analyse(proposals, session)),
      conversation: this.tracing.sessionId === undefined ? conversation : undefined,
      release: 'all-or-none',
      holdTimeoutMs: this.parts.holdTimeoutMs,
      stopWaiting: defer(() => merge(timer(this.#waitLeftMs(calls, session)), this.#interrupted, this.parts.stopping)),
      objection: objection && (() => objectionOf(objection)),
      interrupted: this.#interrupted.pipe(map(() => UNJUDGED)),
    };

    const earlier = new Set(this.conversation().map((item) => (item.kind === 'call' ? item.call.id : undefined)));
    let preview: Judgement[] | undefined;
    const isHeld = (at: number): boolean => (preview ??= governor.preview(unnamed, session))[at]?.decision === 'hold';
    const calls = unnamed.calls.map((call, at) => ({
      ...call,
      id: callIds.assign(wire[at]!, earlier, () => isHeld(at)),
    }));
    const batch = { ...unnamed, calls };

    const ruled = await lastValueFrom(governor.judge(batch, session).pipe(toArray()));
    await log.committed();
    for (const { ruling } of ruled) this.tracing.judged(ruling);
    return { batch, session, ruled };
  }
}
