import { randomUUID } from 'node:crypto';
import { Mutex } from 'async-mutex';
import { concat, defer, EMPTY, type Observable, repeat, Subscription, timer } from 'rxjs';
import { keyOf } from '../../../../core/call.js';
import { iso } from '../../../../core/records.js';
import type { SessionState } from '../../../../core/sessions/session-state.js';
import type { Verdict } from '../../../../journal/events.js';
import { toolLabel } from '../../../../util/printable.js';
import { allItems } from '../../api/client.js';
import type { Frame, RawFrame } from '../../api/frames.js';
import { failureOf, isRefusal, TrueForgeError } from '../../api/http.js';
import type { WireRequest } from '../../api/wire.js';
import { asksUser } from '../../contracts/answers.js';
import type { Chain } from './chain.js';
import type { EventStream } from './event-stream.js';
import {
  addMetrics,
  awaitsUser,
  errorState,
  isPause,
  type Metrics,
  pauseOf,
  REFUSED,
  shownToUser,
  stateForUser,
  type TurnState,
} from './stage.js';
import { isHeldBack, turnFrames } from './turn-frames.js';
import { stringifyJson } from '../../../../util/json.js';

/** How often a pause is looked into when nothing signals: it may be another replica's, whose driver has died. */
const CHECK_MS = { held: 15_000, other: 1000 };
/** In a row. One failed read must not end an answer that its driver is still seeing through. */
const MOST_FAILED_CHECKS = 6;

/** Ends the id of a notice, which is otherwise that of the request that it is about. */
export const NOTICE_SUFFIX = '.notice';

const SIGN_IN_AGAIN = 'Your sign-in has expired. Sign in again and open this chat, and it will go on.';

export function clientMessageOf(error: unknown): string {
  if (failureOf(error).status === 401) return SIGN_IN_AGAIN;
  if (isRefusal(error, 404)) return 'This chat has been deleted.';
  const cause = error instanceof TrueForgeError ? 'lost its connection to TrueForge' : 'could not use its journal';
  return `The gateway ${cause} before the answer was complete. Open this chat again to see how it stands.`;
}

/** The tool's name is the model's text, and the UI shows a notice as Markdown. */
function noticeOf(hold: Verdict): string {
  const tool = toolLabel(hold).replace(/[^\w./-]/g, '_');
  return `[trueforge-bridge] \`${tool}\` is waiting for an approver (${hold.hold_id}). ${hold.opaque ? '' : hold.reason}`.trim();
}

/**
 * Shows a client a chain of turns as one. It passes frames on, keeps each pause to itself, and goes on with the turn that
 * answers it. Only what is for the user ends the stream early. It decides nothing: that is the driver's work.
 */
export class SplicedStream {
  #turnId: string;
  #isFirstTurn = true;
  /** Undefined until a frame shows that the server numbers them. */
  #count: number | undefined;
  #metrics: Metrics | undefined;
  /** The requests that the client has not been shown, and that have no answer yet. */
  #requests: Frame[] = [];
  #paused: Frame | undefined;
  #isHeld = false;
  readonly #announced = new Set<string | undefined>();
  /** The frame that opened each notice on show, by its id. */
  readonly #notices = new Map<string, string>();
  #reading = Subscription.EMPTY;
  #waiting = Subscription.EMPTY;
  #isOver = false;

