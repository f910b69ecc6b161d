import { type EventOf, isRequest, parseEvent, ShapeError, type TurnEvent, type WireEvent } from '../api/wire.js';
import { CONTRACT_SHOWN_BY, contractOf } from '../contracts/index.js';
import { Activities } from './activities.js';
import { type OpenCall, OpenCalls } from './open-calls.js';
import { resolveCall } from './resolve.js';
import type { Contract, Oddity, Pause, SessionUpdate, StoredCall } from './updates.js';

type Steps = SessionUpdate<StoredCall>[];

export interface Turn {
  readonly id: string;
  /** `waiting` is a pause under either contract. */
  status: 'running' | 'waiting' | 'over';
  /** A running turn does not reveal its contract until it has paused once. */
  contract?: Contract;
  needsPerson?: boolean;
  /** Why the bridge cannot tell what this turn waits for. */
  unknownShape?: string;
}

const NO_REQUEST = 'a turn paused with no request that the bridge knows';

/** A result that only repeats a refusal, which is what a call with a reused, denied id gets. */
export const repeatsDenial = (content: unknown): boolean =>
  typeof content === 'string' && /^\{"error":.{0,60}User denied tool call/.test(content);

/** Folds one branch of a session's events, oldest first, into what has happened to its calls and what waits now. */
export class Transcript {
  readonly #calls = new OpenCalls();
  readonly #activities = new Activities();
  /** Threads that have not moved since a refusal. A queued answer's echo can sort before the pause that it ends. */
  readonly #justRefused = new Set<string>();
  #turn: Turn = { id: '', status: 'over' };
  #lastEventAt = 0;

  get turn(): Readonly<Turn> {
    return this.#turn;
  }

  /** By TrueForge's clock, or 0 if no event has said. */
  get lastEventAt(): number {
    return this.#lastEventAt;
  }

  /** Moves whenever calls stop being alive with no step to say so. */
  get clearings(): number {
    return this.#calls.clearings;
  }

  apply({ turnId, event: raw }: TurnEvent): Steps {
    if (turnId !== this.#turn.id) {
      this.#turn = { id: turnId, status: 'running' };
      this.#justRefused.clear();
    }
    try {
      const event = parseEvent(raw);
      if (!event) return [];
      this.#lastEventAt = Date.parse(event.created_at ?? '') || this.#lastEventAt;
      const { clearings } = this;
      const steps = this.#fold(event);
      const activities = this.#activities.of(event, { turnId, at: this.#lastEventAt }, this.clearings > clearings);
      return activities.length > 0 ? [...steps, ...activities] : steps;
    } catch (error) {
      if (!(error instanceof ShapeError)) throw error;
      // Without its message a call is unresolved, and so denied. Without the other events, what waits is unknown.
      const { type } = raw as WireEvent;
      return /^(?:model\.message|tool\.response|thread\..*)$/.test(type) ? [] : [this.#unknownShape(error.message)];
    }
  }

  /** Every call with no outcome, whether or not the turn still waits for it. */
  openCalls(): readonly Readonly<OpenCall>[] {
    return this.#calls.all();
  }

  alive(messageId: string, callId: string): boolean {
    return this.#calls.has(messageId, callId);
  }

  /**
   * What may be answered now. Answering a `new-turn` turn before it ends would cancel it, so a turn that has not shown
   * its contract has no pause. Replay answers nothing, and asks for `early` ones too.
   */
  pause({ early = false } = {}): Pause<StoredCall> | undefined {
    const { id: turnId, status, contract, needsPerson = false, unknownShape } = this.#turn;
    if (!early && (status === 'over' || !contract || unknownShape)) return undefined;
    const waiting = this.#calls.waiting();
    if (waiting.length === 0) return undefined;
    return {
      kind: 'pause',
      contract,
      turnId,
      resting: status === 'waiting',
      needsPerson,
      waiting,
    };
  }

  /** Leaves what waits now out of later pauses. A recording need not show that its pauses were ever answered. */
  setAside(): void {
    this.#calls.setAside();
  }

  #fold(event: WireEvent): Steps {
    switch (event.type) {
      case 'turn.created':
        return this.#started(event);
      case 'turn.update':
        return this.#updated(event.state.status);
      case 'turn.done':
        return this.#ended(event.state);
      case 'model.message':
        this.#justRefused.delete(event.thread_id);
        this.#calls.propose(this.#turn.id, event, this.#lastEventAt);
        return [];
      case 'tool.approval_required':
      case 'tool.response_required':
        if (this.#turn.unknownShape === NO_REQUEST) delete this.#turn.unknownShape;
        this.#calls.request(this.#turn.id, event, this.#lastEventAt);
        return [];
      case 'mcp.auth_required':
        this.#turn.needsPerson = true;
        return [];
      case 'user.tool_approval':
        return this.#answered(event.thread_id, event.tool_call_id, event.approval.status !== 'deny');
      case 'user.tool_response':
        return this.#answered(event.thread_id, event.tool_call_id, false);
      case 'user.tool_approval_policy':
        return this.#policySet(event);
      case 'tool.response':
        return this.#responded(event);
      case 'thread.created':
      case 'thread.done':
        return [];
    }
  }

  #started({ input, previous_turn_id: previousTurnId }: EventOf<'turn.created'>): Steps {
    // A person's message is accepted only once nothing waits, or cancels what did.
    if (input?.some((item) => item.type === 'user.message')) this.#calls.clear();
    const answers = (input ?? []).flatMap((item) => parseEvent(item) ?? []);
    const steps = answers.flatMap((answer) => this.#fold(answer));
    if (answers.length > 0 && previousTurnId) steps.push({ kind: 'resumed', turnId: this.#turn.id, previousTurnId });
    return steps;
  }

  #updated(status: string): Steps {
    if (this.#turn.status === 'over') return [];
    if (status !== 'paused' && status !== 'running') return [this.#unknownShape(`a turn has the status "${status}"`)];
    this.#turn.contract = CONTRACT_SHOWN_BY['turn.update'];
    this.#turn.status = status === 'paused' ? 'waiting' : 'running';
    if (status === 'running') {
      this.#turn.unknownShape = this.#turn.needsPerson = undefined;
      this.#justRefused.clear();
      return [];
    }
    const isExplained = this.#turn.needsPerson || this.#justRefused.size > 0 || this.#calls.hasRequests;
    return isExplained ? [] : [this.#unknownShape(NO_REQUEST)];
  }

  #ended({ status, required_actions: actions }: EventOf<'turn.done'>['state']): Steps {
    this.#turn.status = 'over';
    delete this.#turn.unknownShape;
    if (status === 'done' && actions?.length) return this.#endedInPause(actions);
    if (!['done', 'cancelled', 'error'].includes(status)) return [this.#unknownShape(`a turn ended as "${status}"`)];

    if (status === 'done' || contractOf(this.#turn).keepsTurn) this.#calls.clear();
    if (this.#calls.isEmpty) return [];
    // These calls outlive the turn, and only a person should decide to revive it.
    return [
      this.#oddity(
        'TURN_ENDED_WITH_OPEN_CALLS',
        `The turn ended as "${status}" with calls open. It is left for a person.`,
      ),
    ];
  }

  #endedInPause(actions: readonly { type: string }[]): Steps {
    const needsPerson = actions.some((action) => action.type === 'mcp.auth_required');
    Object.assign(this.#turn, { status: 'waiting', contract: CONTRACT_SHOWN_BY['turn.done'], needsPerson });
    this.#calls.withdrawRequests();
    for (const action of actions) {
      const request = parseEvent(action);
      if (request && isRequest(request)) this.#calls.request(this.#turn.id, request, this.#lastEventAt);
      else if (action.type !== 'mcp.auth_required') return [this.#unknownShape(`a turn waits for "${action.type}"`)];
    }
    return [];
  }

  #answered(threadId: string, callId: string, allowed: boolean): Steps {
    const open = this.#calls.at(threadId, callId);
    if (!open) return [];
    if (allowed) open.answered = true;
    else {
      this.#calls.deny(open);
      this.#justRefused.add(threadId);
    }
    return [{ kind: 'answer', call: open.call, allowed, at: this.#lastEventAt }];
  }

  #policySet({ policies }: EventOf<'user.tool_approval_policy'>): Steps {
    const covered = this.#calls.waiting().filter(({ call, waitsFor }) => {
      const { server, tool } = resolveCall(call);
      return (
        waitsFor === 'approval' && policies.some((policy) => policy.server_name === server && policy.name === tool)
      );
    });
    const tools = policies.map((policy) => `${policy.server_name}/${policy.name}`).join(', ');
    return [
      this.#oddity(
        'APPROVAL_POLICY_SET',
        `Someone allowed ${tools} for the whole session, so its calls no longer reach the gate.`,
      ),
      ...covered.flatMap(({ call }) => this.#answered(call.threadId, call.id, true)),
    ];
  }

  #responded({ thread_id: threadId, tool_call_id: callId, content }: EventOf<'tool.response'>): Steps {
    const open = this.#calls.at(threadId, callId);
    if (!open) return [];
    // A tool may return any text, so the text alone proves nothing.
    if (this.#calls.mayBeDenied(open) && repeatsDenial(content)) return this.#answered(threadId, callId, false);
    this.#calls.close(open);
    return [{ kind: 'result', call: open.call, content, at: this.#lastEventAt, approved: open.answered }];
  }

  #unknownShape(cause: string): Oddity {
    this.#turn.unknownShape = cause;
    return this.#oddity('UNKNOWN_PAUSE_SHAPE', `The bridge cannot answer this turn: ${cause}.`);
  }

  #oddity(type: Oddity['type'], message: string): Oddity {
    return { kind: 'oddity', turnId: this.#turn.id, type, message };
  }
}
