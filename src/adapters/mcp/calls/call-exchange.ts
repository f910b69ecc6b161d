import { defer, filter, map, merge, ReplaySubject, timer } from 'rxjs';
import { abandoned } from '../../../core/holds/settlements.js';
import { inputHash } from '../../../core/input/hash.js';
import { JournalLostError } from '../../../journal/loss.js';
import { succeeded } from '../../../policy/footprint.js';
import { BLOCKED_PREFIX } from '../../../policy/judgement.js';
import { UserError } from '../../../util/errors.js';
import type { Pausable } from '../../../util/slices.js';
import { Exchange } from '../exchange.js';
import { isStateless, type Message, messageFrom, objectOf, paramsOf, toolError } from '../protocol/messages.js';
import type { Failure } from '../upstreams/upstream.js';
import type { Decision, Waiting } from './decider.js';
import { maskFor, taskKey } from './results.js';
import type { RestoredCall } from './secrets.js';
import { type AllowedCall, reportUnknown } from './unfinished-calls.js';

const CANCELLED = abandoned('The client cancelled this call while it was waiting.');
const KEY_LAPSED = abandoned('The agent key expired or was revoked while this call was waiting.');

const ungoverned = (error: unknown): string =>
  `${BLOCKED_PREFIX}This call could not be judged, so it has not run. ${
    error instanceof JournalLostError || error instanceof UserError ? error.message : "The gateway's log says why."
  }`;

/** A `tools/call`: judged, sent once if it is allowed, and its result masked and recorded. */
export class CallExchange extends Exchange {
  readonly #arrivedAt = Date.now();
  /** A client that has only `left` may come back for its hold. */
  readonly #gone = new ReplaySubject<'cancelled' | 'left'>(1);
  #isGone = false;
  /** Present from the allow until the outcome. */
  #allowed: AllowedCall | undefined;

  get #call(): Message {
    return this.request.message!;
  }

  async run(): Promise<void> {
    const { server, secrets } = this.session;
    try {
      const restored = secrets.restore(
        this.#call,
        this.request.headers,
        server.name,
        server.context.decider.toolArguments,
      );
      const { tool, input, message, headers } = restored;
      if (!server.tools.isFresh(tool) && !(await this.#refreshTools(tool))) return;
      const decision = await this.#decide(restored);
      if (decision.refusal !== undefined) return this.answer(toolError(this.#call, decision.refusal));
      this.#allowed = { permit: decision.permit, target: { server: server.name, tool, input } };
      if (this.#isGone) this.fail({ problem: 'was not asked', mayHaveRun: false });
      else this.send(message, headers);
    } catch (error) {
      server.context.onError(error);
      this.#report(false);
      this.answer(toolError(this.#call, ungoverned(error)));
    }
  }

  override cancel(): void {
    this.#isGone = true;
    this.#gone.next('cancelled');
    this.#report(null);
    super.cancel();
  }

  override abort(): void {
    this.#isGone = true;
    this.#gone.next('left');
    super.abort();
  }

  /** A tool error, as TrueForge makes a call again after some JSON-RPC errors. A lost session does need a new one. */
  protected override onFailure(failure: Failure): void {
    this.#report(failure.mayHaveRun ? null : false);
    if (failure.status !== undefined && failure.status < 500) return super.onFailure(failure);
    const fate = failure.mayHaveRun
      ? 'The call may or may not have run, so check before you make it again.'
      : 'The call has not run.';
    this.answer(toolError(this.#call, `The MCP server ${this.session.server.name} ${failure.problem}. ${fate}`));
  }

  /** Before 2026-07-28, leaving is no cancel. A call that has been sent goes on, and its outcome is recorded. */
  protected override onLeft(): void {
    if (isStateless(this.#call)) return this.cancel();
    this.#isGone = true;
    this.#gone.next('left');
    if (this.isResumable) this.transfer?.cancel();
  }

  protected override withheld(text: string): Message {
    return toolError(this.#call, `${text} The call has run.`);
  }

  protected override *shownResponse(response: Message): Pausable<Message> {
    const { session } = this;
    const allowed = this.#allowed;
    if (!allowed)
      return (yield* maskFor(session, response, { server: session.server.name, tool: '', input: {} })).message;
    this.#allowed = undefined;
    const result = objectOf(response.json.result);
    const taskId = result.resultType === 'task' ? result.taskId : objectOf(result.task).taskId;
    let text = '';
    try {
      const masked = yield* maskFor(session, response, allowed.target);
      text = masked.text;
      return masked.message;
    } finally {
      const { unfinished } = session.server;
      if (result.resultType === 'input_required') unfinished.keep(this.#retryKey(result.requestState), allowed);
      else if (taskId !== undefined) unfinished.keep(taskKey(session, taskId), allowed);
      else if (this.status >= 400 && this.status < 500)
        allowed.permit.report({ ran: false, ok: false, at: Date.now() });
      else
        allowed.permit.report({ ran: true, ok: 'result' in response.json && succeeded(result), at: Date.now() }, text);
    }
  }

  /** False if that failed, and the client has been told. */
  async #refreshTools(tool: string): Promise<boolean> {
    const { server, channel } = this.session;
    const fault = await server.tools.refresh(tool, this.#call, this.request.headers, channel);
    if (!fault) return true;
    if ('problem' in fault) this.fail({ ...fault, mayHaveRun: false });
    else this.answer(messageFrom({ jsonrpc: '2.0', id: this.#call.json.id, error: fault.error }), fault.status);
    return false;
  }

  async #decide({ tool, input, objection, restored }: RestoredCall): Promise<Decision> {
    const { name, pins, unfinished, context } = this.session.server;
    const { origin, hasKeyLapsed } = this.request;
    const { requestState, inputResponses, arguments: sentInput } = paramsOf(this.#call);
    const begun = (requestState ?? inputResponses) !== undefined && unfinished.take(this.#retryKey(requestState));
    if (begun && (objection ?? pins?.objectionTo(name, tool))) reportUnknown(begun);
    else if (begun) {
      const refusal = await begun.permit.refusal();
      return refusal === undefined ? { permit: begun.permit } : { refusal };
    }

    const leftMs = (): number => Math.max(0, this.#arrivedAt + context.holdWaitMs - Date.now());
    const waiting: Waiting = {
      stopWaiting: defer(() =>
        merge(timer(leftMs()), this.#gone.pipe(filter((how) => how === 'left')), context.stopping),
      ),
      interrupted: defer(() =>
        this.#gone.pipe(
          filter((how) => how === 'cancelled'),
          map(() => CANCELLED),
        ),
      ),
      objection: () => (hasKeyLapsed?.() ? KEY_LAPSED : pins?.objectionTo(name, tool)),
    };
    await pins?.written(name, tool);
    if (pins?.objectionTo(name, tool) && !context.decider.isAlwaysDenied(origin, tool)) {
      await pins.whileChanged(name, tool, merge(waiting.stopWaiting, waiting.interrupted));
    }
    return context.decider.decide({ tool, input, objection, restored, sentInput, ...origin }, waiting);
  }

  /** A request continues a call only for the same caller, tool and arguments. */
  #retryKey(requestState: unknown): string {
    const { sessionId, namedSession } = this.request.origin;
    const { name, arguments: input } = paramsOf(this.#call);
    return inputHash([this.session.owner, sessionId, namedSession, name, input, requestState]);
  }

  #report(ran: false | null): void {
    this.#allowed?.permit.report({ ran, ok: false, at: Date.now() });
    this.#allowed = undefined;
  }
}