  constructor(
    private readonly chain: Chain,
    private readonly out: EventStream,
    /** `cursor` is how many frames the client has had already. */
    private readonly from: { turnId?: string; cursor?: number } = {},
  ) {
    this.#turnId = from.turnId ?? '';
    const ending = chain.drivers.ended.subscribe((message) => this.#end(errorState(message)));
    out.closed.subscribe(() => {
      this.#isOver = true;
      for (const subscription of [ending, this.#reading, this.#waiting]) subscription.unsubscribe();
    });
  }

  play(frames: Observable<RawFrame>): void {
    this.#waiting.unsubscribe();
    [this.#paused, this.#requests] = [undefined, []];
    if (this.#isOver) return;
    this.#reading = frames.subscribe({
      next: (frame) => this.#onFrame(frame),
      error: (error: unknown) => this.fail(error),
    });
  }

  /** Plays a turn that someone else is streaming, or that is long over. Rejects if TrueForge refuses. */
  async open(turnId: string, state: SessionState): Promise<void> {
    const { trueforge, sessionId } = this.chain;
    try {
      this.play(turnFrames(trueforge, sessionId, await trueforge.stream(sessionId, turnId), { turnId }));
    } catch (error) {
      if (!isRefusal(error, 412)) throw error;
      await this.playStored(turnId, state);
    }
  }

  /**
   * TrueForge drops a stream four minutes after its turn, which is less than a hold can last. The stored events are fewer,
   * as they have no deltas, so they take the last of the numbers that the stream had and later frames keep theirs.
   */
  async playStored(turnId: string, state: SessionState): Promise<void> {
    const events = await allItems((page_token) =>
      this.chain.events(turnId, new URLSearchParams(page_token && { page_token })),
    );
    if (events.at(-1)?.type !== 'turn.done') throw new TrueForgeError('TrueForge no longer streams the turn.');
    const shown = events.filter((event) => !isHeldBack(event) && event.type !== 'turn.created').length;
    const [created, ...rest] = events.map((event): RawFrame => ({ event, data: stringifyJson(event), number: '' }));
    const skipped = defer(() => {
      this.#count = (this.#count ?? 0) + Math.max(0, (state.turns[turnId]?.frames ?? 0) - shown);
      return EMPTY;
    });
    this.play(concat([created!], skipped, rest));
  }

  #onFrame({ event, data, number }: RawFrame): void {
    if (number !== undefined) this.#count ??= 0;
    const { type } = event;
    if (type === 'turn.created') {
      this.#turnId = event.turn_id ?? this.#turnId;
      if (this.#isFirstTurn) this.#send(data);
    } else if (type === 'turn.done' && !isPause(event.state)) {
      if (this.#metrics) this.#end(event.state!, event);
      else this.#close(data);
    } else if (!isHeldBack(event)) {
      if (type === 'turn.update') this.#resumed();
      else if (type === 'mcp.auth_required') this.#requests.push(event);
      else if (this.#requests.length > 0 && 'tool_call_id' in event) this.#answered(event);
      this.#send(data);
    } else if (event.state) this.#await(event);
    else this.#requests.push(event);
  }

  #resumed(): void {
    this.#withdrawNotices();
    this.#waiting.unsubscribe();
    this.#paused = undefined;
    this.#requests = this.#requests.filter(({ type }) => type !== 'mcp.auth_required');
  }

  #answered({ tool_call_id, thread_id }: { tool_call_id: unknown; thread_id?: unknown }): void {
    this.#requests = this.#requests.flatMap((request) => {
      const { tool_calls: all, thread_id: asker } = request as Partial<WireRequest>;
      if (!all || asker !== thread_id) return request;
      const tool_calls = all.filter(({ id }) => id !== tool_call_id);
      return tool_calls.length > 0 ? { ...request, tool_calls } : [];
    });
  }

  /** A driver in this process hands over the next turn itself. Otherwise the journal and TrueForge say what came of the pause. */
  #await(paused: Frame): void {
    const { drivers, sessionId } = this.chain;
    this.#waiting.unsubscribe();
    [this.#paused, this.#isHeld] = [paused, false];
    if (paused.type === 'turn.done') this.#requests = [...(paused.state?.required_actions ?? [])];

    const checking = new Mutex();
    let isDue = false;
    let failures = 0;
    const check = (): void => {
      if (isDue || drivers.isBusy(sessionId)) return;
      isDue = true;
      checking
        .runExclusive(() => ((isDue = false), this.#check(paused)))
        .then(() => (failures = 0))
        .catch((error: unknown) => {
          const mayPass = !isRefusal(error, 401, 403, 404) && ++failures < MOST_FAILED_CHECKS;
          // In a hold an approver can still decide, and the owner's next request carries that out.
          const isPatient = error instanceof TrueForgeError && (this.#isHeld || mayPass);
          if (this.#paused === paused && !isPatient) this.fail(error);
        });
    };
    this.#waiting = drivers.signals(sessionId).subscribe((signal) => {
      if (signal.kind === 'failed') this.#end(errorState(signal.message));
      else if (signal.kind === 'turn' && signal.after === this.#turnId) this.#leave(paused).play(signal.frames);
      else check();
    });
    this.#waiting.add(
      defer(() => timer(this.#isHeld ? CHECK_MS.held : CHECK_MS.other))
        .pipe(repeat())
        .subscribe(check),
    );
    check();
  }

  async #check(paused: Frame): Promise<void> {
    const isPast = (): boolean => this.#paused !== paused || this.#isOver;
    if (isPast()) return;
    const state = await this.chain.state();
    if (isPast()) return;
    const pause = pauseOf(this.#turnId, this.#requests, paused.type as 'turn.done' | 'turn.update');
    const holds = pause.waiting.flatMap(({ call, requestId }) => {
      const hold = state.open[keyOf(call)];
      return hold?.decision === 'hold' && !asksUser(state.statuses[keyOf(call)]) ? { hold, requestId } : [];
    });
    this.#isHeld = holds.some(({ hold }) => this.chain.drivers.isUndecided(hold));
    for (const { hold, requestId } of holds) this.#announce(hold, requestId);

    const sequel = await this.chain.sequelOf(this.#turnId, state);
    if (isPast()) return;
    if (sequel.kind === 'continued')
      return this.#leave(paused)
        .open(sequel.turnId, state)
        .catch((error: unknown) => this.fail(error));
    if (sequel.kind === 'abandoned')
      return this.#end({
        status: 'cancelled',
        ...{ reason: 'cancelled-for-next-turn', completed_at: iso(Date.now()) },
      });
    const stage = sequel.kind === 'client' ? 'user' : await this.chain.stageOf(pause, state);
    if (isPast()) return;
    if (stage === 'refused') this.#end(errorState(REFUSED));
    else if (stage === 'user') this.#askUser(paused, state);
  }

  #leave(paused: Frame): this {
    this.#withdrawNotices();
    this.#waiting.unsubscribe();
    [this.#paused, this.#isFirstTurn] = [undefined, false];
    this.#metrics = addMetrics(this.#metrics ?? {}, paused.state?.metrics);
    return this;
  }

  #askUser(paused: Frame, state: SessionState): void {
    this.#withdrawNotices();
    const requests = this.#requests.filter(isHeldBack).flatMap((request) => shownToUser(request, awaitsUser(state)));
    for (const request of requests) this.#send(stringifyJson(request));
    if (paused.type === 'turn.done') return this.#end(stateForUser(paused.state!, state), paused);
    this.#send(stringifyJson(paused));
    this.#requests = [];
    this.#resumed();
  }

  /** A notice has no number, since a replay has it only while the hold is open. */
  #announce(hold: Verdict, requestId: string): void {
    if (this.#announced.has(hold.hold_id)) return;
    const message = { id: requestId + NOTICE_SUFFIX, thread_id: 'main' };
    const isFirst = !this.#notices.has(message.id);
    this.#announced.add(hold.hold_id);
    if (isFirst) {
      const opening = stringifyJson({ type: 'model.message', ...message, created_at: hold.at });
      this.#notices.set(message.id, opening);
      this.out.send(opening);
    }
    this.out.send(
      stringifyJson({ type: 'model.message.delta', ...message, content: `${isFirst ? '' : '\n\n'}${noticeOf(hold)}` }),
    );
  }

  /**
   * A message replaces an earlier one with its id, so the empty opening erases a notice. The chat UI would take one that
   * stayed for the final answer, and fold away the steps above it with their Allow and Deny buttons.
   */
  #withdrawNotices(): void {
    for (const opening of this.#notices.values()) this.out.send(opening);
    this.#notices.clear();
    this.#announced.clear();
  }

  #send(data: string): void {
    if (this.#count === undefined) this.out.send(data);
    else if (++this.#count > (this.from.cursor ?? 0)) this.out.send(data, this.#count);
  }

  /** A stream that just stopped would look finished. */
  fail(error: unknown): void {
    this.#end(errorState(clientMessageOf(error)));
  }

  #end(state: TurnState, event: object = { id: randomUUID(), created_at: iso(Date.now()), thread_id: null }): void {
    const metrics = addMetrics(this.#metrics, state.metrics);
    this.#close(stringifyJson({ ...event, type: 'turn.done', state: { ...state, metrics } }));
  }

  #close(lastFrame: string): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#waiting.unsubscribe();
    // Whatever the cursor, the client is told how it ended.
    this.out.send(lastFrame, this.#count === undefined ? undefined : this.#count + 1);
    this.out.end();
  }
}
