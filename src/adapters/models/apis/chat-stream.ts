import type { Answer, Relay, Report } from '../api.js';
import { cutShort, parseAnswer, reportedInStream, unreadableAnswer } from '../failures.js';
import { type Json, objectOf, objectsOf } from '../json.js';
import { dataFrame, Deferred, ESCAPED_LETTER, frameOf, type SseEvent } from '../sse.js';
import { accumulate, CallDeltas } from './chat-deltas.js';
import { callsIn, sequelOf, withIds, withoutCalls } from './chat-message.js';

export const ONE_CHOICE_ONLY = 'it has a tool call outside its first choice';

const DONE = 'data: [DONE]\n\n';
const MORE_THAN_TEXT = new RegExp(String.raw`_call|"finish_reason"\s*:\s*"|"usage"\s*:\s*\{|"error"|${ESCAPED_LETTER}`);

const hasCall = (delta: Json): boolean => objectsOf(delta.tool_calls).length > 0 || Boolean(delta.function_call);

const hasText = ({ role, ...delta }: Json): boolean => Object.values(delta).some((value) => value !== '' && value);

/** From the first delta of a call, only text goes on. The rest is kept until the stream's end. */
export class ChatRelay implements Relay {
  readonly #message: Json = {};
  readonly #deferred = new Deferred(({ choices }) => accumulate(this.#message, objectOf(objectsOf(choices)[0]?.delta)));
  readonly #deltas = new CallDeltas();
  #legacyCall: Json | undefined;
  /** The frames from the first call on, less their text. */
  #kept = '';
  /** The last chunk that was parsed, less its choices and usage. */
  #envelope: Json = {};
  #finish: Json | undefined;
  #usage: unknown;
  isOver = false;

  constructor(
    /** The usage was asked for by the proxy, and not by the client. */
    private readonly hidesUsage: boolean,
    private readonly followsText = false,
  ) {}

  push(event: SseEvent): string {
    if (event.data.startsWith('[DONE]')) {
      this.isOver = true;
      return this.#passOrKeep(DONE);
    }
    if (!MORE_THAN_TEXT.test(event.data)) {
      this.#deferred.add(event.data);
      return frameOf(event);
    }

    const chunk = parseAnswer(event.data);
    if (chunk.error) throw reportedInStream(frameOf(event));
    const { choices, usage, ...envelope } = chunk;
    const [choice, ...others] = objectsOf(choices);
    this.#usage = usage ?? this.#usage;
    if (!choice) return this.hidesUsage && usage ? '' : this.#passOrKeep(frameOf(event));
    this.#envelope = envelope;
    if (choice.finish_reason) this.#finish = choice;

    const elsewhere = [choice.message, ...(choice.index ? [choice] : []).concat(others).map(({ delta }) => delta)];
    if (elsewhere.some((place) => hasCall(objectOf(place)))) throw unreadableAnswer(ONE_CHOICE_ONLY);
    const delta = objectOf(choice.delta);
    if (!hasCall(delta) && !this.#kept) {
      this.#deferred.add(event.data);
      return frameOf(event);
    }

    const text = withoutCalls(delta);
    const { role, tool_calls, function_call } = delta;
    const splits = hasText(text);
    this.#kept += splits
      ? dataFrame({ ...chunk, choices: [{ ...choice, delta: { role, tool_calls, function_call } }] })
      : frameOf(event);
    const now = splits ? this.#chunk(text) : '';
    this.#deferred.flush();
    accumulate(this.#message, text);
    this.#deltas.add(tool_calls);
    if (function_call) accumulate((this.#legacyCall ??= {}), objectOf(function_call));
    return now;
  }

  end(): Answer {
    if (!this.isOver && !this.#finish) throw cutShort();
    const called = {
      ...(this.#deltas.calls.length > 0 && { tool_calls: this.#deltas.calls }),
      ...(this.#legacyCall && { function_call: this.#legacyCall }),
    };
    const calls = callsIn(called, this.#finish?.finish_reason);
    return {
      calls,
      release: (ids) => {
        const isUnchanged = calls.every(({ id, keepsId }, index) => keepsId || id === ids[index]);
        if (isUnchanged && this.#deltas.isRegular && !this.#legacyCall) return this.#kept;
        const { tool_calls, function_call } = withIds(called, ids);
        const whole = tool_calls && objectsOf(tool_calls).map((call, index) => ({ index, type: 'function', ...call }));
        const reason = this.#finish?.finish_reason ?? 'tool_calls';
        return this.#chunk({ role: 'assistant', tool_calls: whole, function_call }) + this.#ending(reason);
      },
      refuse: (notice) =>
        this.#chunk({ role: 'assistant', content: this.#hasSentText() ? `\n\n${notice}` : notice }) +
        this.#ending('stop'),
      ...sequelOf(() => {
        this.#deferred.flush();
        return { ...this.#message, ...called };
      }),
    };
  }

  report(): Report {
    const { model, service_tier } = this.#envelope;
    return { model, service_tier, usage: this.#usage };
  }

  next(): Relay {
    return new ChatRelay(this.hidesUsage, this.#hasSentText());
  }

  #passOrKeep(frame: string): string {
    if (!this.#kept) return frame;
    this.#kept += frame;
    return '';
  }

  #hasSentText(): boolean {
    this.#deferred.flush();
    return this.followsText || Boolean(this.#message.content);
  }

  #chunk(delta: Json): string {
    return dataFrame({ ...this.#envelope, choices: [{ index: 0, delta, finish_reason: null }] });
  }

  #ending(finish_reason: unknown): string {
    const finish = dataFrame({ ...this.#envelope, choices: [{ index: 0, ...this.#finish, delta: {}, finish_reason }] });
    const usage = this.hidesUsage ? undefined : this.#usage;
    return finish + (usage ? dataFrame({ ...this.#envelope, choices: [], usage }) : '') + DONE;
  }
}
