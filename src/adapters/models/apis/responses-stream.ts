import { stringifyJson } from '../../../util/json.js';
import { type Answer, type AnswerContext, CUT_OFF, type RefusedCall, type Relay, type Report } from '../api.js';
import { cutShort, parseAnswer, reportedInStream, unreadableAnswer } from '../failures.js';
import { type Json, numberOf, objectOf, objectsOf } from '../json.js';
import { ESCAPED_LETTER, frameOf, type SseEvent, typedFrame } from '../sse.js';
import { callOf, completedWith, isCall, noticeItem, noticePart, sequelOf, withId } from './responses-items.js';
import { noteRefusal, renamed } from './responses-state.js';

const TEXT_DELTA = /^\{"type":"response\.(?:output|reasoning_summary|reasoning)_text\.delta"/;
const MORE_THAN_TEXT = new RegExp(`"(?:item|response)"|${ESCAPED_LETTER}`);
const ARGUMENTS = /^response\.(?:function_call_arguments|custom_tool_call_input)\.(delta|done)$/;
const NAMING = ['type', 'name', 'namespace', 'server_label'];
const ENDINGS: readonly unknown[] = ['response.completed', 'response.incomplete'];

/** What the client has from earlier attempts. */
interface Earlier {
  readonly responseId: unknown;
  readonly items: readonly Json[];
  readonly events: number;
}

const gistOf = (calls: readonly Json[]): string => stringifyJson(calls.map(callOf));

/** Items go on in order, so everything from the first call on is kept until the response ends. */
export class ResponsesRelay implements Relay {
  readonly #items: Json[] = [];
  readonly #finished = new Set<number>();
  /** The arguments of each call as its deltas spell them, which some clients go by. */
  readonly #spelled = new Map<number, string>();
  /** And as the event after the last delta sums them up. */
  readonly #summed = new Map<number, unknown>();
  /** How many items came before the first call. Undefined until there is one. */
  #passed: number | undefined;
  readonly #kept: SseEvent[] = [];
  #response: Json = {};
  isOver = false;
  /** The last event repeats the calls, and must say what was judged. */
  #endingDiffers = false;
  #sentEvents: number;

  constructor(
    private readonly context: AnswerContext,
    private readonly earlier?: Earlier,
  ) {
    this.#sentEvents = earlier?.events ?? 0;
  }

  push(event: SseEvent): string {
    if (TEXT_DELTA.test(event.data) && !MORE_THAN_TEXT.test(event.data)) return this.#passOrKeep(event);

    const data = parseAnswer(event.data);
    if (data.type === 'error' || data.error) throw reportedInStream(frameOf(event));
    if (data.response) return this.#onResponse(event, data);
    const index = numberOf(data.output_index) ?? this.#items.length;
    if (data.item) {
      this.#place(objectOf(data.item), index);
      if (data.type === 'response.output_item.done') this.#finished.add(index);
    }
    const step = ARGUMENTS.exec(String(data.type))?.[1];
    if (step && this.#passed === undefined) throw unreadableAnswer('it has arguments for no call');
    if (step === 'delta') this.#spelled.set(index, (this.#spelled.get(index) ?? '') + String(data.delta));
    if (step === 'done') this.#summed.set(index, data.arguments ?? data.input);
    return this.#passOrKeep(event);
  }

  end(): Answer {
    if (!this.isOver) throw cutShort();
    const items = this.#items;
    const calls = items.flatMap((item, index) => (isCall(item) ? { ...callOf(item), ...this.#faultOf(index) } : []));
    return {
      calls,
      release: (ids) => {
        if (this.earlier) this.#noteContinuation([], []);
        const isUnchanged = calls.every(({ id }, index) => id === ids[index]);
        const named = isUnchanged ? undefined : renamed(items, ids, this.context.continuations);
        return this.#kept.map((event) => this.#frame(event, named)).join('');
      },
      refuse: (notice, refusals) => {
        this.#noteContinuation(items, refusals);
        return this.#notice(notice);
      },
      ...sequelOf(items, this.context.request),
    };
  }

  report(): Report {
    return this.#response;
  }

  next(): Relay {
    const responseId = this.earlier?.responseId ?? this.#response.id;
    return new ResponsesRelay(this.context, { responseId, items: this.#withdraw(), events: this.#sentEvents });
  }

  #place(item: Json, index: number): void {
    const known = this.#items[index];
    if (!known && index !== this.#items.length) throw unreadableAnswer('its items are out of order');
    if (this.#finished.has(index)) throw unreadableAnswer('it changes an item that was done');
    // The events of the first would be released on the verdict of the second.
    if (known && isCall(known) && NAMING.some((field) => known[field] && known[field] !== item[field])) {
      throw unreadableAnswer("it puts another item in a call's place");
    }
    this.#items[index] = item;
    if (isCall(item)) this.#passed ??= index;
  }

  /** These events carry the whole response, so each call in one must be a call that is judged. */
  #onResponse(event: SseEvent, data: Json): string {
    this.#response = objectOf(data.response);
    const output = objectsOf(this.#response.output);
    const calls = output.filter(isCall);
    if (!ENDINGS.includes(data.type)) {
      const response = this.#responseWith(output.filter((item) => !isCall(item)));
      const safe = calls.length > 0 || this.earlier ? { ...event, data: stringifyJson({ ...data, response }) } : event;
      if (data.type === 'response.failed') throw reportedInStream(frameOf(safe));
      return this.earlier ? '' : this.#passOrKeep(safe);
    }

    this.isOver = true;
    const streamed = this.#items.filter(isCall);
    if (streamed.length > 0) this.#endingDiffers = gistOf(streamed) !== gistOf(calls);
    else if (calls.length > 0) {
      this.#passed ??= this.#items.length;
      for (const call of calls) this.#finished.add(this.#items.push(call) - 1);
    }
    return this.#passOrKeep(event);
  }

  #faultOf(index: number): { fault: string } | undefined {
    if (!this.#finished.has(index)) return { fault: CUT_OFF };
    const { arguments: text, input } = this.#items[index]!;
    const differs = [this.#spelled, this.#summed].some(
      (told) => told.get(index) && told.get(index) !== (text ?? input),
    );
    return differs ? { fault: 'its deltas differ from its arguments' } : undefined;
  }

  #passOrKeep(event: SseEvent): string {
    if (this.#passed === undefined) return this.#frame(event);
    this.#kept.push(event);
    return '';
  }

  /** The event as the client must see it: after those of earlier attempts, and with any new id. */
  #frame(event: SseEvent, named?: readonly Json[]): string {
    const sequence_number = this.#sentEvents++;
    if (!this.earlier && !named && !this.#endingDiffers) return frameOf(event);
    const before = this.earlier?.items ?? [];
    const data: Json = { ...parseAnswer(event.data), sequence_number };
    if (typeof data.output_index === 'number') {
      const item = named?.[data.output_index];
      if (data.item && item && isCall(item)) data.item = withId(objectOf(data.item), callOf(item).id);
      data.output_index += before.length;
    }
    if (ENDINGS.includes(data.type)) {
      data.response = this.#responseWith([...before, ...(named ?? this.#items)]);
    }
    return typedFrame(data);
  }

  /** One stream has one id, which is that of the first attempt. */
  #responseWith(output: readonly Json[]): Json {
    return { ...this.#response, id: this.earlier?.responseId ?? this.#response.id, output };
  }

  /** Gives up the calls, and returns the items that the client has. The provider rejects reasoning with no sequel. */
  #withdraw(): Json[] {
    const sent = this.#items.slice(0, this.#passed);
    for (const { id } of sent.slice(sent.findLastIndex(({ type }) => type !== 'reasoning') + 1)) {
      this.context.continuations.set('withdrawn', id, callOf(this.#items[sent.length] ?? {}).id ?? '');
    }
    return [...(this.earlier?.items ?? []), ...sent];
  }

  #noteContinuation(refused: readonly Json[], refusals: readonly RefusedCall[]): void {
    noteRefusal(this.context, { responseId: this.#response.id, knownAs: this.earlier?.responseId }, refused, refusals);
  }

  #notice(text: string): string {
    const before = this.#withdraw();
    const item = noticeItem(text);
    const output_index = before.length;
    const at = { item_id: item.id, output_index, content_index: 0 };
    return [
      { type: 'response.output_item.added', output_index, item: { ...item, status: 'in_progress', content: [] } },
      { type: 'response.content_part.added', ...at, part: noticePart('') },
      { type: 'response.output_text.delta', ...at, delta: text, logprobs: [] },
      { type: 'response.output_text.done', ...at, text, logprobs: [] },
      { type: 'response.content_part.done', ...at, part: noticePart(text) },
      { type: 'response.output_item.done', output_index, item },
      { type: 'response.completed', response: completedWith(this.#responseWith([]), [...before, item]) },
    ]
      .map((data) => typedFrame({ ...data, sequence_number: this.#sentEvents++ }))
      .join('');
  }
}
